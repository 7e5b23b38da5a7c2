"""What a classifier is shown of a row: its picture or, if other vehicles share that, its box."""

import math
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from PIL import Image

from manifests.pictures import open_picture

Corners = tuple[int, int, int, int]


def crops(rows: pd.DataFrame) -> dict[int, Corners]:
    """By position, the left, top, right and bottom of each manifest row that must be cut out."""
    at = (rows["shares_picture"] & rows["box"].notna()).to_numpy().nonzero()[0]
    return dict(zip(at.tolist(), map(_corners, rows["box"].iloc[at].tolist()), strict=True))


def open_vehicle(
    path: Path, digest: str, crop: Corners | None, at_least: int | None = None
) -> Image.Image:
    return open_picture(path, digest).crop(crop) if crop else open_picture(path, digest, at_least)


def _corners(box: Sequence[float]) -> Corners:
    x, y, width, height = box
    return math.floor(x), math.floor(y), math.ceil(x + width), math.ceil(y + height)
