import contextlib
import io

import numpy as np
import pandas as pd
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from sklearn.metrics import average_precision_score

from benchmarks.keypoints import coco_ap, figures, sharing
from benchmarks.keypoints.accuracy import Judged, average_precision
from manifests.keypoint_arrays import ABSENT, HIDDEN, UNANNOTATED, VISIBLE, Points
from manifests.keypoints import PLATE_4, SCHEMAS, VEHICLE_19

V, H, A, U = VISIBLE, HIDDEN, ABSENT, UNANNOTATED


def points(xy, state):
    state = np.array(state, np.uint8)
    return Points(np.array(xy, np.float32), state, np.zeros_like(state))


def on_paper(alpha=0.1):
    """Six vehicles of two points, all at (50, 50) in a box whose longer side is 100."""
    state = [[V, V], [H, V], [V, U], [U, A], [V, U], [V, U]]
    off = [[0, 0], [0, 30], [10, 0], [0, 0], [10.5, 0], [3, 0]]
    confidence = [[0.9, 0.4], [0.8, 0.6], [0.7, 1], [1, 0.5], [0.6, 1], [0.5, 1]]
    found = np.dstack([50 + np.array(off), np.full((6, 2), 50), confidence]).astype(np.float32)
    box = np.tile(np.float32([0, 0, 100, 60]), (6, 1))
    return Judged(found, points(np.full((6, 2, 2), 50), state), box, alpha)


def test_pck_counts_visible_points_only_and_the_limit_is_correct():
    assert on_paper().pck() == pytest.approx(4 / 6)
    assert on_paper(0.05).pck() == pytest.approx(3 / 6)
    assert on_paper(0.3).pck() == 1


def test_apk_takes_a_hidden_point_as_a_false_positive_and_skips_an_unannotated_one():
    # By confidence: hit, hidden, hit, miss, hit, of four. Then: miss, absent, hit, of two.
    first, second = (1 + 2 / 3 + 3 / 5) / 4, (1 / 3) / 2
    assert on_paper().precisions == pytest.approx([first, second])
    assert on_paper().apk() == pytest.approx((first + second) / 2)


def test_a_point_without_an_answer_is_missed_and_leaves_no_flattering_error():
    judged = on_paper()
    assert figures.error(judged) == pytest.approx((10 + 10.5 + 3 + 30) / 6)
    judged = on_paper()
    judged.found[0, 0] = np.nan
    assert judged.pck() == pytest.approx(3 / 6)
    assert judged.precisions[0] == pytest.approx((1 / 2 + 2 / 4) / 4)
    assert figures.error(judged) is None


@pytest.mark.parametrize("seed", range(5))
def test_average_precision_is_scikit_learns_even_with_ties(seed):
    random = np.random.default_rng(seed)
    confidence, correct = random.integers(6, size=50) / 5, random.random(50) < 0.6
    expected = average_precision_score(correct, confidence)
    assert average_precision(confidence, correct, correct.sum()) == pytest.approx(expected)


def test_left_for_right_is_told_from_other_misses():
    truth = points([[[10, 0], [90, 0]]] * 3, [[V, V]] * 3)
    found = np.float32([[[90, 0, 1], [10, 0, 1]], [[10, 0, 1], [90, 0, 1]], [[50, 0, 1]] * 2])
    judged = Judged(found, truth, np.tile(np.float32([0, 0, 100, 50]), (3, 1)))
    assert judged.swapped((1, 0)).sum(axis=1).tolist() == [2, 0, 0]


def test_slices_are_the_flagged_vehicles_and_thirds_by_area():
    rows = pd.DataFrame({"occluded": [True, None, False] * 2, "truncated": [None] * 5 + [True]})
    box = np.float32([[0, 0, side, 1] for side in (5, 1, 6, 3, 2, 4)])
    found = {name: sorted(at) for name, at in figures.slices(rows, box).items()}
    assert found == {"occluded": [0, 3, 5], "small": [1, 4], "large": [0, 2]}


