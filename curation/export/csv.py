"""`vehicles.csv`, with a row for each vehicle, beside `images/`."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curation.export.pictures import once_each
from manifests import spreadsheets
from manifests.card import Card

KEEPS_BOXES = True

_BOX = ("box_x", "box_y", "box_width", "box_height")
_COLUMNS = (
    *("file", "label", "class_id", "split", "make", "model", "year", "view", "body"),
    *("width", "height", *_BOX),
    *("id", "group", "track", "drive", "camera", "source", "path", "raw_label"),
)

place = once_each


def write(root: Path, rows: pd.DataFrame, classes: pd.DataFrame, card: Card) -> list[str]:
    boxes = pa.array(rows["box"])
    sides = {
        name: pc.list_element(boxes, i).to_numpy(zero_copy_only=False)
        for i, name in enumerate(_BOX)
    }
    spreadsheets.write(root / "vehicles.csv", rows.assign(**sides)[list(_COLUMNS)])
    return []
