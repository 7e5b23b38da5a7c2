"""`predict` for keypoint models: a COCO file, and each picture with its points drawn."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.data.parts import Part, Parts
from benchmarks.keypoints import claims, coco_ap, fitting, sharing
from benchmarks.keypoints.network import Locator
from benchmarks.predicting.inputs import Unreadable
from benchmarks.training.weights import Weights
from manifests import coco
from manifests.errors import MotorpoolError
from manifests.files import replacing, write_text
from manifests.keypoint_arrays import Points, boxes
from manifests.keypoint_drawing import overlay
from manifests.keypoints import KeypointSchema
from manifests.pictures import open_picture
from manifests.progress import bar

COCO_FILE = "predicted-keypoints.json"
DRAWN = ".keypoints.jpg"
_MOST_OF_A_MANIFEST = 100


@dataclass(frozen=True)
class Pose:
    path: Path
    points: dict[str, tuple[float, float, float]]
    """By name, x, y and confidence of each point that the model is sure of."""
    view: str | None
    drawing: Path


@dataclass(frozen=True)
class Located:
    model: str
    coco: Path
    predictions: tuple[Pose, ...]
    unreadable: tuple[Unreadable, ...] = ()


def of_files(saved: Weights, files: Sequence[Path], folder: Path) -> Located:
    """Each picture is taken to be one vehicle's box."""
    network, files = fitting.trained(saved), [f for f in files if not f.name.endswith(DRAWN)]
    if not files:
        raise MotorpoolError("Those are all drawings that `predict` made. Name the pictures.")
    found, sizes, reasons = fitting.locate_files(network, files)
    unreadable = tuple(Unreadable(file, reasons[file]) for file in files if file in reasons)
    if not (read := [at for at, file in enumerate(files) if file not in reasons]):
        raise MotorpoolError(f"No picture could be read. {files[0]}: {reasons[files[0]]}.")
    files, found, sizes, schema = (
        [files[at] for at in read],
        found[read],
        sizes[read],
        network.schema,
    )

    points = claims.claimed(found, schema, saved.classes, schema)
    triples = np.dstack([np.nan_to_num(points.xy.astype(float)).round(2), points.coco_flags])
    sureness = found[..., 2].astype(float).round(4) * np.isin(schema.points, saved.classes)
    document: dict[str, Any] = {
        "info": {"description": f"Model-labelled by {saved.config.describe()}"},
        "categories": [_category(schema)],
        "images": [],
        "annotations": [],
    }
    for at, (width, height) in enumerate(sizes.tolist()):
        name = files[at].resolve().as_posix()
        image = {"id": at + 1, "file_name": name, "width": width, "height": height}
        document["images"].append(image)
        document["annotations"].append(
            {"id": at + 1, "image_id": at + 1, "category_id": 1, "iscrowd": 0}
            | {"bbox": [0, 0, width, height], "area": width * height}
            | {"keypoints": [n for x, y, v in triples[at].tolist() for n in (x, y, int(v))]}
            | {"num_keypoints": int(points.visible[at].sum())}
            | {"keypoint_scores": sureness[at].tolist()}
            | {"score": round(float(coco_ap.scores(sureness[at, None])[0]), 4)}
        )
    write_text(folder / COCO_FILE, json.dumps(document) + "\n")
    poses = _poses(network, saved.classes, files, found, points, [None] * len(files), folder)
    return Located(saved.config.describe(), folder / COCO_FILE, poses, unreadable)


def of_manifest(saved: Weights, part: Part, parts: Parts, folder: Path) -> Located:
    """COCO results for the test rows, with the export's ids. Only the first are drawn."""
    network, rows, theirs = fitting.trained(saved), part.test, part.header.keypoint_schema
    if theirs is None or rows.empty:
        raise MotorpoolError(f"{part.name} has no test rows with keypoints.")
    shared = sharing.between(network.schema, saved.classes, theirs)
    names = shared.schema.points if shared.schema else ()
    given = {theirs.points.index(name): k for k, name in enumerate(names) if name in theirs.points}
    if not given:
        raise MotorpoolError(f"The model knows none of the points of {part.name} by its name.")
    found = fitting.locate(parts.workspace, network, rows)
    answers = np.zeros((len(rows), len(theirs.points), 3))
    answers[:, [*given]] = shared.answers(found)[:, [*given.values()]]
    every, box = parts[part.header.name].rows, boxes(rows)
    images = dict(zip(every["id"], coco.ids(every)[1].tolist(), strict=True))
    scores = coco_ap.scores(answers[..., 2])
    results = [
        {"image_id": images[name], "category_id": 1, "vehicle_id": name}
        | {"keypoints": triples.ravel().tolist(), "score": float(score)}
        for name, triples, score in zip(rows["id"], answers, scores, strict=True)
    ]
    write_text(folder / COCO_FILE, json.dumps(results) + "\n")
    roots, first = parts.workspace.roots(), slice(_MOST_OF_A_MANIFEST)
    files = [roots[source] / path for source, path in rows[["source", "path"]][first].to_numpy()]
    points = claims.claimed(found[first], network.schema, saved.classes, network.schema)
    poses = _poses(network, saved.classes, files, found[first], points, box[first].tolist(), folder)
    return Located(saved.config.describe(), folder / COCO_FILE, poses)


def _poses(
    network: Locator,
    learned: Sequence[str],
    files: Sequence[Path],
    found: np.ndarray,
    points: Points,
    box: Sequence[Sequence[float] | None],
    folder: Path,
) -> tuple[Pose, ...]:
    schema, poses = network.schema, []
    facing = claims.told_views(found, schema, learned)
    tells = not claims.cannot_tell_views(network.config, schema, learned)
    with bar("Drawing", len(files)) as progress:
        for at, file in enumerate(files):
            drawing = folder / f"{at + 1}-{file.stem[:40]}{DRAWN}"
            drawn = overlay(open_picture(file), points.xy[at], points.state[at], schema, box[at])
            with replacing(drawing) as draft:
                drawn.save(draft, "JPEG", quality=90)
            each = zip(schema.points, found[at].tolist(), points.visible[at], strict=True)
            sure = {name: (x, y, confidence) for name, (x, y, confidence), seen in each if seen}
            poses.append(Pose(file, sure, facing[at] if tells else None, drawing))
            progress.update()
    return tuple(poses)


def _category(schema: KeypointSchema) -> dict[str, Any]:
    skeleton = [(a + 1, b + 1) for a, b in schema.skeleton]
    return {"id": 1, "name": "vehicle", "keypoints": schema.points, "skeleton": skeleton}
