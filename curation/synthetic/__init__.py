"""Synthetic cars, whose views, boxes and keypoints are known exactly, for the demo and tests.

They are toys that borrow real names. A score on them says nothing about real cars.
"""

from curation.synthetic.downloads import write_downloads
from curation.synthetic.drawing import Drawing, Keypoint, draw
from curation.synthetic.flaws import BLANK, EMPTY, MISLABELLED, TRUNCATED, UNKNOWN_FOLDER
from curation.synthetic.layouts import MARKER, SOURCES, Truth
from curation.synthetic.models import MODELS, Model
from curation.synthetic.scenery import STYLES

__all__ = [
    "BLANK",
    "EMPTY",
    "MARKER",
    "MISLABELLED",
    "MODELS",
    "SOURCES",
    "STYLES",
    "TRUNCATED",
    "UNKNOWN_FOLDER",
    "Drawing",
    "Keypoint",
    "Model",
    "Truth",
    "draw",
    "write_downloads",
]
