"""PCK and APK, as section 3.1.2.1 of Corrales Sánchez (2021) defines them, and errors in pixels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manifests.keypoint_arrays import Points

ALPHA = 0.1
_ALL = slice(None)


@dataclass(frozen=True)
class Judged:
    """Answers beside the truth. A figure is None where no point is there to go by."""

    found: NDArray[np.float32]
    """N x K x 3: x, y and confidence, which are NaN for a point that was not answered."""
    truth: Points
    box: NDArray[np.float32]
    """As labelled, before it is extended to the input's shape."""
    alpha: float = ALPHA

    def take(self, rows: Any) -> "Judged":
        return Judged(self.found[rows], self.truth[rows], self.box[rows], self.alpha)

    @cached_property
    def distance(self) -> NDArray[np.float32]:
        """N x K pixels; NaN unless the point is visible and was answered."""
        return self._from(self.truth)

    @cached_property
    def correct(self) -> NDArray[np.bool_]:
        return self._near(self.distance)

    @property
    def missed(self) -> NDArray[np.bool_]:
        return self.truth.visible & ~self.correct

    def swapped(self, flip_order: tuple[int, ...]) -> NDArray[np.bool_]:
        """The misses that are left for right: the answer is on the point's mirror partner, or the
        partner's answer is on the point and has left its own."""
        order = list(flip_order)
        on_partner = self._near(self._from(self.truth[:, order]))
        return self.missed & (on_partner | (on_partner & ~self.correct)[:, order])

    def pck(self, rows: Any = _ALL) -> float | None:
        """The share of all visible points that are correct."""
        count = self.truth.visible[rows].sum()
        return float(self.correct[rows].sum() / count) if count else None

    @cached_property
    def precisions(self) -> NDArray[np.float64]:
        """Each point's average precision; NaN for one that is never visible."""
        confidence, visible = self.found[..., 2].T, self.truth.visible.sum(axis=0)
        ranked = self.truth.annotated.T & ~np.isnan(confidence)
        each = zip(confidence, self.correct.T, ranked, visible, strict=True)
        return np.array([average_precision(c[at], right[at], n) for c, right, at, n in each])

    def apk(self) -> float | None:
        return _mean(self.precisions)

    def error(self) -> float | None:
        """The mean distance in pixels."""
        return _mean(self.distance)

    def _from(self, truth: Points) -> NDArray[np.float32]:
        across, down = (self.found[..., axis] - truth.xy[..., axis] for axis in (0, 1))
        return np.where(truth.visible, np.hypot(across, down), np.nan)

    def _near(self, distance: NDArray[np.float32]) -> NDArray[np.bool_]:
        # The limit itself is correct, so it is rounded as the distances are.
        limit = (self.alpha * self.box[:, 2:].max(axis=1).astype(float)).astype(np.float32)
        return distance <= limit[:, None]


def average_precision(confidence: NDArray, correct: NDArray[np.bool_], visible: int) -> float:
    """Equation 3.1. Answers of equal confidence pass a threshold together."""
    if not visible:
        return np.nan
    order = np.argsort(-confidence)
    last = np.flatnonzero(np.diff(confidence[order], append=-np.inf))
    found = np.cumsum(correct[order])[last]
    return float((np.diff(found, prepend=0) / visible * found / (last + 1)).sum())


def _mean(values: NDArray) -> float | None:
    known = values[np.isfinite(values)]
    return float(known.mean(dtype=float)) if known.size else None
