"""Keypoint schemas: the points' names and order, their flip, skeleton and match to the 19.

Left is the left of a viewer who faces the car's front, and a point keeps its name from every
side. Plate corners alone are named as the plate is read.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import Field, PositiveFloat, model_validator

from manifests.documents import Document, read_toml

State = Literal["visible", "hidden", "absent", "unannotated"]
"""Seen; not seen; outside the picture or not on this vehicle; nobody has looked yet."""
Origin = Literal["source", "human", "model"]

MAX_POINTS = 1000
SIGMA = 0.05
"""For a point whose schema gives none."""

_SIDE = re.compile(r"(?<![a-z])(left|right)(?![a-z])|(Left|Right)(?![a-z])|LEFT|RIGHT")
_OTHER = {"left": "right", "right": "left", "Left": "Right", "Right": "Left"}
_OTHER |= {"LEFT": "RIGHT", "RIGHT": "LEFT"}


class Point(NamedTuple):
    """A visible point has a position, and a hidden one may. The top left corner is (0, 0)."""

    x: float | None
    y: float | None
    state: State
    origin: Origin | None


class KeypointSchema(Document):
    name: str
    points: tuple[str, ...] = Field(min_length=1, max_length=MAX_POINTS)
    sigmas: tuple[PositiveFloat, ...]
    """COCO's tolerance for each point, as a share of the box's size."""
    lines: tuple[tuple[str, ...], ...] = ()
    """The skeleton, as lines that pass through points in turn."""
    layout: tuple[tuple[float, float], ...] = ()
    """Where a diagram of the skeleton has each point, in a square of side 100."""
    swaps: tuple[tuple[str, str], ...] = ()
    """Pairs that swap in a flip, besides those whose names differ only in left and right."""
    matches: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """For some of the 19, its own points that are that one. Of two wheels, our left is first."""
    approximate: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """The same, for points that are only near one of the 19."""
    lamps: dict[Literal["front", "rear"], tuple[str, str]] = Field(default_factory=dict)
    """A pair at each end of the car, our left first, from which the audit tells the sides."""
    sees_through: bool = False
    """Whether its annotators also marked far-side wheels as visible."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.points)) < len(self.points):
            raise ValueError("two points have the same name")
        if len(self.sigmas) != len(self.points):
            raise ValueError(f"there are {len(self.sigmas)} sigmas for {len(self.points)} points")
        named = (*self.lines, *self.swaps, *self.lamps.values())
        named += (*self.matches.values(), *self.approximate.values())
        if unknown := {name for names in named for name in names} - set(self.points):
            raise ValueError(f"{min(unknown)!r} is not one of the points")
        order = self.flip_order
        if any(order[j] != i for i, j in enumerate(order)):
            raise ValueError("a point swaps with two others in a flip")
        return self

    @property
    def flip_order(self) -> tuple[int, ...]:
        """For each point, the index of the one that takes its place in a horizontal flip."""
        at = {name: i for i, name in enumerate(self.points)}
        given = {a: b for pair in self.swaps for a, b in (pair, pair[::-1])}
        return tuple(at.get(given.get(name) or _mirrored(name), i) for name, i in at.items())

    @property
    def flip_pairs(self) -> tuple[tuple[int, int], ...]:
        return tuple((i, j) for i, j in enumerate(self.flip_order) if i < j)

    @property
    def skeleton(self) -> tuple[tuple[int, int], ...]:
        """Its edges, as 0-based indices."""
        index = self.points.index
        return tuple((index(a), index(b)) for line in self.lines for a, b in pairwise(line))

    def giving(self, name: str, approximate: bool = False) -> tuple[int, ...]:
        """The indices of its points that may stand for `name`: one of the 19, or its own."""
        found = (name,) if name in self.points else self.matches.get(name, ())
        if approximate and not found:
            found = self.approximate.get(name, ())
        return tuple(self.points.index(each) for each in found)


def corners(part: str) -> tuple[str, ...]:
    """The names of a window's or a plate's four corners, in the schemas' order."""
    return tuple(f"{part}_{row}_{side}" for row in ("top", "bottom") for side in ("left", "right"))


def schema_of(points: Sequence[str]) -> KeypointSchema:
    """The shipped schema with these names in any order, else one that borrows from the 19."""
    for schema in SCHEMAS.values():
        if sorted(points) == sorted(schema.points):
            return schema
    sigmas = dict(zip(VEHICLE_19.points, VEHICLE_19.sigmas, strict=True))
    edges = (edge for line in VEHICLE_19.lines for edge in pairwise(line))
    return KeypointSchema(
        name=f"own-{len(points)}",
        points=tuple(points),
        sigmas=tuple(sigmas.get(name, SIGMA) for name in points),
        lines=tuple(edge for edge in edges if set(edge) <= set(points)),
    )


def _mirrored(name: str) -> str:
    return _SIDE.sub(lambda side: _OTHER[side[0]], name)


def _shipped(path: Path) -> KeypointSchema:
    values = read_toml(path)
    defaults = {"name": path.stem, "sigmas": [SIGMA] * len(values["points"])}
    return KeypointSchema.model_validate(defaults | values)


FOLDER = Path(__file__).with_name("keypoint_schemas")
SCHEMAS = {path.stem: _shipped(path) for path in sorted(FOLDER.glob("*.toml"))}
VEHICLE_19, PLATE_4 = SCHEMAS["vehicle-19"], SCHEMAS["plate-4"]
