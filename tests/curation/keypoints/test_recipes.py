import re
import shutil
from dataclasses import replace

import pytest

import motorpool
from curation.synthetic import drives
from manifests.errors import MotorpoolError
from tests.curation.keypoints.making import (
    azimuth,
    coco,
    ingested,
    named,
    pascal_car,
    pascal_picture,
    picture,
    seen,
)
from tests.making import edit, write

JOB = """
level = "keypoints"
sources = ["pascal3d", "shop"]
draw = { pascal3d = 6, shop = 4 }
folders = { pascal3d = "Images/car_imagenet" }
"""


def rows_of(workspace, name):
    return motorpool.manifest(name, workspace=workspace.root).set_index("id")


@pytest.fixture
def job(tmp_path):
    """Lopsided sources: 12 of 16 ImageNet cars face the camera, and 9 of 12 others are a Focus."""
    for n, degrees in enumerate([0.0] * 12 + [90.0, 90.0, 180.0, 180.0]):
        car = pascal_car({"upper_left_windshield": (31, 21)}, viewpoint=azimuth(degrees))
        pascal_picture(tmp_path / "p3d", "imagenet", f"n0281453{n % 2}_{n}", [car])
    pascal_picture(tmp_path / "p3d", "pascal", "2008_000028", [car], "val")
    for n, name in enumerate(["Ford Focus"] * 9 + ["Kia Rio", "Audi A4", "Audi A6"]):
        picture(tmp_path / f"shop/{name}/{n}.jpg")
    workspace = ingested(tmp_path / "shop", ingested(tmp_path / "p3d"))
    write(workspace.recipes / "job.toml", JOB)
    return workspace


def test_joined_sources_keep_their_splits_and_leave_other_points_unannotated(posed):
    rows, points = rows_of(posed, "keypoints-19"), named(posed, "keypoints-19")
    assert rows["source"].value_counts().to_dict() == {"cars": 20, "plates": 3, "turned": 1}
    cars = rows[rows["source"] == "cars"]
    assert (cars["split"] == "test").tolist() == cars["path"].str.contains("/test/").tolist()
    assert rows[rows["path"] == "images/two.jpg"]["split"].nunique() == 1
    for row, source in rows["source"].items():
        waiting = sum(point[2] == "unannotated" for point in points[row].values())
        assert waiting == (0 if source == "cars" else 15)


def test_points_moved_added_and_removed_are_rebuilt_with_their_origins(posed):
    before = named(posed, "keypoints-19")
    row = next(row for row in before if row.startswith("turned"))
    changes = {"plate_top_left": {"x": 5, "y": 6}, "logo": {"x": 7, "y": 8}}
    edit(posed, row, keypoints=changes | {"plate_top_right": {"state": "hidden"}})
    before[row] |= {
        "plate_top_left": (5, 6, "visible", "human"),
        "logo": (7, 8, "visible", "human"),
        "plate_top_right": (None, None, "hidden", "human"),
    }
    assert named(posed, "keypoints-19") == before
    assert named(posed, "turned-keypoints")[row]["plate_top_left"] == (5, 6, "visible", "human")
    assert named(posed, "turned-official")[row]["plate_top_left"] == (
        76,
        10.25,
        "visible",
        "source",
    )


def test_edits_that_set_no_point_build_too(posed):
    first, second, *_ = rows_of(posed, "keypoints-19").index
    edit(posed, first, make="Kia")
    edit(posed, second, excluded="blurred")
    rows = rows_of(posed, "keypoints-19")
    assert (rows.loc[first, "make"], second in rows.index) == ("Kia", False)


def test_plate_corners_needs_all_four(posed):
    rows = rows_of(posed, "plate-corners")
    whole = [
        row
        for row, points in named(posed, "keypoints-19").items()
        if sum(name.startswith("plate") for name in seen(points)) == 4
    ]
    assert 0 < len(whole) < 20
    assert list(rows.index) == whole


def test_a_photograph_on_both_sides_is_only_tested_on_but_in_the_published_form(tmp_path):
    root, mirrors = tmp_path / "cars", ["mirror_left", "mirror_right"]
    for side in ("train", "test"):
        cars = [(f"{side}{n}.jpg", [10, 20, 2, 90, 21, 2], {}) for n in range(2)]
        coco(root, mirrors, cars, f"annotations/{side}.json")
    shutil.copy(root / "images/test0.jpg", root / "images/train0.jpg")
    workspace = ingested(root)
    rows = rows_of(workspace, "keypoints-19")
    assert sorted(rows["path"].str[7:-4]) == ["test0", "test1", "train1"]
    assert motorpool.audit("keypoints-19", workspace=workspace.root).leaks == 0
    assert motorpool.audit("cars-official", workspace=workspace.root).leaks == 1


