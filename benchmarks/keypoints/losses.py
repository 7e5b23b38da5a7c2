"""The losses of keypoint models. Each gives one value for each point of each vehicle."""

import math

import torch
from torch import Tensor

from benchmarks.keypoints import heatmaps

_TINY = 1e-24


def squared_error(maps: Tensor, targets: Tensor) -> Tensor:
    return (maps - targets).square().mean((-2, -1))


def log_shares(logits: Tensor, or_nowhere: bool) -> tuple[Tensor, Tensor]:
    """The log probability of each cell, and of one more outcome: that the point is in none."""
    total = logits.logsumexp((-2, -1))
    # Level with a blank map's cells together, so that a new network starts at even odds.
    nowhere = torch.full_like(total, math.log(logits.shape[-2] * logits.shape[-1]))
    if or_nowhere:
        total = torch.logaddexp(total, nowhere)
    return logits - total[..., None, None], nowhere - total


def cross_entropy(logits: Tensor, targets: Tensor, there: Tensor, or_nowhere: bool) -> Tensor:
    """Finding a point as choosing a cell. Unlike squared error, it gains nothing from a blank
    map, and so learns in far fewer steps."""
    cells, nowhere = log_shares(logits, or_nowhere)
    return -torch.where(there, (_adding_to_one(targets) * cells).sum((-2, -1)), nowhere)


def dsnt(logits: Tensor, targets: Tensor, xy: Tensor) -> Tensor:
    """Euclidean distance on DSNT's scale of -1 to 1, and the Jensen-Shannon term."""
    shares = log_shares(logits, or_nowhere=False)[0].exp()
    distance = torch.linalg.vector_norm(2 * (heatmaps.expectation(shares) - xy), dim=-1)
    return distance + jensen_shannon(shares, _adding_to_one(targets))


def jensen_shannon(p: Tensor, q: Tensor) -> Tensor:
    mean = ((p + q) / 2 + _TINY).log()
    return (p * ((p + _TINY).log() - mean) + q * ((q + _TINY).log() - mean)).sum((-2, -1)) / 2


def _adding_to_one(maps: Tensor) -> Tensor:
    return maps / maps.sum((-2, -1), keepdim=True).clamp(min=_TINY)
