"""Which layers learn, by which rule, and how fast at each moment."""

import math
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import torch
from timm.models import group_parameters
from torch import nn

from benchmarks.models.backbone import Network
from benchmarks.training.config import Training
from benchmarks.training.device import Device

# Batch-normalised networks take a rate that would wipe out a transformer's features.
_RATE_WITH_BATCH_NORM, _RATE_WITHOUT = 5e-4, 5e-5
_WARM_UP = 0.1
_MOMENTUM = 0.9


def share(config: Training, epoch: float, epochs: int) -> float:
    """The share of the full rate when `epoch` epochs of a stage's `epochs` have passed."""
    if config.schedule == "constant":
        return 1.0
    if config.schedule == "step":
        # A progressive run's rate waits for its last classes, which would else learn nothing.
        joining = max(0, epochs - config.epochs)
        return 0.1 ** (max(0, epoch - joining) // config.step_epochs)
    progress = epoch / epochs
    if config.schedule == "milestones":
        return 0.1 ** sum(progress >= milestone for milestone in config.milestones)
    if progress < _WARM_UP:
        return progress / _WARM_UP
    return (1 + math.cos(math.pi * (progress - _WARM_UP) / (1 - _WARM_UP))) / 2


def learning(network: Network, config: Training) -> list[nn.Parameter]:
    """The parameters above the `frozen` share of the backbone's layers."""
    depths, new = _depths(network), set(network.new_parameters())
    lowest = config.frozen * max(depths.values())
    return [p for p in network.parameters() if p in new or depths.get(p, lowest) >= lowest]


def create(
    network: Network, parameters: Collection[nn.Parameter], config: Training, on: Device
) -> torch.optim.Optimizer:
    """An optimiser of `parameters`, each group of which has its `full_rate`."""
    normed = any(isinstance(module, nn.BatchNorm2d) for module in network.backbone.modules())
    rate = config.learning_rate or (_RATE_WITH_BATCH_NORM if normed else _RATE_WITHOUT)
    depths, new = _depths(network), set(network.new_parameters())
    top = max(depths.values())
    alike = defaultdict(list)
    for p in parameters:
        if p in new:
            alike[max(rate, config.head_rate), 0.0].append(p)
        else:
            decayed = rate * config.layer_decay ** (top - depths.get(p, top))
            alike[decayed, config.weight_decay * (p.ndim > 1)].append(p)
    groups: list[dict[str, Any]] = [
        {"params": members, "full_rate": full, "weight_decay": decay}
        for (full, decay), members in alike.items()
    ]
    if config.optimiser == "sgd":
        return torch.optim.SGD(groups, momentum=_MOMENTUM, fused=True)
    if config.optimiser == "rmsprop":
        return torch.optim.RMSprop(groups, capturable=on.is_cuda)
    rule = torch.optim.AdamW if config.optimiser == "adamw" else torch.optim.Adam
    return rule(groups, fused=True, capturable=on.is_cuda)


def _depths(network: Network) -> dict[nn.Parameter, int]:
    """The layer of each of the backbone's parameters, counted from the input as timm does."""
    backbone = network.backbone
    layers = group_parameters(backbone, backbone.group_matcher(coarse=False), return_values=True)
    return {parameter: depth for depth, members in layers.items() for parameter in members}
