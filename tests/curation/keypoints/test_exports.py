import ast
import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import motorpool
from curation.review import database
from manifests.errors import MotorpoolError
from manifests.keypoints import VEHICLE_19
from tests.curation.keypoints.making import ingested, named, seen
from tests.making import edit

NAME = "keypoints-19"
FIFTYONE = """
import json, sys
import fiftyone as fo
dataset = fo.Dataset.from_dir(
    dataset_type=fo.types.COCODetectionDataset, label_types="keypoints", label_field="cars",
    data_path=sys.argv[1] + "/images", labels_path=sys.argv[1] + "/annotations/test.json",
    progress=False,
)
print(json.dumps({
    car.vehicle_id: [(x * s.metadata.width, y * s.metadata.height) for x, y in car.points]
    for s in dataset for car in s.cars.keypoints
}))
"""


def export(workspace, format):
    folder = workspace.root.with_name(format)
    motorpool.export(NAME, folder, format, workspace=workspace.root)
    return folder


def vehicles(workspace):
    """Each one's split, box and points, in an order that does not depend on its id."""
    rows, points = motorpool.manifest(NAME, workspace=workspace.root), named(workspace, NAME)
    found = [
        ([split == "test", width, *(box if isinstance(box, list) else [-1])], points[row])
        for row, split, width, box in zip(
            *(rows[column].tolist() for column in ("id", "split", "width", "box")), strict=True
        )
    ]
    return sorted(found, key=lambda car: car[0][1:])


@pytest.mark.parametrize(("format", "pixels"), [("coco", 0), ("yolo", 1e-4), ("cvat", 0.0051)])
def test_export_then_ingest_gives_back_the_points_states_and_origins(posed, format, pixels):
    before, after = vehicles(posed), vehicles(ingested(export(posed, format)))
    kinds = {point[2:] for _, points in before for point in points.values()}
    assert {state for state, _ in kinds} == {"visible", "hidden", "absent", "unannotated"}
    assert {origin for _, origin in kinds} == {"source", "human", "model", None}
    for (facts, points), (facts_again, again) in zip(before, after, strict=True):
        assert facts_again == pytest.approx(facts, abs=0.011)
        for name, point in points.items():
            assert again[name] == pytest.approx(point, abs=pixels)


@pytest.mark.parametrize(("shift", "expected"), [(0, 1), (40, 0)])
def test_pycocotools_scores_the_truth_1_and_points_far_from_it_0(posed, shift, expected):
    folder = export(posed, "coco")
    for file in (folder / "annotations").iterdir():
        truth = COCO(file)
        results = [
            {"image_id": a["image_id"], "category_id": 1, "score": 1}
            | {"keypoints": [value + shift for value in a["keypoints"]]}
            for a in truth.anns.values()
        ]
        scoring = COCOeval(truth, truth.loadRes(results), "keypoints")
        scoring.params.kpt_oks_sigmas = np.array(truth.cats[1]["sigmas"])
        for step in (scoring.evaluate, scoring.accumulate, scoring.summarize):
            step()
        assert scoring.stats[0] == pytest.approx(expected)
        assert all((folder / "images" / i["file_name"]).is_file() for i in truth.imgs.values())


def test_fiftyones_importer_finds_the_same_points(posed, tmp_path):
    pytest.importorskip("pymongo")
    if not database.find_mongod():
        pytest.skip("there is no mongod")
    folder, server = export(posed, "coco"), database.start(tmp_path / "mongo")
    settings = {
        "FIFTYONE_DATABASE_URI": database.address(server.port),
        "FIFTYONE_DO_NOT_TRACK": "1",
    }
    try:
        line = [sys.executable, "-c", FIFTYONE, folder]
        printed = subprocess.check_output(line, env=os.environ | settings, text=True)
    finally:
        server.stop()
    found, ours = json.loads(printed.splitlines()[-1]), named(posed, NAME)
    assert set(found) == set(posed.manifest(NAME).query("split == 'test'")["id"])
    for row, points in found.items():
        expected = np.array([point[:2] for point in ours[row].values()], float)
        np.testing.assert_allclose(points, expected, atol=1e-3)


def test_mmpose_is_told_the_names_swaps_and_sigmas(posed):
    text = (export(posed, "coco") / "mmpose_dataset_info.py").read_text()
    info = ast.literal_eval(text.removeprefix("dataset_info = "))
    swaps = {point["name"]: point["swap"] for point in info["keypoint_info"].values()}
    assert tuple(swaps) == VEHICLE_19.points
    assert (swaps["mirror_left"], swaps["logo"]) == ("mirror_right", "")
    assert len(info["sigmas"]) == len(info["joint_weights"]) == 19


def test_ultralytics_gets_its_settings_and_no_position_outside_a_picture(posed):
    row = next(iter(named(posed, NAME)))
    edit(posed, row, keypoints={"logo": {"x": -30, "y": 5, "state": "hidden"}})
    folder = export(posed, "yolo")
    settings = yaml.safe_load((folder / "data.yaml").read_text())
    assert settings["kpt_shape"] == [19, 3]
    assert settings["flip_idx"][:5] == [0, 1, 3, 2, 5]
    assert settings["val"] != settings["test"]
    lines = np.vstack([np.loadtxt(file, ndmin=2) for file in folder.glob("labels/*/*.txt")])
    assert lines.shape == (24, 5 + 19 * 3)
    positions = lines[:, 5:].reshape(-1, 3)[:, :2]
    assert 0 <= positions.min() <= positions.max() <= 1


def test_csv_has_four_columns_for_each_point(posed):
    table = pd.read_csv(export(posed, "csv") / "vehicles.csv").set_index("id")
    for row, points in named(posed, NAME).items():
        assert [table.loc[row, f"{name}.state"] for name in points] == [
            point[2] for point in points.values()
        ]
        for name, xy in seen(points).items():
            assert table.loc[row, [f"{name}.x", f"{name}.y"]].tolist() == pytest.approx(xy)


def test_a_format_without_points_names_those_that_have_them(posed):
    with pytest.raises(MotorpoolError, match="Choose from: coco, csv, cvat, yolo"):
        export(posed, "imagefolder")
