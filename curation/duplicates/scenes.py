"""Laying matched pictures over each other, to tell which of a photograph's vehicles a row shows.

A scene is the pictures that matches connect. An area is a left, top, right and bottom.
"""

from collections import defaultdict

import numpy as np
import pandas as pd

from curation.duplicates.clusters import Clusters
from curation.duplicates.vehicles import LEAST_SHARED
from curation.duplicates.verification import WARP
from curation.scan.fingerprints import Fingerprints
from curation.scan.thumbnails import STEPS

NO_BOX, SEVERAL = -1, -2
_LEAST_HELD = 0.6  # Of a box in a picture, or of a picture in a box.


def places(
    matches: pd.DataFrame, prints: Fingerprints, vehicle: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, a number for its scene and one for the boxed vehicle that it shows there.

    An unboxed row may instead have `NO_BOX` or `SEVERAL`. `vehicle` is from `same_vehicle`.
    """
    picture, boxed = prints.picture[prints.row_frame], prints.row_subject != prints.row_frame
    scene, to_scene = _lay_out(matches, prints, picture[boxed])
    scene, place = scene[picture], np.full(len(picture), NO_BOX)
    laid = np.flatnonzero(np.isin(picture, list(to_scene)))
    # The rows of one vehicle in identical files go where the first of them with a box goes.
    laid = laid[np.argsort(~boxed[laid], stable=True)]
    leaders = laid[np.sort(np.unique(vehicle[laid], return_index=True)[1])]

    own = prints.thumbnails["corners"][prints.row_subject[leaders]] / STEPS
    maps = np.array([to_scene[each] for each in picture[leaders].tolist()]).reshape(-1, 3, 3)
    corners = maps[:, :2, :2] @ own[:, [[0, 2, 0, 2], [1, 1, 3, 3]]] + maps[:, :2, 2:]
    areas = np.hstack([corners.min(2), corners.max(2)])
    for members in pd.Series(leaders).groupby(scene[leaders]).indices.values():
        rows = leaders[members]
        place[vehicle[rows]] = _sort_out(areas[members], boxed[rows], picture[rows])
    return scene, place[vehicle]


def _lay_out(
    matches: pd.DataFrame, prints: Fingerprints, with_boxes: np.ndarray
) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """Each picture's scene; and, for scenes with a box, the map from its unit square into that."""
    # Frames go first, since two vehicles of one model in one photograph can match each other.
    boxes = (~np.isin(matches[["a", "b"]], prints.row_frame)).sum(1)
    matches = matches.iloc[np.lexsort((-matches["score"], boxes))]
    whole, part = (prints.picture[matches[name]] for name in ("whole", "part"))
    scenes = Clusters(list(range(prints.picture.max() + 1)))
    neighbours = defaultdict(list)
    for number, (a, b) in enumerate(zip(whole.tolist(), part.tolist(), strict=True)):
        if scenes.find(a) != scenes.find(b):
            scenes.join(a, b)
            neighbours[a].append((b, number))
            neighbours[b].append((a, number))

    warps = np.tile(np.eye(3), (len(matches), 1, 1))
    warps[:, :2] = matches[WARP].to_numpy().reshape(-1, 2, 3)
    from_whole, from_part = (
        _to_picture(prints.thumbnails["corners"][matches[name]]) for name in ("whole", "part")
    )
    to_whole = from_whole @ warps @ np.linalg.inv(from_part)
    to_part = np.linalg.inv(to_whole)
    to_scene: dict[int, np.ndarray] = {}
    for start in np.intersect1d(with_boxes, list(neighbours)).tolist():
        waiting = [(start, np.eye(3))]
        while waiting:
            near, its_map = waiting.pop()
            if near not in to_scene:
                to_scene[near] = its_map
                for far, number in neighbours[near]:
                    step = to_whole if far == part[number] else to_part
                    waiting.append((far, its_map @ step[number]))
    return np.array(scenes.names()), to_scene


def _to_picture(corners: np.ndarray) -> np.ndarray:
    """The maps from thumbnails' unit squares to their pictures'."""
    maps = np.tile(np.eye(3), (len(corners), 1, 1))
    maps[:, [0, 1], [0, 1]] = np.maximum(corners[:, 2:] - corners[:, :2], 1) / STEPS
    maps[:, :2, 2] = corners[:, :2] / STEPS
    return maps


def _sort_out(areas: np.ndarray, boxed: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """The place of each area of one scene. The boxes come first."""
    place, known, count = np.full(len(areas), NO_BOX), np.empty_like(areas), 0
    taken: dict[int, list[int]] = defaultdict(list)
    for at, area in enumerate(areas):
        shared, held = _overlaps(area, known[:count])
        if boxed[at]:
            shared[taken[picture[at]]] = 0  # Different boxes in one file are never one vehicle.
        if shared.max(initial=0) >= LEAST_SHARED:
            place[at] = shared.argmax()
        elif boxed[at]:
            place[at], known[count] = count, area
            count += 1
        elif len(inside := np.flatnonzero(held >= _LEAST_HELD)):
            place[at] = inside[0] if len(inside) == 1 else SEVERAL
        if boxed[at]:
            taken[picture[at]].append(place[at])
    return place


def _overlaps(area: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An area's intersection with each other: over their union, and over the smaller one."""
    sides = np.minimum(area[2:], others[:, 2:]) - np.maximum(area[:2], others[:, :2])
    both = sides.clip(0).prod(1)
    size, sizes = (area[2:] - area[:2]).prod(), (others[:, 2:] - others[:, :2]).prod(1)
    return both / (size + sizes - both + 1e-12), both / (np.minimum(size, sizes) + 1e-12)
