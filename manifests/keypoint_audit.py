"""Finding likely mistakes in keypoints by geometry alone. It assumes that cars are upright."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from manifests.keypoint_arrays import Points, boxes
from manifests.keypoints import VEHICLE_19, KeypointSchema, corners

SWAPPED = "left and right swapped"
CROSSED = "crossed corners"
OUTSIDE = "points outside the box"
BOTH_ENDS = "windshield and rear window both face the camera"

Finding = tuple[str, tuple[str, ...], NDArray[np.floating]]
"""A check, the points that it is about, and each row's score: over 0 where the check fails."""

# Lengths are shares of the box's longer side.
_SLACK = 0.05
_CLEAR = 0.04
_FACING = 0.15
# +1 where the left corners are on the picture's left when the part faces the camera.
_PANES = {"windshield": 1, "rear_window": -1, "plate": 1}
_ENDS = {"front": 1, "front-side": 1, "rear": -1, "rear-side": -1}
_SIDED = (*corners("windshield"), *corners("rear_window"), *VEHICLE_19.points[10:14])


def suspects(rows: pd.DataFrame, schema: KeypointSchema) -> pd.DataFrame:
    """`id`, `check`, `points` and `score` for each finding, the worst first.

    `rows` have `id`, `keypoints`, `box`, `width` and `height`, and may have `view`.
    """
    points, box = Points.of(rows["keypoints"], schema), boxes(rows)
    side = box[:, 2:].max(axis=1)[:, None, None]

    def seen(some: Points) -> NDArray[np.float32]:
        return np.where(some.visible[..., None], (some.xy - box[:, None, :2]) / side, np.nan)

    own, shared = seen(points), seen(points.converted(schema, VEHICLE_19))
    car = dict(zip(VEHICLE_19.points, shared.swapaxes(0, 1), strict=True))
    view = rows["view"] if "view" in rows else pd.Series(None, rows.index, "str")
    end = view.map(_ENDS).to_numpy(float, na_value=0)
    found = [
        _findings(rows["id"], *finding)
        for finding in (
            *_outside(own, box[:, None, 2:] / side, schema),
            *_crossed(car),
            _both_ends(car),
            *_swapped(car, end),
            *_far_wheels(own, schema),
            *_wheelbase(points.xy / side, schema),
            *_lamps(own, schema),
        )
    ]
    together = pd.concat(found).groupby(["id", "check"], as_index=False, sort=False)
    merged = together.agg({"points": "sum", "score": "sum"})
    merged["points"] = [tuple(dict.fromkeys(names)) for names in merged["points"]]
    return merged.sort_values(["score", "id"], ascending=[False, True], ignore_index=True)


def _findings(ids: pd.Series, check: str, names: tuple[str, ...], score: NDArray) -> pd.DataFrame:
    at = np.flatnonzero(score > 0)
    points = pd.Series([names] * len(at), dtype=object)
    return pd.DataFrame(
        {"id": ids.array[at], "check": check, "points": points, "score": score[at].astype(float)}
    )


def _outside(xy: NDArray, extent: NDArray, schema: KeypointSchema) -> Iterator[Finding]:
    beyond = np.maximum(-xy, xy - extent).max(axis=2) - _SLACK
    for k, name in enumerate(schema.points):
        yield OUTSIDE, (name,), beyond[:, k]


def _crossed(car: dict[str, NDArray]) -> Iterator[Finding]:
    """The outline turns both ways equally, as a bow tie does, or its top is under its bottom."""
    for part in _PANES:
        turns = _turns(car, part)
        size = _size(car, part)
        tie = np.minimum(np.sort(turns)[:, -2], -np.sort(turns)[:, 1]) / size
        top_left, top_right, bottom_left, bottom_right = (car[name] for name in corners(part))
        fallen = np.fmin(top_left - bottom_left, top_right - bottom_right)[:, 1]
        complete = ~np.isnan(turns).any(axis=1)
        worst = np.fmax(np.where(complete, tie, np.nan), fallen)
        yield CROSSED, corners(part), worst - _CLEAR * size


def _both_ends(car: dict[str, NDArray]) -> Finding:
    """From the side both panes may show, but neither is then wide."""
    widths = [_PANES[part] * _width(car, part) for part in ("windshield", "rear_window")]
    return BOTH_ENDS, _SIDED[:8], np.minimum(*widths) - _FACING


