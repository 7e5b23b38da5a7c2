"""The task of telling classes apart."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from benchmarks.data import augmentation
from benchmarks.data.store import Arrays
from benchmarks.training import loop, losses
from benchmarks.training.config import Config
from benchmarks.training.device import Device


class Classifying:
    def __init__(
        self,
        config: Config,
        network: torch.nn.Module,
        pictures: Arrays,
        targets: np.ndarray,
        train: np.ndarray,
        val: np.ndarray,
        on: Device,
    ) -> None:
        """`train` and `val` are positions in `pictures` and `targets`."""
        self.config, self.network, self.on = config, network, on
        self.pictures, self.targets, self.val = pictures, targets, val
        counts = np.bincount(targets[train]).clip(min=1)
        self.weights = on.send(losses.class_weights(config, counts).astype(np.float32))
        self.change: Callable[..., Tensor] = augmentation.NAMED[config.augmentation]

    def load(self, at: np.ndarray) -> Sequence[Tensor]:
        return loop.staged(self.pictures, at, self.on), torch.from_numpy(self.targets[at])

    def augment(
        self, batch: Sequence[Tensor], progress: float, random: np.random.Generator
    ) -> Sequence[Tensor]:
        pictures, targets = batch
        # Unpacking lays the faces out alike for a car that points either way.
        if self.config.augmentation != "none" and self.config.crop != "unpack":
            pictures = augmentation.flip(pictures, random)
        return self.change(pictures, random, self._side(progress)), targets

    def loss(self, *batch: Tensor) -> Tensor:
        pictures, targets = batch
        return losses.classification(self.config, self.network(pictures), targets, self.weights)

    def validate(self) -> dict[str, float]:
        if not len(self.val):
            return {}
        logits = torch.cat(list(loop.infer(self.network, self.pictures, self.val, self.on)))
        return {
            "val_top1": float((logits.argmax(1).cpu().numpy() == self.targets[self.val]).mean())
        }

    def _side(self, progress: float) -> int:
        """Progressive resizing, in whole patches or strides."""
        last, step = self.config.size, getattr(self.network, "stride", 32)
        first = min(self.config.start_size or last, last)
        return last - int((last - first) * (1 - progress) / step + 0.5) * step
