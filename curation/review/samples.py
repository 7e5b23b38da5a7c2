"""Rows as FiftyOne stores them. Inserting these is many times faster than making its `Sample`s."""

import random
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from bson import ObjectId

from curation.review.pending import Task
from manifests import parquet, pictures, schema
from manifests.files import replacing
from manifests.keypoints import KeypointSchema
from manifests.workspace import Workspace

Document = dict[str, Any]
Position = tuple[float, float]

FACTS = ("source", "raw_label", "split", "left_out", "note", "copy", "group", "drive", "track")
"""Shown and filtered by, but not edited."""
_TEXTS = ("id", "path", "digest", "make", "model", "view", "excluded_for", "questioned", "seen")
SHOWN = pa.schema(
    [
        *((name, schema.TEXT) for name in (*_TEXTS, *FACTS)),
        *(schema.MANIFEST.field(name) for name in ("width", "height", "box", "keypoints")),
        ("filmed", pa.bool_()),
    ]
)
_NOT_FOR_BROWSERS = (".tif", ".tiff", ".ppm", ".pgm")


def table(rows: pd.DataFrame, task: Task) -> pa.Table:
    return parquet.to_table(rows if task.keypoint_schema else rows.drop(columns="keypoints"), SHOWN)


def documents(
    workspace: Workspace,
    task: Task,
    rows: pa.Table,
    places: Mapping[str, Mapping[str, int]],
    dataset_id: ObjectId,
    now: datetime,
) -> Iterator[Document]:
    """`places` has, by id, the row's place in each queue that holds it."""
    roots = {name: f"{workspace.source_root(name)}/" for name in rows["source"].unique().tolist()}
    common = {"tags": [], "_media_type": "image", "_dataset_id": dataset_id}
    common |= {"created_at": now, "last_modified_at": now}
    for row in rows.to_pylist():
        path = roots[row["source"]] + row["path"]
        if path.lower().endswith(_NOT_FOR_BROWSERS):
            path = _preview(workspace, path, row["digest"])
        document = {
            **common,
            "filepath": path,
            "_rand": 1 - random.random() / 1000,  # In the range that FiftyOne draws from.
            "metadata": {"_cls": "ImageMetadata", "width": row["width"], "height": row["height"]},
            "vehicle": row["id"],
            "queues": {"_cls": "DynamicEmbeddedDocument", **places.get(row["id"], {})},
            **{name: row[name] for name in FACTS if row[name] is not None},
            **editable(row, task),
        }
        if task.sheets:
            sheet = row["filmed"] and workspace.sheet_file(row["source"], row["path"])
            document["sheet"] = str(sheet or path)
        yield document


def editable(row: Mapping[str, Any], task: Task) -> Document:
    """The fields that a person may change."""
    width, height = row["width"], row["height"]
    document = {"view": classification(row["view"]), "excluded": row["excluded_for"]}
    boxes = []
    if box := row["box"]:
        relative = [box[0] / width, box[1] / height, box[2] / width, box[3] / height]
        boxes = [_label("Detection", label=schema.VEHICLE, attributes={}, bounding_box=relative)]
    document["box"] = {"_cls": "Detections", "detections": boxes}
    if points := task.keypoint_schema:
        dots = [
            dot(name, (point["x"] / width, point["y"] / height), point["state"])
            for name, point in zip(points.points, row["keypoints"], strict=True)
            if point["x"] is not None
        ]
        document["points"] = {"_cls": "Polylines", "polylines": dots}
        document["skeleton"] = skeleton(dots, points)
        states = zip(points.points, row["keypoints"], strict=True)
        document["missing"] = [name for name, point in states if point["state"] == "unannotated"]
    else:
        document["make"] = classification(row["make"])
        document["model"] = classification(row["model"] and f"{row['make']} {row['model']}")
    return document


def classification(label: str | None, **more: Any) -> Document | None:
    return None if label is None else _label("Classification", label=label, **more)


def dot(name: str, position: Position, state: str = "visible") -> Document:
    """A keypoint as a line of one vertex, since the App cannot edit its own `Keypoints`."""
    return _line([[list(position)]], label=name, state=state)


def skeleton(dots: Iterable[Mapping[str, Any]], points: KeypointSchema) -> Document:
    at = {d.get("label"): d["points"][0][-1] for d in dots if d.get("points") and d["points"][0]}
    edges = (edge for line in points.lines for edge in pairwise(line))
    lines = [[at[a], at[b]] for a, b in edges if a in at and b in at]
    return {"_cls": "Polylines", "polylines": [_line(lines)] if lines else []}


def _line(parts: list[list[list[float]]], **more: Any) -> Document:
    return _label("Polyline", attributes={}, points=parts, closed=False, filled=False, **more)


def _label(kind: str, **fields: Any) -> Document:
    return {"_id": ObjectId(), "_cls": kind, "tags": [], **fields}


def _preview(workspace: Workspace, path: str, digest: str) -> str:
    preview = workspace.cache / "previews" / f"{digest}.png"
    if not preview.exists():
        with replacing(preview) as draft:
            pictures.open_picture(Path(path), digest).save(draft, "PNG", compress_level=1)
    return str(preview)