def _swapped(car: dict[str, NDArray], end: NDArray) -> Iterator[Finding]:
    # A surface that is seen faces the camera, which fixes the order of its points.
    for part, order in _PANES.items():
        turns, size = order * _turns(car, part), _size(car, part)
        reversed_ = -np.fmax.reduce(turns, axis=1) / size - _CLEAR * size
        narrow = -order * _width(car, part) - (0 if part == "plate" else _FACING)
        yield SWAPPED, corners(part), np.where(np.isnan(turns).all(axis=1), narrow, reversed_)
    fog = ("fog_light_left", "fog_light_right")
    yield SWAPPED, fog, (car[fog[0]] - car[fog[1]])[:, 0] - _CLEAR

    # Two mirrors are in the order of the pane that shows, or else of the `end` in view.
    mirrors = ("mirror_left", "mirror_right")
    front, rear = (~np.isnan(_size(car, part)) for part in ("windshield", "rear_window"))
    apart = (car[mirrors[0]] - car[mirrors[1]])[:, 0] * np.where(
        front | rear, front * 1 - rear, end
    )
    yield SWAPPED, mirrors, apart - _FACING

    # A point that shows without its partner is on the near flank, which the wheels tell.
    heading = (car["front_wheel"] - car["rear_wheel"])[:, 0]
    lone = {}
    for left, right in zip(_SIDED[::2], _SIDED[1::2], strict=True):
        lone[left, right] = np.isnan(car[right][:, 0]).astype(int) - np.isnan(car[left][:, 0])
    agreed = np.sign(sum(lone.values()))
    for pair, flank in lone.items():
        yield SWAPPED, pair, -flank * heading * (flank == agreed) - _CLEAR


def _far_wheels(xy: NDArray, schema: KeypointSchema) -> Iterator[Finding]:
    """In a schema with four wheels: a flank whose wheels show, though it faces away."""
    front, rear = (schema.giving(wheel) for wheel in ("front_wheel", "rear_wheel"))
    if len(front) == len(rear) == 2 and not schema.sees_through:
        headings = (xy[:, list(front), 0] - xy[:, list(rear), 0]) * (1, -1)
        alone = np.isnan(headings[:, ::-1])
        for flank in (0, 1):
            names = schema.points[front[flank]], schema.points[rear[flank]]
            yield SWAPPED, names, -headings[:, flank] * alone[:, flank] - _CLEAR


def _wheelbase(xy: NDArray, schema: KeypointSchema) -> Iterator[Finding]:
    """Four placed wheels, seen or not, run one way round for any camera above their hubs."""
    front, rear = (schema.giving(wheel) for wheel in ("front_wheel", "rear_wheel"))
    if len(front) == len(rear) == 2:
        u, v = xy[:, rear[1]] - xy[:, front[0]], xy[:, rear[0]] - xy[:, front[1]]
        area = (u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]) / 2
        yield SWAPPED, tuple(schema.points[k] for k in (*front, *rear)), area - _CLEAR**2


def _lamps(xy: NDArray, schema: KeypointSchema) -> Iterator[Finding]:
    """An end whose two lamps both show faces the camera."""
    for end, pair in schema.lamps.items():
        left, right = (xy[:, schema.points.index(name), 0] for name in pair)
        yield SWAPPED, pair, (left - right) * (1 if end == "front" else -1) - _CLEAR


def _turns(car: dict[str, NDArray], part: str) -> NDArray:
    """N x 4: twice the area of each three corners, over 0 where they run clockwise."""
    top_left, top_right, bottom_left, bottom_right = (car[name] for name in corners(part))
    areas = []
    for a, b, c in combinations((top_left, top_right, bottom_right, bottom_left), 3):
        u, v = b - a, c - a
        areas.append(u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0])
    return np.stack(areas, axis=1)


def _width(car: dict[str, NDArray], part: str) -> NDArray:
    """From its left corners to its right ones, along the top or else the bottom."""
    top_left, top_right, bottom_left, bottom_right = (car[name][:, 0] for name in corners(part))
    top = top_right - top_left
    return np.where(np.isnan(top), bottom_right - bottom_left, top)


def _size(car: dict[str, NDArray], part: str) -> NDArray:
    """The longer side of the box round the corners that show; NaN if none does."""
    xy = np.stack([car[name] for name in corners(part)])
    return np.maximum((np.fmax.reduce(xy) - np.fmin.reduce(xy)).max(axis=1), 1e-6)
