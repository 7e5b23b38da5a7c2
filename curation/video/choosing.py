"""Which frames of a track to look at, going by the boxes alone, and how sharp a crop is."""

from collections.abc import Iterator

import numpy as np

from curation.video.tracks import Boxes

BEST = 4
SPREAD = 5
SAME = 0.7
"""Two boxes in a frame that share this much (intersection over union) are on one vehicle."""
_EDGE = 3
"""A box this many pixels from the frame's edge is taken to be cut by it."""
_CUT = 0.1
_B_FRAME = 0.85
_ENOUGH = 2
_RIVAL = 0.5
"""Of the best promise. A smaller box is never the crop, however sharp it is."""
_APART = 3
"""Frames between two of the best, since blur lasts a moment."""


def area(corners: np.ndarray) -> np.ndarray:
    return (corners[..., 2:] - corners[..., :2]).clip(0).prod(axis=-1)


def shared(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The area that two boxes have in common."""
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    return sides.clip(0).prod(axis=-1)


def overlap(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union."""
    both = shared(a, b)
    return both / (area(a) + area(b) - both)


def pairs(boxes: Boxes) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Every two boxes of one frame, in batches that hold a box at most once on each side."""
    order = np.argsort(boxes.frame, kind="stable")
    frame, at, apart = boxes.frame[order], np.arange(len(order)), 0
    while len(at):
        apart += 1
        at = at[at + apart < len(order)]
        at = at[frame[at] == frame[at + apart]]
        yield order[at], order[at + apart]


def promise(boxes: Boxes, size: tuple[int, int]) -> np.ndarray:
    """For each box, its side in pixels, marked down if the frame cuts it or a box hides it."""
    corners, areas = boxes.corners, area(boxes.corners)
    hidden = np.zeros(len(corners))
    for a, b in pairs(boxes):
        both = shared(corners[a], corners[b])
        both[both >= SAME * (areas[a] + areas[b] - both)] = 0
        # On a road, what is nearer reaches lower. Where they are level, either may be in front.
        lower = corners[a, 3] - corners[b, 3]
        hidden[b] += both * (lower > -_EDGE)
        hidden[a] += both * (lower < _EDGE)
    cut = (corners[:, :2] < _EDGE) | (corners[:, 2:] > np.subtract(size, _EDGE))
    visible = (1 - hidden / areas).clip(0.05)
    return np.sqrt(areas) * visible**5 * _CUT ** cut.any(axis=1)


def contenders(frames: np.ndarray, promises: np.ndarray, anchors: np.ndarray) -> list[int]:
    """The most promising places in one track.

    B-frames are coarser and cost a decoding of their own, so among enough `anchors` only the first
    choice may be one.
    """
    left = promises * np.where(anchors, 1, _B_FRAME)
    rival, passed_over = left.max() * _RIVAL, ~_pool(anchors)
    chosen: list[int] = []
    while len(chosen) < BEST and left[best := int(left.argmax())] >= rival:
        chosen.append(best)
        left[passed_over | (abs(frames - frames[best]) < _APART)] = 0
    return chosen


def spread(promises: np.ndarray, cheap: np.ndarray, anchors: np.ndarray) -> list[int]:
    """Places along one track, which is in order, for its sheet."""
    usable = promises >= promises.max() / 4
    places = np.flatnonzero(_pool(usable & cheap, usable & anchors, anchors, usable))
    return places[np.arange(SPREAD) * (len(places) - 1) // (SPREAD - 1)].tolist()


def _pool(*choices: np.ndarray) -> np.ndarray:
    """The first of these masks that has enough in it, or else everything."""
    return next((each for each in choices if each.sum() >= _ENOUGH), np.ones_like(choices[0]))


def sharpness(pixels: np.ndarray) -> float:
    """How abrupt the edges are in the middle of a box, for its contrast, the blunter way.

    The rim is left out, where a sharp background would speak for a blurred car. Fourth powers
    let a few edges outweigh much noise.
    """
    grey = middle(pixels)[..., 1].astype(np.float32)
    if min(grey.shape) < 3:
        return 1.0
    across, down = (_mean_square(np.square(g[2:] - 2 * g[1:-1] + g[:-2])) for g in (grey.T, grey))
    contrast = _mean_square(grey - grey.sum() / grey.size) ** 0.5
    return (min(across, down) + 1) ** 0.25 / (contrast + 10)


def _mean_square(values: np.ndarray) -> float:
    return float(np.square(values).sum()) / values.size


def middle(pixels: np.ndarray) -> np.ndarray:
    """The part of a box that is all vehicle: lamps, plate and paint."""
    height, width = pixels.shape[:2]
    return pixels[height // 3 : height - height // 6, width // 6 : width - width // 6]
