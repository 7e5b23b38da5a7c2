"""What a model's answers claim, as points of any schema."""

from collections.abc import Collection

import numpy as np

from benchmarks.keypoints import sharing, views
from benchmarks.keypoints.config import KeypointConfig
from manifests.keypoint_arrays import MODEL, VISIBLE, Points
from manifests.keypoints import VEHICLE_19, KeypointSchema
from manifests.schema import View

SURE = 0.5
"""The confidence from which a point is taken to be seen."""
_LENIENCE = 0.3


def claimed(
    found: np.ndarray,
    own: KeypointSchema,
    learned: Collection[str],
    to: KeypointSchema,
    leniently: bool = False,
) -> Points:
    """Visible, and a model's, where it is sure of a point that it learned. Else unannotated."""
    points, shared = Points.blank(len(found), len(to.points)), sharing.between(own, learned, to)
    if shared.schema is None:
        return points
    for name, answer in zip(
        shared.schema.points, shared.answers(found).swapaxes(0, 1), strict=True
    ):
        if name in to.points:
            sure, k = answer[:, 2] >= SURE * (_LENIENCE if leniently else 1), to.points.index(name)
            points.xy[sure, k] = answer[sure, :2]
            points.state[sure, k], points.origin[sure, k] = VISIBLE, MODEL
    return points


def told_views(
    found: np.ndarray, own: KeypointSchema, learned: Collection[str]
) -> list[View | None]:
    """None where its doubtful points would change the view: unsure wheels are not absent ones."""
    sure, lenient = (
        views.views(claimed(found, own, learned, VEHICLE_19, x)) for x in (False, True)
    )
    return [view if view == other else None for view, other in zip(sure, lenient, strict=True)]


def cannot_tell_views(
    config: KeypointConfig, own: KeypointSchema, learned: Collection[str]
) -> str | None:
    """The end of a sentence about a model, if its points cannot give a vehicle's view."""
    if not config.knows_hidden:
        return (
            "was never taught which points are hidden, so it cannot tell a vehicle's view.\n"
            "Train one with `--recipe fast`, or with `--set negatives=true`."
        )
    shared = sharing.between(own, learned, VEHICLE_19).schema
    names = set(shared.points if shared else ())
    paired = any({f"{pair}_left", f"{pair}_right"} <= names for pair in views.WIDTHS)
    if not paired or not {"front_wheel", "rear_wheel"} <= names:
        return (
            "cannot tell a vehicle's view: that takes both wheels, and a left and right pair "
            "such as the mirrors.\nTrain one on a manifest that has them."
        )
    return None
