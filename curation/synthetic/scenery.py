"""Each source's habits, and backgrounds varied enough that no two pictures pass for copies."""

import colorsys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from curation.synthetic.models import Colour

Range = tuple[float, float]


def colour(rng: Generator, hue: Range, saturation: Range, value: Range) -> Colour:
    h, s, v = (rng.uniform(*limits) for limits in (hue, saturation, value))
    red, green, blue = colorsys.hsv_to_rgb(h % 1, s, v)
    return int(red * 255), int(green * 255), int(blue * 255)


class Scene:
    """A picture that is drawn on in shares of its width and height."""

    def __init__(self, size: tuple[int, int], skyline: float, rng: Generator) -> None:
        self.image = Image.new("RGB", size)
        self.pen = ImageDraw.Draw(self.image)
        self.skyline, self.rng = skyline, rng

    def polygon(self, points: list[tuple[float, float]], fill: Colour) -> None:
        width, height = self.image.size
        self.pen.polygon([(x * width, y * height) for x, y in points], fill)

    def block(self, x: float, y: float, width: float, height: float, fill: Colour) -> None:
        self.polygon([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], fill)

    def blob(self, x: float, y: float, rx: float, ry: float, fill: Colour) -> None:
        width, height = self.image.size
        bounds = ((x - rx) * width, (y - ry) * height, (x + rx) * width, (y + ry) * height)
        self.pen.ellipse(bounds, fill)

    def wash(self, top: float, bottom: float, hue: Range, saturation: Range, value: Range) -> None:
        """Fill a band with colours that blend into one another."""
        width, height = self.image.size
        first, last = int(top * height), int(np.ceil(bottom * height))
        spots = [[colour(self.rng, hue, saturation, value) for _ in range(4)] for _ in range(2)]
        band = Image.fromarray(np.array(spots, np.uint8))
        self.image.paste(band.resize((width, last - first), Image.Resampling.BILINEAR), (0, first))

    def tree(self) -> None:
        x, size = self.rng.uniform(0, 1), self.rng.uniform(0.05, 0.12)
        top = self.skyline - size * self.rng.uniform(1.5, 3)
        self.block(x - size / 8, top, size / 4, self.skyline - top, (80, 58, 40))
        for dx, dy in self.rng.uniform(-0.6, 0.6, (4, 2)) * size:
            leaves = colour(self.rng, (0.1, 0.38), (0.45, 0.8), (0.25, 0.65))
            self.blob(x + dx, top + dy, size * 0.7, size * 0.9, leaves)

    def building(self) -> None:
        x, width, height = self.rng.uniform((-0.15, 0.12, 0.12), (0.95, 0.34, 0.6))
        top, columns = self.skyline - height, int(self.rng.integers(2, 5))
        self.block(x, top, width, height, colour(self.rng, (-0.05, 0.16), (0.1, 0.55), (0.3, 0.95)))
        glass, step = colour(self.rng, (0.5, 0.62), (0.1, 0.5), (0.2, 0.9)), width / columns
        for y in np.arange(top + 0.03, self.skyline - 0.07, self.rng.uniform(0.07, 0.12)):
            for column in range(columns):
                self.block(x + (column + 0.25) * step, float(y), step / 2, 0.045, glass)

    def sky(self, hue: Range) -> None:
        self.wash(0, self.skyline, hue, (0.08, 0.55), (0.75, 1))
        for x, y, size in self.rng.uniform((0, 0, 0.05), (1, self.skyline * 0.7, 0.14), (3, 3)):
            self.blob(x, y, size, size / 3, (244, 246, 249))

    def ground(self, hue: Range, saturation: Range, value: Range) -> None:
        """A floor with patches and painted lines."""
        self.wash(self.skyline, 1, hue, saturation, value)
        for x, y, size in self.rng.uniform((0, self.skyline + 0.1, 0.08), (1, 1, 0.28), (4, 3)):
            self.blob(x, y, size, size / 3, colour(self.rng, hue, saturation, value))
        far, line = self.rng.uniform(-0.5, 1.5), colour(self.rng, (0.12, 0.15), (0, 0.5), (0.8, 1))
        for x in self.rng.uniform(-0.6, 1.6, self.rng.integers(0, 4)):
            self.polygon([((x + far) / 2, self.skyline), (x, 1), (x + 0.03, 1)], line)


def _street(scene: Scene) -> None:
    scene.sky((0.53, 0.62))
    for _ in range(scene.rng.integers(3, 8)):
        scene.building()
    for _ in range(scene.rng.integers(0, 3)):
        scene.tree()
    scene.ground((0.55, 0.7), (0, 0.12), (0.25, 0.62))


def _country(scene: Scene) -> None:
    scene.sky((0.5, 0.66))
    for x, width, height in scene.rng.uniform((0, 0.2, 0.06), (1, 0.55, 0.42), (4, 3)):
        hill = colour(scene.rng, (0.15, 0.55), (0.2, 0.55), (0.3, 0.8))
        scene.blob(x, scene.skyline, width, height, hill)
    for _ in range(scene.rng.integers(2, 6)):
        scene.tree()
    scene.ground((0.07, 0.24), (0.2, 0.5), (0.4, 0.85))


def _showroom(scene: Scene) -> None:
    scene.wash(0, scene.skyline, (0, 1), (0, 0.15), (0.65, 1))
    for x, y, width, height in scene.rng.uniform(
        (-0.1, -0.1, 0.08, 0.1), (1, 0.3, 0.3, 0.5), (7, 4)
    ):
        scene.block(x, y, width, height, colour(scene.rng, (0, 1), (0.1, 0.6), (0.3, 1)))
    scene.ground((0.05, 0.6), (0, 0.12), (0.55, 0.98))


def _dusk(scene: Scene) -> None:
    scene.sky((-0.25, 0.1))
    for _ in range(scene.rng.integers(2, 5)):
        scene.building()
        scene.tree()
    scene.ground((0.6, 0.8), (0.1, 0.35), (0.15, 0.6))


@dataclass(frozen=True)
class Style:
    """How one source's photographers work."""

    background: Callable[[Scene], None]
    turns: tuple[Range, ...]
    """Ranges of azimuth, equally likely and to either side."""
    height: Range
    """Of the camera, in metres above the car's belt line."""
    fill: Range
    """The share of the picture's width or height that the car takes."""


STYLES = {
    "street": Style(_street, ((0, 60), (20, 70), (60, 120), (110, 180)), (0.5, 1.5), (0.68, 0.92)),
    "country": Style(_country, ((15, 60), (25, 75), (40, 150)), (0.3, 1.1), (0.6, 0.88)),
    "showroom": Style(_showroom, ((25, 60), (25, 90), (110, 150)), (0.9, 2.2), (0.7, 0.92)),
    "dusk": Style(_dusk, ((0, 14),), (0.4, 1.6), (0.55, 0.82)),
}
