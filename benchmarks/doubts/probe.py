"""Each row's label, as judged by a probe that never saw it.

The probe is the nearest class mean after whitening. It has a closed form, so fifty folds cost
little more than one, and it finds more wrong labels than logistic regression does.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from benchmarks.data.parts import _with_pixels
from benchmarks.training.config import Config
from benchmarks.training.features import features
from manifests.workspace import Workspace

FOLDS = 50
_PENALTY = 100.0
"""Added to the diagonal of the standardised features' scatter."""
_SHARPNESS = torch.logspace(-3, 1, 41, dtype=torch.float64)
_CALIBRATION_ROWS = 2_000
_CHUNK = 8_192


def doubts(workspace: Workspace, config: Config, rows: pd.DataFrame) -> pd.DataFrame:
    """`out_of_fold` for manifest rows, by id. Those with no `label` get a suggestion too."""
    rows = _with_pixels(rows.reset_index(drop=True))
    found = out_of_fold(features(workspace, config, rows), rows["label"], rows["group"])
    return found.set_axis(rows["id"])


def out_of_fold(x: Tensor, labels: pd.Series, groups: pd.Series) -> pd.DataFrame:
    """Each row as seen by a probe that saw no label of the row's group.

    `suggestion` is its likeliest class, with that `confidence`. `belief` is the probability of the
    row's own label, and `strangeness` how much less it resembles its class than the others do,
    in their standard deviations. Both are null if no other fold has that class.
    """
    codes, classes = pd.factorize(labels, sort=True)
    y = torch.from_numpy(codes)
    folds = torch.from_numpy(pd.factorize(groups, sort=True)[0] % FOLDS)
    x = (x - x.mean(0)).div_(x.std(0, correction=0).clamp(min=1e-6))
    best = torch.full((len(x),), -1)
    confidence, belief, likeness = torch.full((3, len(x)), torch.nan, dtype=torch.float64)

    probes = list(_probes(x, y, folds, len(classes)))
    sharpness = _calibrate(x, y, probes)
    for members, means, weight, bias in probes:
        for at in members.split(_CHUNK):
            odds = (sharpness * (x[at] @ weight + bias).double()).softmax(1)
            confidence[at], best[at] = odds.max(1)
            known = (y[at] >= 0) & bias[y[at]].isfinite()
            own = y[at[known]]
            belief[at[known]] = odds[known].gather(1, own[:, None])[:, 0]
            likeness[at[known]] = torch.cosine_similarity(x[at[known]], means[own]).double()

    by_class = pd.Series(likeness.numpy()).groupby(codes)
    return pd.DataFrame(
        {
            "suggestion": pd.array(classes, dtype="str").take(best.numpy(), allow_fill=True),
            "confidence": confidence.numpy(),
            "belief": belief.numpy(),
            "strangeness": (by_class.transform("mean") - likeness.numpy())
            / by_class.transform("std").replace(0, np.nan),
        }
    )


Probe = tuple[Tensor, Tensor, Tensor, Tensor]
"""A fold's rows, and the class means, weight and bias from all the other folds."""


def _probes(x: Tensor, y: Tensor, folds: Tensor, classes: int) -> Iterator[Probe]:
    # The scatter uses no label, so one serves every fold.
    scatter = _PENALTY * torch.eye(x.shape[1], dtype=torch.float64)
    for chunk in x.split(_CHUNK):
        scatter += chunk.T @ chunk
    precision = (torch.linalg.inv(scatter) * len(x)).float()

    def totals(at: Tensor) -> tuple[Tensor, Tensor]:
        at = at[y[at] >= 0]
        sums = torch.zeros(classes, x.shape[1]).index_add_(0, y[at], x[at])
        return sums, torch.bincount(y[at], minlength=classes)

    members = [(folds == fold).nonzero()[:, 0] for fold in folds.unique()]
    sums, counts = torch.zeros(classes, x.shape[1]), torch.zeros(classes)
    for own_sums, own_counts in map(totals, members):
        sums, counts = sums + own_sums, counts + own_counts
    for at in members:
        own_sums, own_counts = totals(at)
        others = counts - own_counts
        if others.any():
            means = (sums - own_sums) / others.clamp(min=1)[:, None]
            weight = precision @ means.T
            lengths = (means.T * weight).sum(0)
            # By direction alone: the mean of a few rows is long, and would never be the nearest.
            weight /= lengths.sqrt().clamp(min=1e-6)
            yield at, means, weight, torch.where(others > 0, 0.0, -torch.inf)


def _calibrate(x: Tensor, y: Tensor, probes: list[Probe]) -> float:
    """The factor on the scores under which the labels are likeliest, out of fold."""
    losses = torch.zeros_like(_SHARPNESS)
    for members, _, weight, bias in probes:
        at = members[(y[members] >= 0) & bias[y[members]].isfinite()][: _CALIBRATION_ROWS // FOLDS]
        scores = _SHARPNESS[:, None, None] * (x[at] @ weight + bias)
        losses -= scores.log_softmax(2)[:, torch.arange(len(at)), y[at]].sum(1)
    return float(_SHARPNESS[losses.argmin()])
