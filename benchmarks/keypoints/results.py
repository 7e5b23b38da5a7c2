"""Reading anyone's COCO keypoint results, and giving each to a vehicle of the manifest."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.keypoints import coco_ap
from benchmarks.keypoints.coco_ap import Detections
from manifests import coco
from manifests.errors import MotorpoolError
from manifests.keypoint_arrays import Points, boxes
from manifests.keypoints import KeypointSchema

MAX_BYTES = 10**9
_MOST_IN_A_PICTURE = 1000
_EXPORT = "Give results for the ids of `motorpool export --format coco` on today's manifest."


def read(path: Path, rows: pd.DataFrame, schema: KeypointSchema) -> tuple[Detections, np.ndarray]:
    """The results for a whole manifest's `rows`, and the row that each names, or -1."""
    loaded = _loaded(path)
    whole = loaded if isinstance(loaded, dict) else {}
    results = whole.get("annotations") if whole else loaded
    if not isinstance(results, list) or not results:
        raise MotorpoolError(
            f"{path} holds no results: a list of objects with `image_id` and `keypoints`."
        )
    images, count = coco.ids(rows)[1], len(schema.points)
    last = int(images.max())
    for number, result in enumerate(results, 1):
        if cause := _fault(result, count, last):
            raise MotorpoolError(f"{path}: result {number} {cause}")
    try:
        found = np.array([r["keypoints"] for r in results], np.float32).reshape(-1, count, 3)
        score = np.array([r.get("score") for r in results], float).reshape(len(found))
        found = found[:, _order(path, whole, schema)]
        _check_pictures(path, whole, rows.assign(image=images))
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
        raise MotorpoolError(f"{path} is not in COCO's keypoint format: {error}") from error
    found[~np.isfinite(found).all(axis=2) | (found == 0).all(axis=2)] = np.nan
    image = np.array([result["image_id"] for result in results], int)
    if np.bincount(image).max() > _MOST_IN_A_PICTURE:
        raise MotorpoolError(f"{path} has over {_MOST_IN_A_PICTURE:,} results for one picture.")
    score = np.where(np.isfinite(score), score, coco_ap.scores(found[..., 2]))
    return Detections(image, found, score), _named(path, results, image, rows, images)


def assigned(
    answers: Detections, named: np.ndarray, rows: pd.DataFrame, schema: KeypointSchema
) -> np.ndarray:
    """For each of a manifest's rows, the result that answers for it, or -1.

    By falling score, each result takes the free vehicle that it names, or else the most alike of
    those that it touches. So giving many answers for one vehicle gains nothing.
    """
    results = pd.DataFrame({"image": answers.image}).reset_index(names="result")
    pairs = results.merge(pd.DataFrame({"image": coco.ids(rows)[1]}).reset_index(names="row"))
    result, row = pairs["result"].to_numpy(), pairs["row"].to_numpy()
    possible, unlike = (named[result] < 0) | (named[result] == row), np.zeros(len(row))
    crowded = pairs["image"].duplicated(keep=False).to_numpy()
    if len(at := np.flatnonzero(crowded & (named[result] < 0))):
        xy, box = answers.found[result[at], :, :2], boxes(rows)[row[at], None]
        inside = np.abs((xy - box[..., :2]) / box[..., 2:] - 0.5) <= 0.6
        possible[at] = inside.all(axis=2).any(axis=1)
        truth = Points.of(rows["keypoints"], schema)[row[at]]
        off = np.linalg.norm(xy - truth.xy, axis=2) / box[..., 2:].max(axis=2)
        near = np.nan_to_num(1 / (1 + 10 * off)) * truth.visible
        unlike[at] = -near.sum(axis=1) / truth.visible.sum(axis=1).clip(min=1)
    order = np.lexsort((unlike, result, -answers.score[result]))
    order = order[possible[order]]
    given, used = [-1] * len(rows), set()
    for one, vehicle in zip(result[order].tolist(), row[order].tolist(), strict=True):
        if given[vehicle] < 0 and one not in used:
            given[vehicle] = one
            used.add(one)
    return np.array(given)


def _loaded(path: Path) -> Any:
    if not path.is_file():
        raise MotorpoolError(f"{path} is not a file.")
    if path.stat().st_size > MAX_BYTES:
        raise MotorpoolError(f"{path} is over the limit of {MAX_BYTES // 10**6:,} MB.")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise MotorpoolError(
            f"{path} is not JSON ({error}). Keypoints are scored from COCO results."
        ) from error


def _fault(result: Any, count: int, last: int) -> str | None:
    if not isinstance(result, dict) or not isinstance(result.get("keypoints"), list):
        return "has no list of `keypoints`."
    points, image = result["keypoints"], result.get("image_id")
    length = len(points) * (3 if points and isinstance(points[0], list) else 1)
    if length != 3 * count:
        return f"has {length} numbers, and the manifest's {count} points need {3 * count}."
    if type(image) not in (int, float) or not 1 <= image <= last or image % 1:  # type: ignore[operator]
        return f"has the image_id {image!r:.40}, which is not from 1 to {last}.\n{_EXPORT}"
    return None


def _order(path: Path, whole: dict[str, Any], schema: KeypointSchema) -> list[int]:
    """A file that names its points may have them in any order."""
    names = (whole.get("categories") or [{}])[0].get("keypoints") or schema.points
    if missing := [name for name in schema.points if name not in names]:
        raise MotorpoolError(f"{path} has no point {missing[0]!r}, which the manifest has.")
    return [names.index(name) for name in schema.points]


def _check_pictures(path: Path, whole: dict[str, Any], rows: pd.DataFrame) -> None:
    """A file that lists its pictures shows whether its ids are the export's."""
    if not whole.get("images"):
        return
    facts = rows[["image", "path", "width", "height"]].to_numpy().tolist()
    known = {number: (Path(own).name, size) for number, own, *size in facts}
    for image in whole["images"]:
        (name, size), file = known.get(image["id"], ("", [])), Path(image.get("file_name", ""))
        resized = "width" in image and size != [image["width"], image["height"]]
        if resized or (file.is_absolute() and not file.name.endswith(name)):
            raise MotorpoolError(f"{path}: image {image['id']} is another picture.\n{_EXPORT}")


def _named(
    path: Path, results: list[Any], image: np.ndarray, rows: pd.DataFrame, images: np.ndarray
) -> np.ndarray:
    numbers = coco.ids(rows)[0]
    for key, known in (("vehicle_id", rows["id"]), ("annotation_id", numbers)):
        if all(key in result for result in results):
            at = pd.Index(known).astype("str").get_indexer([str(r[key]) for r in results])
            if (wrong := (at < 0) | (images[at] != image)).any():
                raise MotorpoolError(
                    f"{path}: result {wrong.argmax() + 1} has a {key} that is not in its picture."
                    f"\n{_EXPORT}"
                )
            return at
    # A bare `id` is not used: many tools number their results in it.
    return np.full(len(results), -1)
