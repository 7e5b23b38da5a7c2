"""The readers of keypoint datasets. A dataset comes before the format that it may be kept in."""

from typing import Any

KINDS: dict[str, Any] = {}

FORMATS = ("coco", "yolo", "cvat")
"""The kinds that hold anyone's data."""
