"""Keypoint schemas: the points' names, their order, and which swap in a horizontal flip.

Left is the left of a viewer who faces the car's front, and a point keeps its name from every
side. Plate corners alone are named as the plate is read.
"""

from dataclasses import dataclass
from typing import Literal

State = Literal["visible", "hidden", "absent", "unannotated"]

_OTHER_SIDE = {"left": "right", "right": "left"}


@dataclass(frozen=True)
class KeypointSchema:
    name: str
    points: tuple[str, ...]

    @property
    def flip_order(self) -> tuple[int, ...]:
        """For each point, the index of the one that takes its place in a horizontal flip."""
        return tuple(
            self.points.index("_".join(_OTHER_SIDE.get(word, word) for word in point.split("_")))
            for point in self.points
        )

    @property
    def flip_pairs(self) -> tuple[tuple[int, int], ...]:
        return tuple((i, j) for i, j in enumerate(self.flip_order) if i < j)


def corners(part: str) -> tuple[str, ...]:
    """The names of a window's or a plate's four corners, in the schemas' order."""
    return tuple(f"{part}_{row}_{side}" for row in ("top", "bottom") for side in ("left", "right"))


VEHICLE_19 = KeypointSchema(
    "vehicle-19",
    (
        "front_wheel",
        "rear_wheel",
        *corners("windshield"),
        *corners("rear_window"),
        "fog_light_left",
        "fog_light_right",
        "mirror_left",
        "mirror_right",
        *corners("plate"),
        "logo",
    ),
)
"""The points of Corrales Sánchez (2021), in the order of the thesis's Figure 5.8."""

SCHEMAS = {schema.name: schema for schema in (VEHICLE_19,)}
