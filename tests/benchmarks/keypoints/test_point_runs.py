import json
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pycocotools.coco import COCO

import motorpool
from benchmarks.data.parts import Parts
from benchmarks.keypoints.coco_ap import Detections
from benchmarks.keypoints.results import assigned
from benchmarks.training import train
from benchmarks.training.config import Config
from manifests import proposals
from manifests.errors import MotorpoolError
from manifests.keypoint_arrays import MODEL, VISIBLE, Points
from manifests.keypoints import VEHICLE_19
from motorpool.cli import main
from tests.making import TINY, edit, write


@pytest.fixture
def truth(posed, tmp_path):
    """The exported test annotations."""
    motorpool.export("keypoints-19", tmp_path / "out", format="coco", workspace=posed.root)
    return json.loads((tmp_path / "out/annotations/test.json").read_text())


@pytest.fixture
def results(truth):
    keys = ("image_id", "category_id", "keypoints")
    return [{key: each[key] for key in keys} | {"score": 0.5} for each in truth["annotations"]]


@pytest.fixture
def score(posed, tmp_path):
    def scored(content, **options):
        path = write(tmp_path / "results.json", json.dumps(content))
        return motorpool.evaluate("keypoints-19", predictions=path, workspace=posed.root, **options)

    return scored


def shifted(result, by):
    points = np.reshape(result["keypoints"], (-1, 3)).astype(float)
    points[points[:, 2] > 0, 0] += by
    return result | {"keypoints": points.ravel().tolist()}


def test_the_truth_scores_one_against_itself_in_any_order_of_points(truth, results, score):
    for each in truth["annotations"]:
        each["keypoints"] = np.reshape(each["keypoints"], (-1, 3))[::-1].ravel().tolist()
    truth["categories"][0]["keypoints"].reverse()
    for cell in (score(results[::-1]), score(truth)):
        assert (cell.pck, cell.apk, cell.coco_ap, cell.scored) == (1, 1, 1, 9)
        assert cell.error < 0.01


def test_the_command_gives_pck_as_a_fraction_at_any_alpha(posed, truth, results, tmp_path):
    sides = [max(each["bbox"][2:]) for each in truth["annotations"]]
    off = [shifted(r, 0.15 * side) for r, side in zip(results[:4], sides, strict=False)]
    path = write(tmp_path / "r.json", json.dumps(off + results[4:]))
    counts = [each["num_keypoints"] for each in truth["annotations"]]
    words = ["-w", posed.root, "evaluate", "keypoints-19", "--predictions", path, "--json"]
    for more, pck in [([], sum(counts[4:]) / sum(counts)), (["--alpha", "0.2"], 1)]:
        printed = CliRunner().invoke(main, [*map(str, words), *more]).stdout
        assert json.loads(printed)["pck"] == pytest.approx(pck)


def test_leaving_out_vehicles_or_answering_twice_gains_nothing(truth, results, score):
    counts = [each["num_keypoints"] for each in truth["annotations"]]
    fewer = score(results[1:])
    assert fewer.pck == pytest.approx(1 - counts[0] / sum(counts))
    assert any("1 test vehicles have no result" in note for note in fewer.notes)
    surer_and_wrong = shifted(results[0], 30) | {"score": 0.9}
    assert score([*results, surer_and_wrong]).pck < 1
    assert score([*results, surer_and_wrong | {"score": 0.1}]).pck == 1


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"image_id": 999}, "result 1 has the image_id 999"),
        ({"image_id": "a.jpg"}, "result 1 has the image_id 'a.jpg'"),
        ({"keypoints": [0] * 51}, "51 numbers, and the manifest's 19 points need 57"),
        ({"keypoints": ["x"] * 57}, "not in COCO's keypoint format"),
        ({"keypoints": None}, "no list of `keypoints`"),
        ({"vehicle_id": "other"}, "vehicle_id that is not in its picture"),
    ],
)
def test_bad_results_are_refused_with_the_file_and_the_cause(results, score, change, said):
    with pytest.raises(MotorpoolError, match=f"results.json.*{said}"):
        score([results[0] | change])


def test_a_file_with_ids_of_its_own_is_refused(truth, score):
    truth["images"][0]["file_name"] = "/elsewhere/another.jpg"
    with pytest.raises(MotorpoolError, match="is another picture"):
        score(truth)


def test_vehicles_that_share_a_picture_each_get_their_own_result():
    truth = Points.blank(2, 19)
    truth.xy[:, :2], truth.state[:, :2] = [[[20, 50], [70, 50]], [[40, 50], [90, 50]]], VISIBLE
    rows = pd.DataFrame({"box": [[0, 0, 80, 60], [30, 0, 80, 60]], "keypoints": truth.column()})
    rows = rows.assign(source="s", path="p", width=500, height=500)
    stranger = truth.xy[0] + 300
    found = np.dstack([np.stack([truth.xy[1], stranger, truth.xy[0]]), np.ones((3, 19))])
    answers = Detections(np.ones(3, int), found, np.array([0.5, 0.9, 0.4]))
    assert assigned(answers, np.full(3, -1), rows, VEHICLE_19).tolist() == [2, 0]


