"""`vehicles.csv`, with a row for each vehicle, beside `images/`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curation.export.pictures import once_each
from manifests import spreadsheets
from manifests.card import Card
from manifests.keypoint_arrays import ORIGINS, STATES, Points
from manifests.keypoint_card import FLAGS
from manifests.keypoints import KeypointSchema

KEEPS_BOXES = True
TAKES = ("classes", "keypoints")

_BOX = ("box_x", "box_y", "box_width", "box_height")
_COLUMNS = (
    *("file", "label", "class_id", "split", "make", "model", "year", "view", "body"),
    *("width", "height", *_BOX),
    *("id", "group", "track", "drive", "camera", "source", "path", "raw_label"),
)

place = once_each


def write(
    root: Path, rows: pd.DataFrame, classes: pd.DataFrame, card: Card, schema: KeypointSchema | None
) -> list[str]:
    boxes = pa.array(rows["box"])
    sides = {
        name: pc.list_element(boxes, i).to_numpy(zero_copy_only=False)
        for i, name in enumerate(_BOX)
    }
    table = rows.assign(**sides)[list(_COLUMNS)]
    if schema:
        table = pd.concat([table, rows[list(FLAGS)], _points(rows, schema)], axis=1)
    spreadsheets.write(root / "vehicles.csv", table)
    return []


def _points(rows: pd.DataFrame, schema: KeypointSchema) -> pd.DataFrame:
    points = Points.of(rows["keypoints"], schema)
    fields = {
        "x": points.xy[..., 0],
        "y": points.xy[..., 1],
        "state": np.array(STATES)[points.state],
        "origin": np.array([*ORIGINS, ""])[points.origin],
    }
    columns = {
        f"{name}.{field}": values[:, k]
        for k, name in enumerate(schema.points)
        for field, values in fields.items()
    }
    return pd.DataFrame(columns, rows.index)
