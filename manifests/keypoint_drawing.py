"""Drawing a vehicle's points and skeleton on its picture."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from manifests.keypoint_arrays import VISIBLE
from manifests.keypoints import KeypointSchema

LEFT, RIGHT, MIDDLE = (0, 158, 255), (255, 140, 0), (60, 220, 90)


def colours(schema: KeypointSchema) -> list[tuple[int, int, int]]:
    """Blue for a point named left, orange for its partner in a flip, and green for the rest."""
    lefts = ["left" in name.lower() for name in schema.points]
    return [
        MIDDLE if i == j else LEFT if (lefts[i], j) > (lefts[j], i) else RIGHT
        for i, j in enumerate(schema.flip_order)
    ]


def overlay(
    picture: Image.Image,
    xy: ArrayLike,
    state: ArrayLike,
    schema: KeypointSchema,
    box: Sequence[float] | None = None,
) -> Image.Image:
    """A copy with K points drawn: filled if visible, as a ring if hidden at a known position."""
    drawn = picture.convert("RGB")
    pen, unit = ImageDraw.Draw(drawn), max(1, round(max(drawn.size) / 400))
    places = (np.asarray(xy, float) - 0.5).tolist()  # Pillow counts from a pixel's centre.
    visible = np.asarray(state) == VISIBLE
    if box is not None:
        pen.rectangle((box[0], box[1], box[0] + box[2], box[1] + box[3]), None, "yellow", unit)
    for a, b in schema.skeleton:
        if visible[a] and visible[b]:
            pen.line((*places[a], *places[b]), "white", unit)
    for place, seen, colour in zip(places, visible, colours(schema), strict=True):
        if not np.isnan(place).any():
            pen.circle(place, 3.5 * unit, colour if seen else None, "black" if seen else colour)
    return drawn
