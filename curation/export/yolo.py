"""Ultralytics' layout for boxes or poses: `data.yaml`, `images/SPLIT/` and `labels/SPLIT/`."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from curation.export import points as keypoints
from curation.export.pictures import FOLDER
from curation.keypoints.readers.yolo import EXTRAS
from manifests.card import Card
from manifests.keypoint_arrays import Points, boxes
from manifests.keypoints import KeypointSchema

KEEPS_BOXES = True
TAKES = ("classes", "keypoints")


def place(rows: pd.DataFrame) -> pd.Series:
    first = rows.groupby(["split", "source", "path"], sort=False)["id"].transform("first")
    return f"{FOLDER}/" + rows["split"] + "/" + first


def write(
    root: Path, rows: pd.DataFrame, classes: pd.DataFrame, card: Card, schema: KeypointSchema | None
) -> list[str]:
    size, box = rows[["width", "height"]].to_numpy(float), boxes(rows).astype(float)
    numbers = [rows[["class_id"]], (box[:, :2] + box[:, 2:] / 2) / size, box[:, 2:] / size]
    settings: dict[str, Any] = {split: f"{FOLDER}/{split}" for split in card.splits}
    settings["names"] = dict(enumerate(classes["label"].tolist()))
    notes = []
    if unboxed := card.rows - card.boxes:
        notes.append(f"{unboxed:,} vehicles have no box. Each is given its whole picture.")
    if "val" not in settings:
        # Ultralytics needs both keys, and picks its checkpoint on val, which test must never do.
        settings["val"] = settings.setdefault("train", None) or settings["test"]
        notes.append(f"There are no val rows, so `val` in data.yaml is {settings['val']}.")
    settings.setdefault("train", None)

    files = rows["file"].tolist()
    if schema:
        points = Points.of(rows["keypoints"], schema)
        shares = keypoints.triples(points) / np.c_[size, np.ones(len(rows))][:, None]
        # Ultralytics drops a whole picture for one point outside it, as a hidden one may be.
        shares[(abs(shares[..., :2] - 0.5) > 0.5).any(axis=2)] = 0
        numbers.append(shares.reshape(len(rows), -1))
        settings |= {
            "kpt_shape": [len(schema.points), 3],
            "flip_idx": list(schema.flip_order),
            "kpt_names": {0: list(schema.points)},
            "kpt_oks_sigmas": list(schema.sigmas),
        }
        extras = _by_file(files, keypoints.json_lines(keypoints.extras(rows, points)))
        entries = (f"{json.dumps(file)}:[{','.join(lines)}]" for file, lines in extras.items())
        (root / EXTRAS).write_text("{" + ",\n".join(entries) + "}\n", "ascii")
        notes += keypoints.unannotated_note(points, "Ultralytics learns that they are not visible.")

    for split in card.splits:
        (root / "labels" / split).mkdir(parents=True)
    for file, lines in _by_file(files, keypoints.as_text(np.hstack(numbers), " ")).items():
        stem = file.removeprefix(FOLDER).rpartition(".")[0]
        Path(f"{root}/labels{stem}.txt").write_bytes("\n".join([*lines, ""]).encode())
    text = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None)
    (root / "data.yaml").write_text(text, "utf-8")
    return notes


def _by_file(files: list[str], lines: list[str]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for file, line in zip(files, lines, strict=True):
        grouped.setdefault(file, []).append(line)
    return grouped
