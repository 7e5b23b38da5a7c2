"""What each stage of a guided classifier's training asks of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from benchmarks.data import augmentation, squares
from benchmarks.data.corruptions import beside
from benchmarks.data.store import Arrays
from benchmarks.keypoints.guided import masks
from benchmarks.keypoints.guided.network import Guided
from benchmarks.training import loop, losses
from benchmarks.training.config import Config
from benchmarks.training.device import Device


@dataclass(frozen=True)
class Shown:
    """The rows' pictures, and the arguments of `masks.drawn`."""

    pictures: Arrays
    xy: np.ndarray
    members: np.ndarray

    def load(self, at: np.ndarray, on: Device) -> list[Tensor]:
        outlines = map(torch.from_numpy, (self.xy[at], self.members[at]))
        return [loop.staged(self.pictures, at, on), *outlines]

    def batches(self, at: np.ndarray, on: Device) -> Iterator[list[Tensor]]:
        for batch in squares.ahead(lambda b: self.load(b, on), loop.batches(at, squares.BATCH)):
            yield [on.send(tensor) for tensor in batch]


@dataclass(frozen=True)
class Guiding:
    asks: Literal["global", "local", "joint", "all"]
    config: Config
    network: Guided
    shown: Shown
    targets: np.ndarray
    class_weights: Tensor
    val: np.ndarray
    on: Device

    def load(self, at: np.ndarray) -> Sequence[Tensor]:
        return *self.shown.load(at, self.on), torch.from_numpy(self.targets[at])

    def augment(
        self, batch: Sequence[Tensor], progress: float, random: np.random.Generator
    ) -> Sequence[Tensor]:
        pictures, xy, members, targets = batch
        if self.config.augmentation != "none":
            flip = beside(xy, random.random((len(xy), 1, 1)) < 0.5)
            pictures = pictures.flip(2).where(flip[..., None], pictures)
            xy = torch.stack([1 - xy[..., 0], xy[..., 1]], 2).where(flip, xy)
            members = members[:, beside(xy, np.array(masks.MIRRORED))].where(flip, members)
        change = augmentation.NAMED[self.config.augmentation]
        return change(pictures, random, self.config.size), xy, members, targets

    def loss(self, *batch: Tensor) -> Tensor:
        *shown, targets = batch
        if self.asks == "global":
            return self._wrong(self.network.global_logits(shown[0]), targets)
        joint, whole, local, seen = self.network.every_logit(*shown)
        if self.asks == "joint":
            return self._wrong(joint, targets)
        # A side that is out of view is given fixed logits, and so teaches its branch nothing.
        logits = (local * seen[..., None]).transpose(0, 1).flatten(0, 1)
        sides = self._wrong(logits, targets.repeat(seen.shape[1]))
        if self.asks == "local":
            return sides
        return (self._wrong(joint, targets) + self._wrong(whole, targets) + sides) / 3

    def validate(self) -> dict[str, float]:
        if not len(self.val):
            return {}
        self.network.eval()
        with torch.inference_mode(), self.on.autocast():
            logits = [
                self.network.global_logits(b[0]) if self.asks == "global" else self.network(*b)
                for b in self.shown.batches(self.val, self.on)
            ]
        right = torch.cat(logits).argmax(1).cpu().numpy() == self.targets[self.val]
        return {"val_top1": float(right.mean())}

    def _wrong(self, logits: Tensor, targets: Tensor) -> Tensor:
        return losses.classification(self.config, logits, targets, self.class_weights)
