"""The readers of keypoint datasets. A dataset comes before the format that it may be kept in."""

from typing import Any

from curation.keypoints.readers import (
    apollocar3d,
    carfusion,
    ccpd,
    coco,
    cvat,
    pascal3d,
    veri776,
    yolo,
)

KINDS: dict[str, Any] = {
    "apollocar3d": apollocar3d,
    "carfusion": carfusion,
    "ccpd": ccpd,
    "pascal3d": pascal3d,
    "veri776": veri776,
    "coco": coco,
    "cvat": cvat,
    "yolo": yolo,
}

FORMATS = ("coco", "cvat", "yolo")
"""The kinds that hold anyone's data."""