def test_a_runs_coco_results_score_as_the_run_does(posed, run, tmp_path):
    own = motorpool.evaluate("keypoints-19", workspace=posed.root)
    file = motorpool.predict(run, manifest="keypoints-19", to=tmp_path, workspace=posed.root).coco
    theirs = motorpool.evaluate("keypoints-19", predictions=file, workspace=posed.root)
    assert own.error > 1
    assert theirs.figures() == pytest.approx(own.figures())


def test_a_run_is_redone_for_a_training_point_and_not_for_a_test_point(posed, run, small):
    ids = posed.manifest("keypoints-19").groupby("split")["id"].first()
    moved = {"logo": {"x": 5, "y": 5, "state": "visible", "origin": "human"}}
    edit(posed, ids["test"], keypoints=moved)
    assert motorpool.train("keypoints-19", workspace=posed.root, **small).run == run
    edit(posed, ids["train"], keypoints=moved)
    with pytest.raises(MotorpoolError, match="stale"):
        motorpool.evaluate("keypoints-19", run, workspace=posed.root)


def test_cross_testing_scores_the_shared_points_and_leaves_out_what_was_trained_on(posed, run):
    plates = motorpool.evaluate("plate-corners", run, workspace=posed.root)
    assert set(plates.per_keypoint) == {name for name in VEHICLE_19.points if "plate" in name}
    write(posed.recipes / "all.toml", 'level = "keypoints"\ntest_only = ["drawn"]\n')
    cell = motorpool.evaluate("all", run, workspace=posed.root)
    assert (cell.test_rows, cell.leaked, cell.scored) == (30, 21, 9)


def test_a_classifier_refuses_keypoints(posed):
    with pytest.raises(MotorpoolError, match="holds keypoints"):
        train.train(posed, Config(method="probe", **TINY), Parts(posed)["keypoints-19"])


def test_the_report_draws_answers_and_heat_maps_beside_the_published_figures(posed, small):
    del small["recipe"]
    options = {"on": ["keypoints-19"], "only": ["No augmentation"], "workspace": posed.root}
    motorpool.matrix("thesis-5.1", **options, **small)
    page = motorpool.report(workspace=posed.root).path.read_text()
    for said in ("64.09", "Where it missed most", "Left for right", "Smallest third"):
        assert said in page
    assert re.search(r'src="data:image/jpeg[^"]+" alt="Each point\'s heat map', page)
    assert set(pd.read_csv(posed.reports / "per_keypoint.csv")["point"]) <= set(VEHICLE_19.points)


def test_predict_writes_coco_and_overlays_and_names_what_it_cannot_read(posed, run, sure, tmp_path):
    pictures, bad = posed.source_root("dealer") / "Audi A4", write(tmp_path / "bad.jpg", "<html>")
    result = motorpool.predict(run, bad, pictures, to=tmp_path / "out", workspace=posed.root)
    assert [file.path for file in result.unreadable] == [bad]
    written = COCO(result.coco)
    assert len(written.anns) == len(list((tmp_path / "out").glob("*.jpg"))) == 8
    for number, pose in enumerate(result.predictions, 1):
        assert written.imgs[number]["file_name"] == pose.path.as_posix()
        wheel = written.anns[number]["keypoints"][:2]
        assert wheel == pytest.approx(pose.points["front_wheel"][:2], abs=0.01)


def test_proposals_are_for_missing_points_only_and_never_reach_the_manifest(posed, run, sure):
    write(
        posed.recipes / "job.toml", 'level = "keypoints"\nsources = ["dealer"]\ndraw.dealer = 4\n'
    )
    motorpool.build("job", workspace=posed.root)
    first = posed.manifest("job")["id"][0]
    edit(posed, first, keypoints={"logo": {"state": "hidden", "origin": "human"}})
    result = motorpool.predict(run, propose="job", workspace=posed.root)
    motorpool.build("job", workspace=posed.root)
    rows = posed.manifest("job")
    said = proposals.points(posed, "job", VEHICLE_19, rows)
    points = Points.of(said["proposal"], VEHICLE_19)
    assert (result.vehicles, result.points) == (4, 4 * 19 - 1)
    assert not points.visible[said.index.get_loc(first), -1]
    assert (points.origin[points.visible] == MODEL).all()
    assert not Points.of(rows["keypoints"], VEHICLE_19).visible.any()


def test_filled_views_are_marked_as_the_runs_and_can_be_taken_back(posed, run, sure):
    result = motorpool.predict(run, fill_views=True, workspace=posed.root)
    motorpool.build(workspace=posed.root)
    rows = posed.manifest("dealer-makers")
    assert rows["view"].notna().any()
    assert (rows["view_run"].eq(run) == rows["view"].notna()).all()
    result.file.unlink()
    motorpool.build(workspace=posed.root)
    assert posed.manifest("dealer-makers")["view"].isna().all()


def test_a_model_that_cannot_tell_hidden_points_gives_no_views(posed, small):
    run = motorpool.train("keypoints-19", workspace=posed.root, **small, negatives=False).run
    with pytest.raises(MotorpoolError, match="never taught which points are hidden"):
        motorpool.predict(run, fill_views=True, workspace=posed.root)
