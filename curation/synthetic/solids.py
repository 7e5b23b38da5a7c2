"""Flat faces and convex solids, in a car's frame.

x runs forward, z up, and y to the right of a viewer who faces the car's front.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from curation.synthetic.models import Colour

Array = NDArray[np.float64]
Paint = Colour | str
"""A colour, or "paint" or "glass", which differ from picture to picture."""

_STEPS = 4  # points on each rounded corner
FRONT, RIGHT, REAR, LEFT = 4 * _STEPS - 1, _STEPS - 1, 2 * _STEPS - 1, 3 * _STEPS - 1
"""Where the four flat walls are among a slab's faces."""


@dataclass(frozen=True)
class Face:
    points: Array
    normal: Array
    paint: Paint
    gate: "Face | None" = None
    """Another face that must be turned to the camera for this one to be drawn."""

    def at(self, places: ArrayLike) -> Array:
        """Points on a wall, from shares of its width and height.

        Seen from outside, (0, 0) is its bottom left corner.
        """
        u, v = np.asarray(places, float).T[:, :, None]
        a, b, c, d = self.points
        return (a + (b - a) * u) * (1 - v) + (d + (c - d) * u) * v

    def patch(self, places: ArrayLike, paint: Paint) -> "Face":
        return replace(self, points=self.at(places), paint=paint)


def rectangle(left: float, bottom: float, right: float, top: float) -> Array:
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)])


def ellipse(x: float, y: float, rx: float, ry: float | None = None, sides: int = 20) -> Array:
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    return np.stack([x + rx * np.cos(angles), y + (ry or rx) * np.sin(angles)], axis=1)


def ring(z: float, rear: float, front: float, half: float, corner: float, y: float = 0) -> Array:
    """A level rectangle with rounded corners, anticlockwise from above."""
    centres = [(front - corner, half - corner), (rear + corner, half - corner)]
    centres += [(rear + corner, corner - half), (front - corner, corner - half)]
    return np.array(
        [
            (cx + corner * np.cos(angle), y + cy + corner * np.sin(angle), z)
            for quarter, (cx, cy) in enumerate(centres)
            for angle in (quarter + np.linspace(0, 1, _STEPS)) * np.pi / 2
        ]
    )


def slab(lower: Array, upper: Array, paint: Paint) -> list[Face]:
    """The convex solid between two rings: its walls, then its bottom and its top."""
    walls = np.stack([lower, np.roll(lower, -1, 0), np.roll(upper, -1, 0), upper], axis=1)
    outlines = [*walls, lower[::-1], upper]
    normals = [np.cross(p[1] - p[0], p[-1] - p[0]) for p in outlines]
    return [Face(p, n / np.linalg.norm(n), paint) for p, n in zip(outlines, normals, strict=True)]


def planes(faces: list[Face]) -> Array:
    """A row for each face. Its product with (x, y, z, 1) is the distance outside the face."""
    return np.array([(*face.normal, -face.normal @ face.points[0]) for face in faces])


def blocked(points: Array, eye: Array, solids: Array) -> NDArray[np.bool_]:
    """Whether a solid is between each point and the eye. One that holds the point is not.

    `solids` has the `planes` of each one.
    """
    start = solids[..., :3] @ points.T + solids[..., 3:]
    end = solids[..., :3] @ eye[:, None] + solids[..., 3:]
    with np.errstate(divide="ignore", invalid="ignore"):
        crossing = start / (start - end)
    enters = np.where(start > 0, np.where(end > 0, np.inf, crossing), 0).max(axis=1)
    leaves = np.where((start <= 0) & (end > 0), crossing, 1).min(axis=1)
    return ((enters > 1e-6) & (enters < leaves)).any(axis=0)
