"""COCO's average precision over OKS thresholds, through pycocotools.

It matches one picture at a time, which is slow. Where a picture has one vehicle and one answer
there is nothing to choose, so those are matched all at once and handed to it for the rest.
"""

import contextlib
import io
from dataclasses import dataclass
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from manifests.keypoint_arrays import Points

_LEAST_COUNTED = 0.2
_ANY_AREA = [0, 1e10]


@dataclass(frozen=True)
class Detections:
    image: np.ndarray
    found: np.ndarray
    """N x K x 3: x, y and confidence, which are NaN for a point that was not answered."""
    score: np.ndarray


def scores(confidence: np.ndarray) -> np.ndarray:
    """As in Simple Baselines: the mean confidence of the points that are not plainly absent."""
    counted = confidence > _LEAST_COUNTED
    return np.where(counted, confidence, 0).sum(axis=1) / counted.sum(axis=1).clip(min=1)


def average_precision(
    image: np.ndarray,
    truth: Points,
    box: np.ndarray,
    answers: Detections,
    sigmas: tuple[float, ...],
) -> float | None:
    """The AP of `answers` on vehicles that are in the pictures numbered `image`."""
    flags, area = truth.coco_flags, box[:, 2:].astype(float).prod(axis=1)
    if not flags.any():
        return None
    kept = np.isin(answers.image, image)
    where, score = answers.image[kept], answers.score[kept].astype(float)
    found = np.nan_to_num(answers.found[kept])
    pictures = image.max() + 1
    simple = (np.bincount(image) == 1) & (np.bincount(where, minlength=pictures) == 1)
    simple[image[~flags.any(axis=1)]] = False

    at, placed = np.flatnonzero(~simple[image]), np.nan_to_num(truth.xy)
    vehicles = _coco(
        image[at],
        keypoints=np.dstack([placed[at], flags[at]]).reshape(len(at), flags.shape[1] * 3),
        num_keypoints=np.count_nonzero(flags[at], axis=1),
        bbox=box[at],
        area=area[at],
    )
    at = np.flatnonzero(~simple[where])
    flat = found[at].reshape(len(at), flags.shape[1] * 3)
    results = _coco(where[at], keypoints=flat, score=score[at], area=np.ones(len(at)))
    with contextlib.redirect_stdout(io.StringIO()):
        for each in (vehicles, results):
            each.createIndex()
        evaluation = COCOeval(vehicles, results, "keypoints")
        params = evaluation.params
        params.kpt_oks_sigmas, params.areaRng = np.array(sigmas), [_ANY_AREA]
        evaluation.evaluate()

        alone = np.flatnonzero(simple[where])
        own = np.zeros(pictures, int)
        own[image] = np.arange(len(image))
        at = own[where[alone]]
        oks = _similarity(found[alone], placed[at], flags[at] > 0, area[at], sigmas)
        matched = [each for each in evaluation.evalImgs if each]
        numbers = [np.full(len(each["dtScores"]), each["image_id"]) for each in matched]
        hits = oks >= params.iouThrs[:, None]
        matched.append(
            {
                "dtScores": score[alone],
                "dtMatches": hits,
                "dtIgnore": np.zeros_like(hits),
                "gtIgnore": np.zeros(len(alone)),
            }
        )
        whole = {key: np.concatenate([each[key] for each in matched], -1) for key in matched[-1]}
        # Equal scores are ranked by picture, as pycocotools would have met them.
        order = np.argsort(np.concatenate([*numbers, where[alone]]), kind="stable")
        evaluation.evalImgs = [
            {k: v if k == "gtIgnore" else v[..., order] for k, v in whole.items()}
        ]
        params.imgIds, params.maxDets = [0], [max(1, len(order))]
        evaluation._paramsEval = params
        evaluation.accumulate()
    return round(float(evaluation.eval["precision"].mean()), 12)


def _similarity(
    found: np.ndarray, xy: np.ndarray, placed: np.ndarray, area: np.ndarray, sigmas: Any
) -> np.ndarray:
    squares = np.square(found[..., :2].astype(float) - xy).sum(axis=2)
    each = np.exp(-squares / (8 * np.square(sigmas) * (area[:, None] + np.spacing(1))))
    return (each * placed).sum(axis=1) / placed.sum(axis=1)


def _coco(image: np.ndarray, **columns: np.ndarray) -> COCO:
    columns |= {"image_id": image, "id": np.arange(1, len(image) + 1)}
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    coco = COCO()
    coco.dataset = {
        "images": [{"id": number} for number in np.unique(image).tolist()],
        "categories": [{"id": 1}],
        "annotations": [dict(zip(columns, r, strict=True), category_id=1, iscrowd=0) for r in rows],
    }
    return coco
