"""`annotations/SPLIT.json` in COCO's format for boxes or keypoints, beside `images/`."""

import json
from pathlib import Path
from pprint import pformat
from typing import Any

import numpy as np
import pandas as pd

from curation.export import points as keypoints
from curation.export.pictures import FOLDER, once_each
from manifests import coco
from manifests.card import Card
from manifests.keypoint_arrays import Points, boxes
from manifests.keypoint_drawing import colours
from manifests.keypoints import KeypointSchema

KEEPS_BOXES = True
TAKES = ("classes", "keypoints")

MMPOSE = "mmpose_dataset_info.py"

place = once_each


def write(
    root: Path, rows: pd.DataFrame, classes: pd.DataFrame, card: Card, schema: KeypointSchema | None
) -> list[str]:
    licences = {source.name: number for number, source in enumerate(card.sources, 1)}
    numbers, images = coco.ids(rows)
    points = Points.of(rows["keypoints"], schema) if schema else None
    annotations = np.array(_annotations(rows, numbers, images, points), object)
    pictures = rows[["width", "height"]].assign(
        id=images,
        file_name=rows["file"].str.removeprefix(f"{FOLDER}/"),
        license=rows["source"].map(licences),
    )
    common = {
        "licenses": [
            {"id": licences[source.name], "name": f"{source.title}: {source.terms}", "url": ""}
            for source in card.sources
        ],
        "categories": [
            {"id": number, "name": label, "supercategory": "vehicle", **_category(schema)}
            for number, label in enumerate(classes["label"], 1)
        ],
    }
    (root / "annotations").mkdir()
    for split in card.splits:
        inside = (rows["split"] == split).to_numpy()
        info = {"description": f"{card.name}, {split}", "version": card.digest}
        # ASCII only, because pycocotools opens the file in the system's encoding.
        with (root / "annotations" / f"{split}.json").open("w", encoding="ascii") as file:
            file.write(json.dumps({"info": info, **common}).removesuffix("}") + ',\n"images":')
            file.write(pictures[inside].drop_duplicates("id").to_json(orient="records"))
            file.writelines((',\n"annotations":[\n', ",\n".join(annotations[inside]), "]}\n"))

    notes = []
    if unboxed := card.rows - card.boxes:
        notes.append(
            f"{unboxed:,} of the {card.rows:,} vehicles have no box. Each is given its whole "
            'picture, and marked "has_box": false.'
        )
    if schema and points:
        (root / MMPOSE).write_text(_for_mmpose(card.name, schema), "utf-8")
        notes += keypoints.unannotated_note(
            points, '"keypoint_states" tells them from hidden ones.'
        )
    return notes


def _annotations(
    rows: pd.DataFrame, numbers: np.ndarray, images: np.ndarray, points: Points | None
) -> list[str]:
    """Each as JSON. Arrow writes the long lists of numbers many times faster than `json` does."""
    box = boxes(rows).astype(float).round(2)
    fields = rows[["make", "model", "year", "view", "group"]].assign(
        id=numbers,
        image_id=images,
        category_id=rows["class_id"] + 1,
        area=box[:, 2:].prod(axis=1).round(2),
        iscrowd=0,
        has_box=rows["box"].notna(),
        vehicle_id=rows["id"],
    )
    lists = {"bbox": keypoints.as_text(box, ",")}
    if points is not None:
        counted = np.count_nonzero(points.coco_flags, axis=1)
        fields = fields.assign(num_keypoints=counted, **keypoints.extras(rows, points))
        lists["keypoints"] = keypoints.as_text(keypoints.triples(points), ",")
    lines = keypoints.json_lines(fields)
    for key, texts in lists.items():
        lines = [f'{line[:-1]},"{key}":[{text}]}}' for line, text in zip(lines, texts, strict=True)]
    return lines


def _category(schema: KeypointSchema | None) -> dict[str, Any]:
    if schema is None:
        return {}
    return {
        "keypoints": schema.points,
        "skeleton": [(a + 1, b + 1) for a, b in schema.skeleton],
        "sigmas": schema.sigmas,
        "flip_pairs": schema.flip_pairs,
    }


def _for_mmpose(name: str, schema: KeypointSchema) -> str:
    names = schema.points
    swaps = [names[j] if i != j else "" for i, j in enumerate(schema.flip_order)]
    info = {
        "dataset_name": name,
        "keypoint_info": {
            i: {"name": names[i], "id": i, "color": list(colour), "type": "", "swap": swaps[i]}
            for i, colour in enumerate(colours(schema))
        },
        "skeleton_info": {
            i: {"link": (names[a], names[b]), "id": i} for i, (a, b) in enumerate(schema.skeleton)
        },
        "joint_weights": [1.0] * len(names),
        "sigmas": list(schema.sigmas),
    }
    return f"dataset_info = {pformat(info, width=120, sort_dicts=False)}\n"
