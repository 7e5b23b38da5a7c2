"""A model as faces in the order to paint them, with its keypoints in three dimensions.

The camera is always above the belt line, so painting from the road upwards hides the right faces.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from curation.synthetic import ornaments
from curation.synthetic.models import Model, Shape
from curation.synthetic.ornaments import BLACK, CHROME, LAMP, RED, WHITE, Ornament
from curation.synthetic.solids import (
    FRONT,
    LEFT,
    REAR,
    RIGHT,
    Array,
    Face,
    ellipse,
    planes,
    rectangle,
    ring,
    slab,
)
from manifests.keypoints import corners

PLATE_WIDTH, PLATE_HEIGHT = 0.52, 0.12
AXLE = 0.31
"""How far each axle is from the middle, as a share of the car's length."""
_TRIM = (48, 50, 54)


@dataclass(frozen=True)
class Landmark:
    """A place for a keypoint. Wheels, plate corners and the logo have two: the nearer counts."""

    name: str
    position: Array
    normal: Array | None
    """Of the surface that it lies on. A mirror shows from every side."""


@dataclass(frozen=True)
class Car:
    faces: list[Face]
    landmarks: list[Landmark]
    solids: Array
    """The planes of each convex part that can hide a landmark."""


@cache
def build(model: Model) -> Car:
    builder = _Builder(model)
    builder.tyres()
    builder.body()
    for side in (-1, 1):
        builder.flank(side)
        builder.end(side)
    builder.cabin()
    return Car(builder.faces, builder.landmarks, np.stack(builder.solids))


