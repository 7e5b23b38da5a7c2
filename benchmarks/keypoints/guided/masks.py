"""The four masks: where a picture shows a vehicle's front, its rear and each flank."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from benchmarks.keypoints import heatmaps, views
from manifests.keypoint_arrays import Points
from manifests.keypoints import VEHICLE_19, corners

_EITHER_END = ("mirror_left", "mirror_right", *corners("plate"), "logo")
SIDES = {
    "front": (*corners("windshield"), "fog_light_left", "fog_light_right", *_EITHER_END),
    "rear": (*corners("rear_window"), *_EITHER_END),
    "left": ("front_wheel", "rear_wheel", *(f"{name}_left" for name in views.WIDTHS)),
    "right": ("front_wheel", "rear_wheel", *(f"{name}_right" for name in views.WIDTHS)),
}
MIRRORED = [0, 1, 3, 2]
_FACES = np.array([0, 180, 90, -90])
"""The azimuth from which each side is seen squarely."""
_GLANCING = 80
_DIRECTIONS = 16
_FADE = 0.15
"""A share of the picture. Grilles and lamps lie just outside the points."""


def members(points: Points) -> NDArray[np.bool_]:
    """N x 4 x 19: the points that outline each side. One that faces away has none."""
    belongs = np.array([[name in side for name in VEHICLE_19.points] for side in SIDES.values()])
    facing = np.cos(np.radians(views.azimuths(points)[:, None] - _FACES))
    return (facing > np.cos(np.radians(_GLANCING)))[..., None] & belongs & points.visible[:, None]


def drawn(xy: Tensor, members: Tensor, height: int, width: int) -> Tensor:
    """N x 4 x `height` x `width`: one within a side's convex hull, and fading outside it.

    `xy` is N x 19 x 2 shares of the picture. A cell's distance from a hull is the furthest that
    it lies beyond all of the points in any one direction.
    """
    turns = torch.arange(_DIRECTIONS, device=xy.device) * (2 * torch.pi / _DIRECTIONS)
    across, down = turns.cos(), turns.sin()
    along = (xy[..., :1] * across + xy[..., 1:] * down)[:, None]
    reach = along.masked_fill(~members[..., None], -torch.inf).amax(2)
    x, y = (heatmaps.centres(cells, xy)[:, None] for cells in (width, height))
    beyond = (x * across + (y * down)[:, None]) - reach[:, :, None, None]
    return beyond.amax(-1).clamp(min=0).div(_FADE).square().mul(-0.5).exp()
