"""`annotations/SPLIT.json` in COCO's detection format, beside `images/`."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from curation.export.pictures import FOLDER, once_each
from manifests.card import Card

KEEPS_BOXES = True

_ATTRIBUTES = ("make", "model", "year", "view", "group")

place = once_each


def write(root: Path, rows: pd.DataFrame, classes: pd.DataFrame, card: Card) -> list[str]:
    # Ids start at 1, since COCOeval takes 0 for "no match", and are unique across the splits.
    licences = {source.name: number for number, source in enumerate(card.sources, 1)}
    rows = rows.assign(
        number=range(1, len(rows) + 1),
        image=rows["file"].factorize()[0] + 1,
        file_name=rows["file"].str.removeprefix(f"{FOLDER}/"),
        license=rows["source"].map(licences),
    )
    common = {
        "licenses": [
            {"id": licences[source.name], "name": f"{source.title}: {source.terms}", "url": ""}
            for source in card.sources
        ],
        "categories": [
            {"id": number, "name": label, "supercategory": "vehicle"}
            for number, label in enumerate(classes["label"], 1)
        ],
    }
    (root / "annotations").mkdir()
    for split, part in rows.groupby("split"):
        document = {
            "info": {"description": f"{card.name}, {split}", "version": card.digest},
            **common,
            "images": _images(part),
            "annotations": _annotations(part),
        }
        # ASCII only, because pycocotools opens the file in the system's encoding.
        text = json.dumps(document, separators=(",", ":"), allow_nan=False)
        (root / "annotations" / f"{split}.json").write_text(text, "ascii")
    if unboxed := card.rows - card.boxes:
        return [
            f"{unboxed:,} of the {card.rows:,} vehicles have no box. Each is given its whole "
            'picture, and marked "has_box": false.'
        ]
    return []


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Through Arrow, which gives None for every kind of missing value."""
    return pa.Table.from_pandas(frame, preserve_index=False).to_pylist()


def _images(rows: pd.DataFrame) -> list[dict[str, Any]]:
    images = rows[["image", "file_name", "width", "height", "license"]].drop_duplicates("image")
    return _records(images.rename(columns={"image": "id"}))


def _annotations(rows: pd.DataFrame) -> list[dict[str, Any]]:
    columns = ["id", "number", "image", "class_id", "box", "width", "height", *_ATTRIBUTES]
    annotations = []
    for row in _records(rows[columns]):
        box = [round(value, 2) for value in row["box"] or (0, 0, row["width"], row["height"])]
        annotations.append(
            {
                "id": row["number"],
                "image_id": row["image"],
                "category_id": row["class_id"] + 1,
                "bbox": box,
                "area": round(box[2] * box[3], 2),
                "iscrowd": 0,
                "has_box": row["box"] is not None,
                "vehicle_id": row["id"],
                **{name: row[name] for name in _ATTRIBUTES},
            }
        )
    return annotations
