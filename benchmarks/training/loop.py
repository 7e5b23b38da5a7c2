"""The training loop, which is the same on every device."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from benchmarks.data import squares
from benchmarks.data.store import Arrays
from benchmarks.models.backbone import Network
from benchmarks.training.device import Device
from benchmarks.training.graphs import Replayed

# Batch-normalised networks take a rate that would wipe out a transformer's features.
_RATE_WITH_BATCH_NORM, _RATE_WITHOUT, _HEAD_RATE = 5e-4, 5e-5, 2e-3
_WEIGHT_DECAY = 0.05
_WARM_UP = 0.1


def batches(order: np.ndarray, size: int) -> list[np.ndarray]:
    """`order` in batches. A last one of one picture joins its neighbour: batch norm needs two."""
    return np.split(order, range(size, len(order) - 1, size))


def schedule(progress: float) -> float:
    """The share of the full rate at `progress` from 0 to 1: a linear warm-up, then a cosine."""
    if progress < _WARM_UP:
        return progress / _WARM_UP
    return (1 + math.cos(math.pi * (progress - _WARM_UP) / (1 - _WARM_UP))) / 2


def staged(pictures: Arrays, at: np.ndarray, on: Device) -> Tensor:
    """A batch in memory from which a GPU copies while it works."""
    batch = torch.empty((len(at), *pictures.shape), dtype=torch.uint8, pin_memory=on.is_cuda)
    pictures.take(at, batch.numpy())
    return batch


class Trainer:
    def __init__(self, network: Network, rate: float | None, on: Device) -> None:
        self.network, self.on = network, on
        on.place(network)
        if rate is None:
            normed = any(isinstance(module, nn.BatchNorm2d) for module in network.modules())
            rate = _RATE_WITH_BATCH_NORM if normed else _RATE_WITHOUT
        classifier = network.backbone.get_classifier()
        heads = nn.ModuleList(classifier if isinstance(classifier, tuple) else [classifier])
        head = set(heads.parameters())
        body = [p for p in network.parameters() if p not in head]
        groups = [
            {"params": [p for p in body if p.ndim > 1], "weight_decay": _WEIGHT_DECAY},
            {"params": [p for p in body if p.ndim <= 1], "weight_decay": 0.0},
            {"params": list(heads.parameters()), "weight_decay": 0.0},
        ]
        self._full_rates = on.send(torch.tensor([rate, rate, max(rate, _HEAD_RATE)]))
        self._rates = self._full_rates.clone()  # A tensor, so that a recorded step sees it change.
        self.optimiser = torch.optim.AdamW(groups, fused=True, capturable=on.is_cuda)
        self._learn = Replayed(self._learn_from) if on.is_cuda else self._learn_from

    def step(self, pictures: Tensor, targets: Tensor, share: float) -> Tensor:
        """Learn from one batch, half of it mirrored, at a `share` of the full rate."""
        torch.mul(self._full_rates, share, out=self._rates)
        for group, rate in zip(self.optimiser.param_groups, self._rates, strict=True):
            group["lr"] = rate if self.on.is_cuda else rate.item()
        return self._learn(pictures, targets)

    def restore(self, optimiser: dict) -> None:
        """Take up a saved optimiser's moments, and keep the settings that suit this device."""
        groups = self.optimiser.state_dict()["param_groups"]
        self.optimiser.load_state_dict(optimiser | {"param_groups": groups})

    def _learn_from(self, pictures: Tensor, targets: Tensor) -> Tensor:
        mirrored = torch.rand(len(pictures), 1, 1, 1, device=pictures.device) < 0.5
        with self.on.autocast():
            loss = cross_entropy(self.network(pictures.flip(2).where(mirrored, pictures)), targets)
        loss.backward()
        self.optimiser.step()
        self.optimiser.zero_grad()
        return loss.detach()

    def epoch(
        self, pictures: Arrays, targets: np.ndarray, order: list[np.ndarray], number: int, of: int
    ) -> Iterator[Tensor]:
        """Take a step for each batch of `order`, and yield its loss."""
        self.network.train()
        loaded = squares.ahead(lambda at: staged(pictures, at, self.on), order)
        answers = self.on.send(targets[np.concatenate(order)]).split([len(at) for at in order])
        for done, (batch, right) in enumerate(zip(loaded, answers, strict=True)):
            share = schedule((number + (done + 0.5) / len(order)) / of)
            yield self.step(self.on.send(batch), right, share)


def infer(network: Network, pictures: Arrays, at: np.ndarray, on: Device) -> Iterator[Tensor]:
    network.eval()
    for batch in squares.ahead(lambda part: staged(pictures, part, on), batches(at, squares.BATCH)):
        with torch.inference_mode(), on.autocast():
            logits = network(on.send(batch))
        yield logits