class _Builder:
    def __init__(self, model: Model) -> None:
        self.shape: Shape = model.shape
        self.look = model.look
        self.tip, self.half = model.shape.length / 2, model.shape.width / 2
        self.floor = model.shape.wheel * 0.62
        self.sill = self.floor + 0.08
        self.axles = {"front_wheel": AXLE * 2 * self.tip, "rear_wheel": -AXLE * 2 * self.tip}
        self.faces: list[Face] = []
        self.landmarks: list[Landmark] = []
        self.solids: list[Array] = []

    def solid(self, faces: list[Face]) -> list[Face]:
        self.faces += faces
        self.solids.append(planes(faces))
        return faces

    def stick(
        self,
        ornament: Ornament,
        normal: Array,
        centre: Array,
        across: float,
        up: float,
        lamp: tuple[int, int, int] = LAMP,
    ) -> None:
        """Put an ornament on an upright surface. `across` is along +y on an end, +x on a flank."""
        axes = np.array([(abs(normal[1]) * across, abs(normal[0]) * across, 0), (0, 0, up)])
        named = {"accent": self.look.accent, "lamp": lamp}
        for outline, paint in ornament:
            colour = named.get(paint, paint) if isinstance(paint, str) else paint
            self.faces.append(Face(centre + outline @ axes, normal, colour))

    def tyres(self) -> None:
        radius = self.shape.wheel
        for x in self.axles.values():
            outline = ellipse(x, radius, radius)
            for y in (-self.half, self.half - 0.24):
                ends = [np.insert(outline, 1, at, axis=1) for at in (y + 0.24, y)]
                self.faces += slab(ends[0], ends[1], BLACK)

    def body(self) -> None:
        shape, tip, half = self.shape, self.tip, self.half
        tail = -tip + 0.05 if shape.crown < 0.1 else shape.cabin[0] - 0.05
        floor = ring(self.floor, 0.06 - tip, tip - 0.06, half - 0.03, shape.corner)
        sill, nose = (ring(z, -tip, tip, half, shape.corner) for z in (self.sill, shape.nose))
        brow = shape.nose + (shape.belt - shape.nose) * 0.5
        bend = ring(brow, (tail - 3 * tip) / 4, tip - 0.2, half - 0.015, shape.corner)
        belt = ring(shape.belt, tail, shape.cabin[1] + 0.06, half - 0.06, 0.12)
        self.solid(slab(floor, sill, _TRIM))
        for lower, upper in ((sill, nose), (nose, bend), (bend, belt)):
            self.solid(slab(lower, upper, "paint"))
        if shape.extra == "bed":
            bed = ring(shape.belt, tail + 0.1, shape.cabin[0] - 0.08, half - 0.15, 0.04)
            self.faces.append(Face(bed, np.array([0.0, 0, 1]), _TRIM))

    def flank(self, side: int) -> None:
        shape, radius = self.shape, self.shape.wheel
        normal, y = np.array([0.0, side, 0]), side * self.half
        height = shape.nose - self.sill
        reach = self.axles["front_wheel"] - radius * 1.3
        middle = np.array([0, y, self.sill + height / 2])
        seams = [(rectangle(x - 0.006, -1, x + 0.006, 1), _TRIM) for x in (-0.2, 0.98)]
        handle = (rectangle(-0.13, 0.82, 0.03, 0.94), CHROME)
        self.stick([*seams, handle], normal, middle, reach, height / 2)
        self.stick(ornaments.STRIPES[self.look.stripe], normal, middle, reach, height * 0.36)
        arch = ellipse(0, 0, 1.15).clip((-2, self.floor / radius - 1), 2)
        wheel = [(arch, (10, 10, 12)), *ornaments.wheel(self.look.spokes, self.look.rim)]
        for name, x in self.axles.items():
            hub = np.array([x, y, radius])
            self.stick(wheel, normal, hub, radius, radius)
            self.landmarks.append(Landmark(name, hub, normal))

    def end(self, end: int) -> None:
        """The front for 1, the rear for -1."""
        look, normal = self.look, np.array([float(end), 0, 0])
        flat = self.half - self.shape.corner
        tall = (self.shape.nose - self.sill) * 0.24
        badge = np.array([end * self.tip, 0, self.shape.nose - tall - 0.02])
        plate = np.array([end * self.tip, 0, self.sill + 0.02 + PLATE_HEIGHT / 2])
        if end > 0:
            self.stick(ornaments.GRILLES[look.grille], normal, badge, flat * 0.48, tall)
        elif self.shape.extra == "spare":
            self.stick(ornaments.wheel(0, CHROME), normal, badge - (0, 0, 0.03), 0.28, 0.28)
        self.stick(ornaments.LOGOS[look.logo], normal, badge, 0.07, 0.07)
        self.landmarks.append(Landmark("logo", badge, normal))
        for side, name in ((-1, "fog_light_left"), (1, "fog_light_right")):
            centre = badge + np.array([0, side * flat * 0.78, 0])
            lamps, glow = ornaments.LAMPS[look.lamps], LAMP if end > 0 else RED
            self.stick(lamps, normal, centre, side * flat * 0.26, tall * 0.85, glow)
            if end > 0:
                fog = plate + np.array([0, side * (flat - 0.08), 0])
                self.stick(ornaments.LAMPS["round"], normal, fog, 0.07, 0.055)
                self.landmarks.append(Landmark(name, fog, normal))
        letters = [(rectangle(x, -0.55, x + 0.15, 0.55), _TRIM) for x in np.linspace(-0.8, 0.65, 6)]
        sign: Ornament = [(rectangle(-1, -1, 1, 1), WHITE), *letters]
        self.stick(sign, normal, plate, PLATE_WIDTH / 2, PLATE_HEIGHT / 2)
        for name, (u, v) in zip(
            corners("plate"), ((-1, 1), (1, 1), (-1, -1), (1, -1)), strict=True
        ):
            offset = np.array([0, end * u * PLATE_WIDTH / 2, v * PLATE_HEIGHT / 2])
            self.landmarks.append(Landmark(name, plate + offset, normal))

    def cabin(self) -> None:
        shape, half = self.shape, self.half
        eaves = ring(shape.roof, *shape.top, half - 0.22, 0.08)
        walls = slab(ring(shape.belt, *shape.cabin, half - 0.08, 0.08), eaves, "paint")
        # A part beside the cabin is painted before it, and again after it if on the camera's side.
        beside = [(self.mirror(-1), walls[LEFT]), (self.mirror(1), walls[RIGHT])]
        if shape.extra == "spoiler":
            beside.append((self.spoiler(), walls[REAR]))
        self.solid(walls)
        self.windows(walls)
        inset = shape.crown * 2
        rear, front, top = shape.top[0] + inset, shape.top[1] - inset, shape.roof + shape.crown
        self.solid(slab(eaves, ring(top, rear, front, half - 0.24 - inset, 0.1), "paint"))
        if shape.extra == "sunroof":
            pane = ring(top, front - 0.55, front - 0.08, 0.38, 0.04)
            self.faces.append(Face(pane, np.array([0.0, 0, 1]), "glass"))
        if shape.extra == "rails":
            for y in (0.4 - half, half - 0.4):
                ends = [ring(z, rear + 0.1, front - 0.1, 0.03, 0.02, y) for z in (top, top + 0.06)]
                self.faces += slab(ends[0], ends[1], _TRIM)
        self.faces += [replace(face, gate=wall) for part, wall in beside for face in part]

    def windows(self, walls: list[Face]) -> None:
        low, high = 0.1, 0.92
        # Seen from behind, the rear window's left corners are on the viewer's right.
        for part, wall, left in (("windshield", FRONT, 0.02), ("rear_window", REAR, 0.96)):
            self.faces.append(walls[wall].patch(rectangle(left, low, 1 - left, high), "glass"))
            places = walls[wall].at([(u, v) for v in (high, low) for u in (left, 1 - left)])
            for name, position in zip(corners(part), places, strict=True):
                self.landmarks.append(Landmark(name, position, walls[wall].normal))
        for wall in (LEFT, RIGHT):
            for start in np.arange(self.shape.windows) / self.shape.windows:
                pane = rectangle(start + 0.02, low, start + 1 / self.shape.windows - 0.02, high)
                self.faces.append(walls[wall].patch(pane, "glass"))

    def mirror(self, side: int) -> list[Face]:
        x, y, z = self.shape.cabin[1] - 0.3, side * (self.half + 0.01), self.shape.belt + 0.07
        name = "mirror_left" if side < 0 else "mirror_right"
        self.landmarks.append(Landmark(name, np.array([x, y, z]), None))
        lower, upper = (ring(z + dz, x - 0.05, x + 0.05, 0.11, 0.04, y) for dz in (-0.07, 0.07))
        return self.solid(slab(lower, upper, _TRIM))

    def spoiler(self) -> list[Face]:
        rear, belt = 0.08 - self.tip, self.shape.belt
        foot = ring(belt, rear + 0.1, rear + 0.22, self.half - 0.3, 0.03)
        wing = ring(belt + 0.16, rear, rear + 0.3, self.half - 0.1, 0.03)
        return self.solid(slab(foot, wing, _TRIM))
