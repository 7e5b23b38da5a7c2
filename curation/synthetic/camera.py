"""A pinhole camera that looks level at a car, and the name of what it sees."""

from dataclasses import dataclass, replace

import numpy as np

from curation.synthetic.solids import Array
from manifests.schema import View


@dataclass(frozen=True)
class Camera:
    azimuth: float
    """In degrees. At 0 it faces the car's front; at 90 the car points to the picture's left."""
    distance: float
    height: float
    focal: float = 1.0
    centre: tuple[float, float] = (0.0, 0.0)
    """The pixel straight ahead, which is on the horizon."""

    @property
    def eye(self) -> Array:
        angle = np.radians(self.azimuth)
        return np.array([self.distance * np.cos(angle), self.distance * np.sin(angle), self.height])

    @property
    def view(self) -> View:
        turn = abs((self.azimuth + 180) % 360 - 180)
        if turn <= 15 or turn >= 165:
            return "front" if turn < 90 else "rear"
        if 75 <= turn <= 105:
            return "side"
        return "front-side" if turn < 90 else "rear-side"

    def project(self, points: Array) -> Array:
        """x and y in pixels, where the picture's top left corner is (0, 0)."""
        cos, sin = np.cos(np.radians(self.azimuth)), np.sin(np.radians(self.azimuth))
        right_down_ahead = np.array([(-sin, cos, 0), (0, 0, -1), (-cos, -sin, 0)])
        seen = (points - self.eye) @ right_down_ahead.T
        return self.focal * seen[:, :2] / seen[:, 2:] + self.centre

    def framing(self, points: Array, size: tuple[int, int], fill: float, place: Array) -> "Camera":
        """Zoomed until `points` take `fill` of the picture, after `place` of the slack."""
        seen = replace(self, focal=1.0, centre=(0.0, 0.0)).project(points)
        low, extent = seen.min(axis=0), np.ptp(seen, axis=0)
        focal = fill * float((size / extent).min())
        x, y = (size - focal * extent) * place - focal * low
        return replace(self, focal=focal, centre=(float(x), float(y)))
