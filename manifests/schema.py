"""The columns of every table in a workspace. `docs/workspace.md` says what they mean."""

import hashlib
import unicodedata
from typing import Literal, get_args

import pyarrow as pa

Level = Literal["make", "model", "source", "keypoints"]
Split = Literal["train", "val", "test"]
View = Literal["front", "rear", "side", "front-side", "rear-side"]
SPLITS: tuple[Split, ...] = get_args(Split)
VIEWS: tuple[View, ...] = get_args(View)
LEVEL_NAMES: dict[Level, str] = {"make": "makers", "model": "models"}
"""How each level ends the name of a built-in manifest."""

Box = tuple[float, float, float, float]
"""x, y, width and height in 0-based pixels."""

TEXT = pa.large_string()
BOX = pa.list_(pa.float32())
KEYPOINTS = pa.list_(
    pa.struct([("x", pa.float32()), ("y", pa.float32()), ("state", TEXT), ("origin", TEXT)])
)

_VEHICLE = [
    ("id", TEXT),
    ("source", TEXT),
    ("path", TEXT),
    ("width", pa.int32()),
    ("height", pa.int32()),
    ("digest", TEXT),
    ("box", BOX),
    ("raw_label", TEXT),
    ("year", pa.int16()),
    ("view", TEXT),
    ("body", TEXT),
    ("track", TEXT),
    ("drive", TEXT),
    ("camera", TEXT),
    ("frame", pa.int32()),
    ("frame_box", BOX),
    ("box3d", pa.list_(pa.float32())),
    ("keypoints", KEYPOINTS),
    ("occluded", pa.bool_()),
    ("truncated", pa.bool_()),
    ("difficult", pa.bool_()),
    ("viewpoint", pa.list_(pa.float32())),
]

_EDITED = [
    ("relabelled", pa.bool_()),
    ("label_before", TEXT),
    ("prompt_queue", TEXT),
    ("prompt_run", TEXT),
]

SOURCE = pa.schema(
    [
        *_VEHICLE,
        ("source_class", TEXT),
        ("official", pa.list_(pa.struct([("name", TEXT), ("split", TEXT), ("label", TEXT)]))),
        ("bytes", pa.int64()),
        ("phash", TEXT),
        ("note", TEXT),
    ]
)

REJECTS = pa.schema([("path", TEXT), ("reason", TEXT)])

DUPLICATES = pa.schema(
    [
        ("id", TEXT),
        ("copy", TEXT),
        ("group", TEXT),
        ("twin", TEXT),
        ("evidence", TEXT),
        ("score", pa.float32()),
        ("flag", TEXT),
    ]
)

MANIFEST = pa.schema(
    [
        *_VEHICLE,
        ("make", TEXT),
        ("model", TEXT),
        ("copy", TEXT),
        ("group", TEXT),
        ("shares_picture", pa.bool_()),
        ("view_run", TEXT),
        ("label", TEXT),
        ("split", TEXT),
        *_EDITED,
    ]
)

LEFT_OUT = pa.schema(
    [
        ("id", TEXT),
        ("source", TEXT),
        ("raw_label", TEXT),
        ("label", TEXT),
        ("split", TEXT),
        ("reason", TEXT),
        *_EDITED,
    ]
)

UNKNOWN = "unknown label"
"""The reason for leaving out a row whose label names no known make."""
CONFLICT = "conflicting labels"
"""The reason for leaving out a picture whose copies are in different classes."""
VEHICLE = "vehicle"
"""The one class of a manifest of keypoints."""

ID_DIGITS = 16


def vehicle_id(source: str, path: str, instance: int = 0) -> str:
    """The id of the `instance`-th vehicle in a picture.

    The source's name in front keeps a spreadsheet from reading it as a number, and NFC makes it
    the same on macOS, which decomposes the accents in file names.
    """
    key = unicodedata.normalize("NFC", f"{source}\0{path}\0{instance}")
    return f"{source}-{hashlib.sha256(key.encode()).hexdigest()[:ID_DIGITS]}"
