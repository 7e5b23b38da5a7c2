"""The real samples. Where a dataset's pictures are missing, blotches stand in for them."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import motorpool
from curation.keypoints.readers import veri776
from curation.sources.listing import Folder
from curation.sources.records import Vehicle
from manifests import parquet, schema
from manifests.keypoint_arrays import Points
from manifests.keypoint_audit import SWAPPED, suspects
from manifests.keypoints import SCHEMAS, VEHICLE_19
from tests.curation.keypoints.making import (
    PASCAL,
    azimuth,
    ingested,
    named,
    pascal_car,
    pascal_picture,
    picture,
    seen,
)

VERI = SCHEMAS["veri-20"]


@pytest.fixture(scope="module")
def samples(shared):
    return shared / "data/keypoints"


@pytest.fixture(scope="module")
def real(samples, tmp_path_factory):
    root = tmp_path_factory.mktemp("real")
    motorpool.ingest(samples / "car_parts", samples / "CCPD2020", workspace=root)
    return root


@pytest.fixture(scope="module")
def veri(samples):
    """Its rows, each with a picture that just holds its points, and its own orientation."""
    lines = [line.split() for line in (samples / "veri776/keypoint_test.txt").open()]
    orientations = {words[0].removeprefix("VeRi/"): int(words[-1]) for words in lines}
    names = [path.rpartition("/")[2] for path in orientations]
    pictures = Folder(samples / "veri776/image_test", files=names)
    root = Folder(
        samples / "veri776", files=["keypoint_test.txt"], folders={"image_test": pictures}
    )
    cars = [record for record in veri776.read(root) if isinstance(record, Vehicle)]
    rows = pd.DataFrame(
        [(c.path, c.view, c.keypoints) for c in cars], columns=["id", "view", "keypoints"]
    )
    rows = parquet.to_frame(parquet.to_table(rows, schema.SOURCE))
    extent = np.nan_to_num(Points.of(rows["keypoints"], VERI).xy).max(axis=1) + 1
    return rows.assign(width=extent[:, 0], height=extent[:, 1], turn=rows["id"].map(orientations))


def swap_trial(rows, names):
    """With 5% swapped at random, the shares of those and of the rest that the audit flags."""
    points = Points.of(rows["keypoints"], names)
    swapped = np.random.default_rng(0).permutation(len(rows)) < 0.05 * len(rows)
    points[swapped] = points[swapped][:, list(names.flip_order)]
    flagged = rows["id"].isin(suspects(rows.assign(keypoints=points.column()), names)["id"])
    return flagged[swapped].mean(), flagged[~swapped].mean()


def test_car_parts_and_ccpd_are_read_whole(real):
    cars = motorpool.audit("car_parts-official", workspace=real)
    assert cars.splits == {"train": 378, "test": 98}
    assert len(cars.keypoints.points) == 12
    plates = motorpool.audit("ccpd-official", workspace=real)
    assert [point.visible for point in plates.keypoints.points] == [200] * 4
    assert plates.keypoints.suspects == ()


def test_the_audit_finds_swaps_planted_in_car_parts(real):
    rows = motorpool.manifest("keypoints-19", workspace=real).query("source == 'car_parts'")
    caught, false = swap_trial(rows, VEHICLE_19)
    assert caught >= 0.9
    assert false < 0.05


@pytest.mark.parametrize("names", [VERI, VEHICLE_19], ids=["own", "19"])
def test_the_audit_finds_swaps_planted_in_veri(veri, names):
    points = Points.of(veri["keypoints"], VERI).converted(VERI, names)
    caught, false = swap_trial(veri.assign(keypoints=points.column()), names)
    assert caught >= 0.9
    assert false < 0.05


def test_veris_points_land_on_our_sides(veri):
    assert len(veri) == 11_579
    points = Points.of(veri["keypoints"], VERI).converted(VERI, VEHICLE_19, approximate=True)
    x = dict(zip(VEHICLE_19.points, points.xy[..., 0].T, strict=True))

    def share_in_order(first, second, *turns):
        apart = (x[second] - x[first])[veri["turn"].isin(turns)]
        return np.mean(apart[~np.isnan(apart)] > 0)

    for part in ("fog_light", "mirror", "windshield_top"):
        assert share_in_order(f"{part}_left", f"{part}_right", 0) > 0.95
    assert share_in_order("rear_window_top_right", "rear_window_top_left", 1) > 0.95
    # Turns 2 to 4 show the driver's left, which is our right: the car points to the left.
    assert share_in_order("front_wheel", "rear_wheel", 2, 3, 4) > 0.95
    assert share_in_order("rear_wheel", "front_wheel", 5, 6, 7) > 0.95


def test_carfusions_points_land_on_our_sides(samples, tmp_path):
    root = shutil.copytree(samples / "carfusion/annotations", tmp_path / "cf/annotations").parent
    for image in json.loads(next(root.glob("*/*.json")).read_text())["images"]:
        picture(root / image["file_name"].replace("\\", "/"), (1920, 1080))
    workspace = ingested(root)
    rows = motorpool.manifest("carfusion-keypoints", workspace=workspace.root)
    names = SCHEMAS["carfusion-14"]
    points = Points.of(rows["keypoints"], names)
    assert len(rows) == 11
    # One car points right, one left, and both have all four wheels marked visible.
    wheels = {tuple(car[:2].ravel()) for car in points.converted(names, VEHICLE_19).xy}
    assert {(468, 1063, 221, 1070), (1282, 996, 1338, 991)} <= wheels
    # One faces the camera, so our left is on the left.
    panes = points.converted(names, VEHICLE_19, approximate=True).xy[:, 2:4]
    assert [[1129, 262], [1202, 257]] in panes.tolist()

    def swapped(points):
        found = suspects(rows.assign(keypoints=points.column()), names)
        return (found["check"] == SWAPPED).sum()

    assert swapped(points) == 0
    assert swapped(points[:, list(names.flip_order)]) >= 7  # Eight have all four wheels.


def test_the_real_pascal3d_car_shows_only_our_left_flank(samples, tmp_path):
    with np.load(samples / "pascal3d/derived/n02958343_2202_crop.npz") as file:
        places, statuses = file["cropped_kp_list"][:, ::-1] + 1, file["visible"].tolist()
        viewpoint = azimuth(np.degrees(file["azimuth"]))
    anchors = {
        name: xy if status == 1 else status
        for name, xy, status in zip(PASCAL.points, places, statuses, strict=True)
    }
    car = pascal_car(anchors, (75, 36, 598, 222), viewpoint=viewpoint)
    pascal_picture(tmp_path / "p3d", "imagenet", "n02958343_2202", [car], size=(672, 256))
    workspace = ingested(tmp_path / "p3d")
    (points,) = named(workspace, "keypoints-19").values()
    assert {name: round(x) for name, (x, _) in seen(points).items()} == {
        "front_wheel": 486,
        "rear_wheel": 150,
        "windshield_top_left": 367,
        "rear_window_top_left": 128,
    }
    card = motorpool.audit("pascal3d-keypoints", workspace=workspace.root)
    assert (card.views, card.keypoints.suspects) == ({"side": 1}, ())
