"""A picture's fingerprints: thumbnails of its frame, of what its border holds, and of its boxes."""

import math
import struct
from collections.abc import Sequence

import numpy as np
from PIL import Image

from manifests.schema import Box

SIDE = 64
COLOUR_SIDE = 8
STEPS = 0xFFFF
THUMBNAIL = np.dtype(
    [
        ("grey", np.uint8, (SIDE, SIDE)),
        ("colour", np.uint8, (COLOUR_SIDE, COLOUR_SIDE, 3)),
        ("pixels", "<u2", 2),  # The width and height that it was made from.
        ("corners", "<u2", 4),  # Where in the picture that was, in `STEPS` of each side.
    ]
)

Corners = tuple[int, int, int, int]
"""Left, top, right and bottom, in whole pixels."""

# By shrink, the least that is kept of the picture's shorter side. At an eighth a JPEG needs no
# cosine transform, which is worth some detail.
_FRAME_PIXELS = {8: 48, 4: 72, 2: 64}
_BOX_PIXELS = 48
_BORDER_TOLERANCE = 14  # Grey levels, which allows for JPEG ringing.
_FILLING = 0.85
_THIN_BORDER = 0.92  # Inside a border that leaves this share of the area, one thumbnail will do.


def corners(box: Box) -> Corners:
    """The pixels that a box touches, the same before and after it is stored as float32."""
    x, y, w, h = struct.unpack("4f", struct.pack("4f", *box))
    return (int(x), int(y), math.ceil(x + w - 0.01), math.ceil(y + h - 0.01))


def fills(box: Corners, size: tuple[int, int]) -> bool:
    """Whether a box is so nearly the whole picture that the frame's thumbnail stands for it."""
    return (box[2] - box[0]) * (box[3] - box[1]) >= _FILLING * size[0] * size[1]


def shrink_for(size: tuple[int, int], boxes: Sequence[Corners]) -> int:
    """How many times smaller a picture can be decoded and still fill its thumbnails."""
    sides = [min(right - left, bottom - top) for left, top, right, bottom in boxes]
    for shrink, least in _FRAME_PIXELS.items():
        if min(size) >= shrink * least and all(side >= shrink * _BOX_PIXELS for side in sides):
            return shrink
    return 1


def of_frame(colour: Image.Image, grey: Image.Image) -> list[bytes]:
    """The whole picture; and, if it has a plain border, what lies inside."""
    whole = (0, 0, *grey.size)
    inside = _inside_border(np.asarray(grey))
    if inside == whole:
        return [_thumbnail(colour, grey, whole)]
    left, top, right, bottom = inside
    thin = (right - left) * (bottom - top) >= _THIN_BORDER * grey.width * grey.height
    return [_thumbnail(colour, grey, part) for part in ([inside] if thin else [inside, whole])]


def of_box(colour: Image.Image, grey: Image.Image, box: Corners, size: tuple[int, int]) -> bytes:
    """`size` is the picture's before it was reduced."""
    x, y = grey.width / size[0], grey.height / size[1]
    right, bottom = min(box[2] * x, grey.width), min(box[3] * y, grey.height)
    return _thumbnail(colour, grey, (box[0] * x, box[1] * y, right, bottom))


def _thumbnail(
    colour: Image.Image, grey: Image.Image, part: tuple[float, float, float, float]
) -> bytes:
    pixels = (min(round(side), 0xFFFF) for side in (part[2] - part[0], part[3] - part[1]))
    place = (round(STEPS * at / side) for at, side in zip(part, grey.size * 2, strict=True))
    patches = colour.resize((4 * COLOUR_SIDE,) * 2, Image.Resampling.NEAREST, part).reduce(4)
    return (
        grey.resize((SIDE, SIDE), Image.Resampling.BILINEAR, part).tobytes()
        + patches.tobytes("raw", "RGB")
        + struct.pack("<6H", *pixels, *place)
    )


def _inside_border(grey: np.ndarray) -> Corners:
    height, width = grey.shape
    top, bottom = _plain_rows(grey), height - _plain_rows(grey[::-1])
    if bottom - top >= height / 5:
        columns = grey[top:bottom].T
        left, right = _plain_rows(columns), width - _plain_rows(columns[::-1])
        if right - left >= width / 5:
            return (left, top, right, bottom)
    return (0, 0, width, height)


def _plain_rows(grey: np.ndarray) -> int:
    """How many rows from the top are of the first one's tone, and the row that blends with it."""
    sample = grey[0, ::8].tolist()  # Most pictures have no border, and this is the quick way out.
    if max(sample) - min(sample) > 2 * _BORDER_TOLERANCE:
        return 0
    tone = sorted(sample)[len(sample) // 2]
    low, high = max(tone - _BORDER_TOLERANCE, 0), min(tone + _BORDER_TOLERANCE, 255)
    plain = int(((grey < low) | (grey > high)).any(axis=1).argmax())
    return plain + 1 if plain else 0