def test_a_corners_error_is_a_share_of_its_own_plates_width():
    plate = np.array([[0, 0], [40, 0], [0, 10], [40, 10]])
    truth = points([plate, 2 * plate], [[V] * 4] * 2)
    found = np.dstack([truth.xy + np.array([0, 2]), np.ones((2, 4))])
    judged = Judged(found, truth, np.ones((2, 4), np.float32))
    assert figures.plate_error(judged, PLATE_4) == pytest.approx((2 / 40 + 2 / 80) / 2)


@pytest.mark.parametrize(("seed", "pictures"), [(0, 20), (1, 60), (2, 100), (3, None)])
def test_coco_ap_is_that_of_a_plain_pycocotools_evaluation(seed, pictures):
    random, count = np.random.default_rng(seed), 60
    image = random.integers(1, pictures, count) if pictures else np.arange(1, count + 1)
    state = random.choice([V, V, H, U], (count, 19))
    state[: 3 if pictures else 0] = U
    xy = np.where((state == U)[..., None], np.nan, random.uniform(0, 200, (count, 19, 2)))
    truth, box = points(xy, state), np.tile(np.float32([0, 0, 200, 150]), (count, 1))
    of = np.r_[0:50, 0:8] if pictures else np.arange(count)
    noise = random.normal(size=(len(of), 19, 2)) * random.uniform(1, 12, (len(of), 1, 1))
    found = np.dstack([np.nan_to_num(xy[of]) + noise, np.ones((len(of), 19))])
    answers = coco_ap.Detections(image[of], found, random.integers(4, size=len(of)) / 4)

    flags, vehicles = truth.coco_flags, COCO()
    vehicles.dataset = {
        "info": {},
        "images": [{"id": int(n)} for n in set(image)],
        "categories": [{"id": 1}],
        "annotations": [
            {"id": n + 1, "image_id": int(image[n]), "category_id": 1, "iscrowd": 0}
            | {"bbox": [0, 0, 200, 150], "area": 30000, "num_keypoints": (flags[n] > 0).sum()}
            | {"keypoints": np.c_[np.nan_to_num(truth.xy[n]), flags[n]].ravel().tolist()}
            for n in range(count)
        ],
    }
    results = [
        {"image_id": int(at), "category_id": 1, "keypoints": each.ravel().tolist(), "score": score}
        for at, each, score in zip(answers.image, found, answers.score, strict=True)
    ]
    with contextlib.redirect_stdout(io.StringIO()):
        vehicles.createIndex()
        plain = COCOeval(vehicles, vehicles.loadRes(results), "keypoints")
        plain.params.kpt_oks_sigmas = np.array(VEHICLE_19.sigmas)
        plain.evaluate()
        plain.accumulate()
        plain.summarize()
    assert 0.05 < plain.stats[0] < 0.95
    ours = coco_ap.average_precision(image, truth, box, answers, VEHICLE_19.sigmas)
    assert ours == pytest.approx(plain.stats[0], abs=1e-9)


def test_schemas_meet_by_meaning_and_the_surer_of_two_wheels_answers():
    pascal = SCHEMAS["pascal3d-12"]
    shared = sharing.between(pascal, pascal.points, VEHICLE_19)
    assert len(shared.schema.points) == 6
    found = np.zeros((1, 12, 3))
    found[0, :, 0] = range(12)
    found[0, pascal.points.index("right_front_wheel"), 2] = 1
    answers = shared.answers(found)[0, :, 0].astype(int)
    named = {name: pascal.points[k] for name, k in zip(shared.schema.points, answers, strict=True)}
    assert named["front_wheel"] == "right_front_wheel"
    assert named["rear_window_top_left"] == "upper_right_rearwindow"
    assert sharing.between(pascal, pascal.points, PLATE_4).schema is None
