"""A track's crop and its contact sheet, gathered as its frames go by."""

import math
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np
import simplejpeg
from PIL import Image, ImageDraw, ImageFont

from curation.video.choosing import middle, sharpness
from manifests.schema import Box

MARGIN = 0.08
"""Of the box's width and height, on each side. Detectors' boxes often shave off a mirror."""
_TILE = 256
_COLUMNS = 4
_MOST_TILES = 8
_CAPTION = 12
_NARROWEST = 48


class Look(NamedTuple):
    """A box to look at."""

    frame: int
    box: Box
    promise: float
    """0 if it is only for the sheet."""


class Crop(NamedTuple):
    look: Look
    merit: float
    pixels: np.ndarray

    def colour(self) -> np.ndarray:
        step = max(len(self.pixels) // 24, 1)
        paint = np.sort(middle(self.pixels)[::step, ::step].reshape(-1, 3), axis=0)
        return paint[len(paint) // 2].astype(float)


@dataclass
class Gathering:
    """Holds one crop and a few tiles, however long the track is."""

    best: Crop | None = None
    tiles: dict[int, np.ndarray] = field(default_factory=dict)

    def add(self, look: Look, frame: np.ndarray) -> None:
        left, top, right, bottom = window(look.box, frame.shape[1::-1])
        pixels = frame[top:bottom, left:right]
        if look.promise:
            x, y, width, height = map(round, look.box)
            car = frame[y : y + height, x : x + width]
            merit = look.promise * math.sqrt(sharpness(car))
            if self.best is None or merit > self.best.merit:
                self.best = Crop(look, merit, pixels.copy())
        self.tiles[look.frame] = _tile(pixels)

    def sheet(self) -> bytes:
        """The other frames, each above its number; the crop's own if there is no other."""
        own = self.best.look.frame if self.best else None
        frames = [frame for frame in self.tiles if frame != own][:_MOST_TILES] or list(self.tiles)
        height = max(self.tiles[frame].shape[0] for frame in frames) + _CAPTION + 4
        width = max(_NARROWEST, *(self.tiles[frame].shape[1] for frame in frames)) + 4
        columns = min(len(frames), _COLUMNS)
        page = np.full((math.ceil(len(frames) / columns) * height, columns * width, 3), 32, "u1")
        for number, frame in enumerate(frames):
            tile, (row, column) = self.tiles[frame], divmod(number, columns)
            bottom = (row + 1) * height - _CAPTION - 2
            left = column * width + (width - tile.shape[1]) // 2
            page[bottom - len(tile) : bottom, left : left + tile.shape[1]] = tile
            caption = np.hstack([_digit(digit) for digit in str(frame)])[:, :_NARROWEST]
            left = column * width + (width - caption.shape[1]) // 2
            page[bottom : bottom + _CAPTION, left : left + caption.shape[1]] = caption
        return simplejpeg.encode_jpeg(page, 85, colorsubsampling="420")


def window(box: Box, size: tuple[int, ...]) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of a box's crop in a frame of `size`."""
    x, y, width, height = box
    return (
        max(math.floor(x - MARGIN * width), 0),
        max(math.floor(y - MARGIN * height), 0),
        min(math.ceil(x + width + MARGIN * width), size[0]),
        min(math.ceil(y + height + MARGIN * height), size[1]),
    )


def encoded(crop: Crop) -> bytes:
    return simplejpeg.encode_jpeg(crop.pixels, 95, colorsubsampling="444")


def _tile(pixels: np.ndarray) -> np.ndarray:
    if max(pixels.shape[:2]) <= _TILE:
        return pixels.copy()
    image = Image.fromarray(pixels)
    image.thumbnail((_TILE, _TILE), Image.Resampling.BILINEAR, reducing_gap=1)
    return np.asarray(image)


@cache
def _digit(digit: str) -> np.ndarray:
    image = Image.new("RGB", (6, _CAPTION), (32, 32, 32))
    ImageDraw.Draw(image).text((0, 0), digit, "white", ImageFont.load_default_imagefont())
    return np.asarray(image)
