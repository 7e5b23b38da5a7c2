"""Each row's label, as judged by a probe that never saw it.

The probe is the nearest class mean, after a Gaussian kernel and whitening. The kernel lets one make
be both pickups and saloons. It has a closed form, so fifty folds cost little more than one.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from benchmarks.data.parts import with_pixels
from benchmarks.training.config import Config
from benchmarks.training.features import features
from manifests.workspace import Workspace

FOLDS = 50
_LANDMARKS = 2_048
_PENALTY = 0.15
"""Added to the diagonal of the kernel features' scatter."""
_SHARPNESS = torch.logspace(-2, 1.5, 36, dtype=torch.float64)
_CALIBRATION_ROWS = 2_000
_CHUNK = 8_192


def doubts(workspace: Workspace, config: Config, rows: pd.DataFrame) -> pd.DataFrame:
    """`out_of_fold` for manifest rows, by id. Those with no `label` get a suggestion too."""
    rows = with_pixels(rows.reset_index(drop=True))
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
    x /= x.norm(dim=1, keepdim=True).clamp(min=1e-6)
    lifted = _lifted(x)
    best = torch.full((len(x),), -1)
    confidence, belief = torch.full((2, len(x)), torch.nan, dtype=torch.float64)

    sharpness = _calibrate(lifted, y, _probes(lifted, y, folds, len(classes)))
    for members, weight, bias in _probes(lifted, y, folds, len(classes)):
        for at in members.split(_CHUNK):
            odds = (sharpness * (lifted[at] @ weight + bias).double()).softmax(1)
            confidence[at], best[at] = odds.max(1)
            known = (y[at] >= 0) & bias[y[at]].isfinite()
            belief[at[known]] = odds[known].gather(1, y[at[known], None])[:, 0]

    likeness = pd.Series(_likeness(x, y, len(classes)).numpy()).mask(belief.isnan().numpy())
    by_class = likeness.groupby(codes)
    return pd.DataFrame(
        {
            "suggestion": pd.array(classes, dtype="str").take(best.numpy(), allow_fill=True),
            "confidence": confidence.numpy(),
            "belief": belief.numpy(),
            "strangeness": (by_class.transform("mean") - likeness)
            / by_class.transform("std").replace(0, np.nan),
        }
    )


def _lifted(x: Tensor) -> Tensor:
    """Whitened Nyström features of unit vectors. They use no label, so they serve every fold."""
    landmarks = x[torch.linspace(0, len(x) - 1, min(len(x), _LANDMARKS)).long()]
    identity = torch.eye(len(landmarks))

    def undo(gram: Tensor) -> Tensor:
        root = torch.linalg.cholesky(gram.double(), upper=True)
        return torch.linalg.solve_triangular(root, identity.double(), upper=True).float()

    def kernel(rows: Tensor) -> Tensor:
        return (rows @ landmarks.T - 1).exp()

    basis = undo(kernel(landmarks) + 1e-3 * identity)
    lifted = torch.empty(len(x), len(landmarks))
    for rows, chunk in zip(x.split(_CHUNK), lifted.split(_CHUNK), strict=True):
        chunk.copy_(kernel(rows) @ basis)
    lifted -= lifted.mean(0)
    whitening = undo(lifted.T @ lifted + _PENALTY * identity) * len(x) ** 0.5
    for chunk in lifted.split(_CHUNK):
        chunk.copy_(chunk @ whitening)
    return lifted


def _likeness(x: Tensor, y: Tensor, classes: int) -> Tensor:
    """The cosine between each row and the rest of its class."""
    sums = torch.zeros(classes + 1, x.shape[1]).index_add_(0, y + 1, x)
    chunks = zip(x.split(_CHUNK), y.split(_CHUNK), strict=True)
    return torch.cat([torch.cosine_similarity(rows, sums[own + 1] - rows) for rows, own in chunks])


Probe = tuple[Tensor, Tensor, Tensor]
"""A fold's rows, and the weight and bias from all the other folds."""


def _probes(x: Tensor, y: Tensor, folds: Tensor, classes: int) -> Iterator[Probe]:
    # The first place is for rows with no label.
    sums = torch.zeros(classes + 1, x.shape[1]).index_add_(0, y + 1, x)
    counts = torch.bincount(y + 1, minlength=classes + 1)
    for fold in folds.unique():
        at = (folds == fold).nonzero()[:, 0]
        others = (counts - torch.bincount(y[at] + 1, minlength=classes + 1))[1:] > 0
        if others.any():
            # By direction alone: the mean of a few rows is long, and would never be the nearest.
            weight = torch.nn.functional.normalize(sums.index_add(0, y[at] + 1, x[at], alpha=-1))
            yield at, weight[1:].T, torch.where(others, 0.0, -torch.inf)


def _calibrate(x: Tensor, y: Tensor, probes: Iterator[Probe]) -> float:
    """The factor on the scores under which the labels are likeliest, out of fold."""
    losses = torch.zeros_like(_SHARPNESS)
    for members, weight, bias in probes:
        at = members[(y[members] >= 0) & bias[y[members]].isfinite()]
        at = at[:: 1 + len(at) * FOLDS // _CALIBRATION_ROWS]
        scores = _SHARPNESS[:, None, None] * (x[at] @ weight + bias)
        losses -= scores.log_softmax(2)[:, torch.arange(len(at)), y[at]].sum(1)
    return float(_SHARPNESS[losses.argmin()])
