"""What judged answers come to: overall, by slice and by point."""

import numpy as np
import pandas as pd

from benchmarks.keypoints.accuracy import Judged
from manifests.keypoints import PLATE_4, KeypointSchema


def slices(rows: pd.DataFrame, box: np.ndarray) -> dict[str, np.ndarray]:
    """Table 5.6's parts of a test set, as positions. The thirds are by the box's area."""
    by_area, third = np.argsort(box[:, 2:].prod(axis=1), kind="stable"), len(rows) // 3
    covered = rows["occluded"].eq(True).fillna(False) | rows["truncated"].eq(True).fillna(False)
    return {
        "occluded": np.flatnonzero(covered),
        "small": by_area[:third],
        "large": by_area[len(rows) - third :],
    }


def error(judged: Judged) -> float | None:
    """In pixels. None if a visible point has no answer: leaving hard ones out would lower it."""
    return None if np.isnan(judged.distance[judged.truth.visible]).any() else judged.error()


def plate_error(judged: Judged, schema: KeypointSchema) -> float | None:
    """The corners' mean error as a share of each plate's width, which is its long edges' mean."""
    if not set(PLATE_4.points) <= set(schema.points):
        return None
    at = [schema.points.index(name) for name in PLATE_4.points]
    xy = judged.truth.xy[:, at]
    width = np.linalg.norm(xy[:, 1::2] - xy[:, ::2], axis=2).mean(axis=1)
    whole = judged.truth.visible[:, at].all(axis=1) & (width > 0)
    shares = judged.distance[:, at][whole] / width[whole, None]
    return float(shares.mean(dtype=float)) if whole.any() and np.isfinite(shares).all() else None


def per_point(judged: Judged, schema: KeypointSchema) -> pd.DataFrame:
    """A share is null, not zero, for a point that is never visible."""
    table = pd.DataFrame(
        {
            "point": schema.points,
            "visible": judged.truth.visible.sum(axis=0),
            "correct": judged.correct.sum(axis=0),
            "swapped": judged.swapped(schema.flip_order).sum(axis=0),
        }
    )
    return table.assign(
        pck=table["correct"] / table["visible"],
        apk=judged.precisions,
        error=pd.DataFrame(judged.distance).mean().to_numpy(float),
    )[judged.truth.annotated.any(axis=0)]