def test_a_job_is_spread_over_views_and_classes_and_starts_from_carried_points(job):
    rows, points = rows_of(job, "job"), named(job, "job")
    pascal, shop = (rows[rows["source"] == name] for name in ("pascal3d", "shop"))
    assert pascal["view"].value_counts().to_dict() == {"front": 2, "side": 2, "rear": 2}
    assert pascal["path"].str.extract(r"imagenet/(n\d+)")[0].value_counts().tolist() == [3, 3]
    assert sorted(shop["model"]) == ["A4", "A6", "Focus", "Rio"]
    assert all(seen(points[row]) == {"windshield_top_left": (30, 20)} for row in pascal.index)
    assert {p[2] for row in shop.index for p in points[row].values()} == {"unannotated"}
    assert job.manifest_header("job").job


def test_working_on_a_job_keeps_its_draw_and_feeds_keypoints_19(job):
    before = list(rows_of(job, "job").index)
    edit(job, before[-1], keypoints={"logo": {"x": 5, "y": 6}}, make="Opel")
    assert list(rows_of(job, "job").index) == before
    assert seen(named(job, "keypoints-19")[before[-1]]) == {"logo": (5, 6)}
    edit(job, before[0], excluded="not a car")
    after = set(rows_of(job, "job").index)
    assert (len(after), set(before) - after) == (10, {before[0]})


def test_the_built_in_job_is_the_thesiss_mix_and_says_what_it_lacks(job):
    assert motorpool.audit("annotation-job", workspace=job.root).partial == (
        "It asks for 2,801 vehicles of pascal3d, and there are 16.",
        "It asks for 898 vehicles of compcars, and there are 0.",
        "It asks for 381 vehicles of prevention, and there are 0.",
    )


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ('sources = ["cars", "plates"]\npoints = "own"', "do not all have the same"),
        ('sources = ["cars"]\naproximate = true', "Did you mean 'approximate'"),
        ('sources = ["cars"]\n[filter]\nmax_per_class = 5', "no classes"),
        ('sources = ["cars"]\ndraw = { carz = 5 }', "`draw` names 'carz'"),
        ('sources = ["cars", "plates"]\ndraw = { cars = 5 }', "no number for plates"),
    ],
)
def test_a_wrong_recipe_is_explained(posed, recipe, cause):
    write(posed.recipes / "mine.toml", f'level = "keypoints"\n{recipe}')
    with pytest.raises(MotorpoolError, match=re.escape(cause)):
        motorpool.build("mine", workspace=posed.root)


def test_the_card_counts_each_point_by_state_and_source(posed):
    cars, card = named(posed, "keypoints-19"), motorpool.audit("keypoints-19", workspace=posed.root)
    for count in card.keypoints.points:
        states = [car[count.name][2] for car in cars.values()]
        for state in ("visible", "hidden", "absent", "unannotated"):
            assert getattr(count, state) == states.count(state)
        assert sum(count.sources.values()) == count.visible
    plates = next(areas for areas in card.keypoints.areas if areas.source == "plates")
    assert (plates.smallest, plates.largest) == (50 * 50, 128 * 96)
    assert card.keypoints.origins == {"source": 20 * 19 + 4 * 4 - 2, "human": 1, "model": 1}
    assert (card.keypoints.complete, card.keypoints.edited) == (20, 1)


def test_a_car_that_both_of_preventions_cameras_see_stays_on_one_side(tmp_path):
    ahead = drives.traffic(5, stay=8)[:5]
    behind = [replace(passer, camera="camera2") for passer in ahead]
    drives.write_drive(tmp_path / "drive", ahead + behind, size=(320, 100))
    workspace = ingested(tmp_path / "drive")
    (source,) = workspace.sources()
    recipe = f'level = "keypoints"\nsources = ["{source}"]\ndraw = {{ prevention = 99 }}\n'
    write(workspace.recipes / "job.toml", recipe + "[split]\ntest = 0.5")
    rows = rows_of(workspace, "job")
    assert rows["group"].nunique() >= 8
    assert rows["split"].nunique() == 1
