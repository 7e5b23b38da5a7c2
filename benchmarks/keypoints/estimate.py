"""How long a keypoint run will take here, from a few timed steps on made-up pictures."""

import time
from functools import cache

import torch

from benchmarks.data.parts import Part
from benchmarks.keypoints.config import KeypointConfig
from benchmarks.keypoints.network import Locator
from benchmarks.training import device, optimisers
from manifests.keypoints import VEHICLE_19

_CPU_BATCH, _STEPS = 2, 3
_PREDICTING = 1 / 3
"""A forward pass, as a share of a step."""


def seconds(config: KeypointConfig, part: Part) -> float:
    """Training and predicting its own test rows; not decoding pictures."""
    keys = {"recipe", "backbone", "size", "height", "head", "filters", "dilations", "frozen"}
    model = KeypointConfig(**config.model_dump(include=keys | {"batch_size"}), weights="random")
    passes = len(part.test) * (1 + config.flip_test) * _PREDICTING
    return (len(part.training) * config.epochs + passes) * _seconds_a_picture(model)


@cache
def _seconds_a_picture(config: KeypointConfig) -> float:
    on, network = device.best(), Locator(config, VEHICLE_19)
    on.place(network).train().requires_grad_(False)
    for parameter in optimisers.learning(network, config):
        parameter.requires_grad_(True)
    count, times = config.batch_size if on.is_cuda else _CPU_BATCH, []
    pictures = on.send(torch.randint(256, (count, *config.shape[::-1], 3), dtype=torch.uint8))
    for _ in range(_STEPS):
        started = time.perf_counter()
        with on.autocast():
            loss = network(pictures).square().mean()
        loss.backward()
        loss.item()
        times.append(time.perf_counter() - started)
    return min(times) / count
