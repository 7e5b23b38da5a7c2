"""Which way a vehicle faces, from those of its 19 points that are seen.

Across the picture, a pair of left and right points spans its width times the cosine of the
azimuth, and the two wheels span the wheelbase times the sine.
"""

import numpy as np
from numpy.typing import NDArray

from manifests.keypoint_arrays import Points
from manifests.keypoints import VEHICLE_19
from manifests.schema import View

WIDTHS = {
    "windshield_top": 1.1,
    "windshield_bottom": 1.4,
    "rear_window_top": 1.0,
    "rear_window_bottom": 1.2,
    "fog_light": 1.3,
    "mirror": 1.9,
}
_WHEELBASE = 2.7
"""Metres, of an ordinary car. Only their ratios matter."""
_VIEWS: tuple[View, ...] = ("front", "front-side", "side", "rear-side", "rear")
_BORDERS = (10, 70, 110, 170)
"""Narrow at the ends, where perspective makes a near car seem less turned than it is."""


def azimuths(points: Points) -> NDArray[np.float64]:
    """Degrees: 0 from the front, 90 from the left flank, -90 from the right; NaN if unknown."""
    x = np.where(points.visible, points.xy[..., 0], np.nan).astype(float)
    at = dict(zip(VEHICLE_19.points, x.T, strict=True))
    spans = np.array([at[f"{pair}_right"] - at[f"{pair}_left"] for pair in WIDTHS])
    widths = np.array([*WIDTHS.values()]) @ ~np.isnan(spans)
    cosine = np.nansum(spans, axis=0) / np.maximum(widths, 1e-9)
    sine = np.nan_to_num(at["front_wheel"] - at["rear_wheel"]) / _WHEELBASE
    return np.where((sine == 0) & (cosine == 0), np.nan, np.degrees(np.arctan2(sine, cosine)))


def views(points: Points) -> list[View | None]:
    """None where too few points are seen to tell."""
    turned = np.abs(azimuths(points))
    nearest = np.digitize(turned, _BORDERS)
    return [None if np.isnan(t) else _VIEWS[at] for t, at in zip(turned, nearest, strict=True)]
