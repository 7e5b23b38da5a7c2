"""Which of the rows with identical bytes show the same vehicle."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa

from manifests.schema import Box

LEAST_SHARED = 0.5
"""The intersection over union from which boxes in different files are of one vehicle."""


def first_of(keys: np.ndarray) -> np.ndarray:
    """For each row, the first row with its key."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first[inverse]


def same_vehicle(rows: pd.DataFrame, photograph: np.ndarray) -> np.ndarray:
    """For each row, the first row of its `photograph` that shows its vehicle.

    Boxes in different files are one vehicle if they mostly overlap; different boxes in one file
    never are. A row with no box shows the boxed vehicle if there is only one. Keypoints stand in
    for a missing box.
    """
    vehicle = photograph.copy()
    repeated = np.bincount(photograph)[photograph] > 1
    located = rows["box"].notna() | rows["keypoints"].notna()
    unclear = np.flatnonzero(repeated & np.isin(photograph, photograph[located]))
    chosen = rows.iloc[unclear]
    files = zip(chosen["source"].tolist(), chosen["path"].tolist(), strict=True)
    boxes = pa.array(chosen["box"]).to_pylist()
    unboxed = np.flatnonzero(chosen["box"].isna()).tolist()
    keypoints = pa.array(chosen["keypoints"].iloc[unboxed]).to_pylist()
    for at, points in zip(unboxed, keypoints, strict=True):
        boxes[at] = _around(points or [])
    by_photograph: dict[int, dict[Box | None, dict]] = defaultdict(lambda: defaultdict(dict))
    for row, file, box in zip(unclear.tolist(), files, boxes, strict=True):
        by_photograph[photograph[row]][tuple(box) if box else None][row] = file
    for by_box in by_photograph.values():
        for members in _sort_out(by_box):
            vehicle[members] = min(members)
    return vehicle


def _around(points: list[dict]) -> Box | None:
    placed = np.array([(point["x"], point["y"]) for point in points], float).reshape(-1, 2)
    placed = placed[np.isfinite(placed).all(1)]
    if not len(placed):
        return None
    (x, y), (width, height) = placed.min(0), np.ptp(placed, axis=0) + 1
    return (x, y, width, height)


def _sort_out(by_box: dict[Box | None, dict]) -> list[list[int]]:
    """The rows of each vehicle, from each box's rows and their files."""
    vehicles: list[tuple[Box, list[int], set]] = []
    for box, files in by_box.items():
        if box is None:
            continue
        for known, members, known_files in vehicles:
            if known_files.isdisjoint(files.values()) and _shared(box, known) >= LEAST_SHARED:
                members.extend(files)
                known_files.update(files.values())
                break
        else:
            vehicles.append((box, list(files), set(files.values())))
    found, unboxed = [members for _, members, _ in vehicles], list(by_box.get(None, ()))
    if len(found) == 1:
        return [found[0] + unboxed]
    return [*found, unboxed] if unboxed else found


def _shared(a: Box, b: Box) -> float:
    width = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    height = min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])
    both = max(width, 0) * max(height, 0)
    return both / (a[2] * a[3] + b[2] * b[3] - both)
