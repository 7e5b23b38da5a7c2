import json

import pytest

import motorpool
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
from tests.making import write

MIRRORS = ["mirror_left", "mirror_right"]
BOTH = [10, 20, 2, 90, 21, 2]


def only(workspace, manifest="keypoints-19"):
    (points,) = named(workspace, manifest).values()
    return points


def rejects(workspace):
    (source,) = workspace.sources()
    rows = workspace.rejects(source)
    return dict(zip(rows["path"], rows["reason"], strict=True))


@pytest.fixture
def root(tmp_path):
    return tmp_path / "cars"


def test_pascal3d_gives_both_subsets_with_their_splits_flags_and_viewpoints(root):
    anchors = {"upper_left_rearwindow": (31, 21), "left_back_wheel": 3, "upper_left_windshield": 4}
    car = pascal_car(anchors | {"upper_right_windshield": 0}, viewpoint=azimuth(170.0))
    pascal_picture(root, "imagenet", "n02814533_1", [car])
    coarse = {"azimuth": 0, "elevation": 0, "theta": 0, "distance": 0}
    coarse |= {"azimuth_coarse": 270, "elevation_coarse": 10}
    several = [
        pascal_car({}, (1, 1, 50, 50), viewpoint=coarse, occluded=1),
        pascal_car({}, kind="person"),
        pascal_car({}, (61, 1, 120, 50), truncated=1) | {"anchors": []},
    ]
    pascal_picture(root, "pascal", "2008_000028", several, "val")
    workspace = ingested(root)

    own = only(workspace, "pascal3d-official-imagenet")
    assert len(own) == 12
    assert seen(own) == {"upper_left_rearwindow": (30, 20)}
    shared = only(workspace)
    assert seen(shared) == {"rear_window_top_right": (30, 20)}
    states = [shared[f"windshield_{n}"][2] for n in ("top_left", "top_right", "bottom_left")]
    assert (shared["rear_wheel"][2], *states) == ("hidden", "absent", "unannotated", "unannotated")

    rows = motorpool.manifest("pascal3d-official", workspace=workspace.root)
    facts = rows[["box", "split", "view", "viewpoint", "occluded", "truncated"]]
    assert sorted(json.loads(facts.to_json(orient="values"))) == [
        [[0, 0, 50, 50], "test", "side", [270, 10, 0], True, False],
        [[10, 10, 110, 80], "train", "rear", [170, 5, -1], False, False],
        [[60, 0, 60, 50], "test", None, None, False, True],
    ]
    card = motorpool.audit("pascal3d-official", workspace=workspace.root)
    assert [(a.source, a.median) for a in card.keypoints.areas] == [
        ("pascal3d (imagenet)", 8800),
        ("pascal3d (pascal)", 2750),
        ("all sources", 3000),
    ]
    assert [(count.published, count.ours) for count in card.published_counts] == [(7791, 3)]


def test_a_damaged_pascal3d_record_is_named(root):
    pascal_picture(root, "imagenet", "n02814533_1", [pascal_car({})])
    write(root / "Annotations/car_imagenet/n02814533_1.mat", "<html>")
    with pytest.raises(MotorpoolError, match=r"n02814533_1\.mat is not a PASCAL3D\+ record"):
        ingested(root)


def test_veri_reads_a_repeated_line_once_and_rejects_a_contradicted_one(root):
    def line(name, x):
        picture(root / f"image_test/{name}")
        return f"VeRi/image_test/{name} {'-1 -1 ' * 10}{x} 31 {'-1 -1 ' * 9}3\r\n"

    lines = [line("0002_c008_1_0.jpg", 91)] * 2 + [line("0003_c001_1_0.jpg", x) for x in (5, 6)]
    write(root / "keypoint_test.txt", "\n".join(lines))
    workspace = ingested(root)
    assert seen(only(workspace)) == {"mirror_right": (90, 30)}
    facts = workspace.vehicles()[["track", "camera", "view"]]
    assert facts.values.tolist() == [["0002", "c008", "front-side"]]
    assert "listed twice" in rejects(workspace)["image_test/0003_c001_1_0.jpg"]


def test_carfusions_raw_files_give_flags_boxes_and_the_street(root):
    street = root / "train/car_fifth1"
    picture(street / "images_jpg/2_00921.jpg")
    points = ["20,80,2,0,1", "90,70,4,0,3", "10,70,1,0,2", "500,40,7,0,1"]
    write(street / "gt/2_921.txt", "\n".join(points))
    write(street / "bb/2_921.txt", "[ 5.   6.   100.   80.],bus\n")
    workspace = ingested(root)
    own = only(workspace, "carfusion-keypoints")
    assert own["right_front_wheel"][:3] == (10, 70, "hidden")
    assert (own["right_back_headlight"][2], own["exhaust"][2]) == ("absent", "unannotated")
    assert seen(only(workspace)) == {"front_wheel": (20, 80), "rear_wheel": (90, 70)}
    facts = workspace.vehicles()[["box", "body", "drive", "camera"]].values.tolist()
    assert [(list(box), *rest) for box, *rest in facts] == [
        ([5, 6, 100, 80], "bus", "car_fifth1", "2")
    ]


def test_apollocar3d_swaps_sides_and_orders_a_plate_by_the_picture(root):
    stem = "180116_053947113_Camera_5"
    picture(root / f"images/{stem}.jpg")
    points = ["8\t80\t20", "49\t40\t20", "59\t70\t60", "58\t50\t60"]
    write(root / f"keypoints/{stem}/{stem}_0.txt", "\n".join(points))
    write(root / "split/validation-list.txt", f"{stem}.jpg\n")
    workspace = ingested(root)
    assert seen(only(workspace)) == {
        "windshield_top_left": (40, 20),
        "windshield_top_right": (80, 20),
        "plate_top_left": (50, 60),
        "plate_top_right": (70, 60),
    }
    assert workspace.manifest("apollocar3d-official")["split"].tolist() == ["test"]


@pytest.mark.parametrize("joint", "&,_")
def test_ccpd_names_give_the_corners(root, joint):
    name = "01-90_90-10&20_90&50-90&50_11&49_10&20_89&21-0_0_3_4_5_6_7-79-4.jpg"
    picture(root / "ccpd_base" / name.replace("&", joint))
    assert list(seen(only(ingested(root), "plate-corners")).items()) == [
        ("plate_top_left", (10, 20)),
        ("plate_top_right", (89, 21)),
        ("plate_bottom_left", (11, 49)),
        ("plate_bottom_right", (90, 50)),
    ]


def test_coco_points_are_matched_by_name_despite_id_0_and_backslashes(root):
    coco(root, MIRRORS, [("day\\a.jpg", BOTH, {})])
    coco(root, ["Mirror Right", "mirror-left"], [("b.jpg", [90, 21, 2, 10, 20, 2], {})], "val.json")
    expected = {"mirror_left": (10, 20), "mirror_right": (90, 21)}
    assert [seen(car) for car in named(ingested(root), "keypoints-19").values()] == [expected] * 2


@pytest.mark.parametrize(("size", "expected"), [((128, 96), (76, 10)), ((96, 128), (10, 20))])
def test_points_on_a_turned_picture_end_up_on_it_as_displayed(root, size, expected):
    coco(root, MIRRORS, [("a.jpg", BOTH, {})], size=size, turn=6)
    assert seen(only(ingested(root)))["mirror_left"] == expected


def test_unusable_coco_annotations_are_rejects_with_reasons(root):
    odd = [("short.jpg", BOTH[:3], {}), ("crowd.jpg", BOTH, {"iscrowd": 1}), ("gone.jpg", BOTH, {})]
    coco(root, MIRRORS, [("good.jpg", BOTH, {}), ("shrunk.jpg", BOTH, {}), *odd])
    (root / "images/gone.jpg").unlink()
    picture(root / "images/shrunk.jpg", (64, 48))
    found = rejects(ingested(root))
    assert "has 3 numbers" in found.pop("images/short.jpg")
    assert "crowd" in found.pop("images/crowd.jpg")
    assert found == {
        "gone.jpg": "listed, but the file is missing",
        "images/shrunk.jpg": "was annotated at 128x96, but it is 64x48",
    }


def test_two_vehicles_with_no_box_each_get_one_round_their_points(root):
    coco(root, MIRRORS, [("a.jpg", [x, 20, 2, x + 20, 30, 2], {}) for x in (10, 70)])
    assert sorted(ingested(root).vehicles()["box"].tolist()) == [[6, 16, 28, 18], [66, 16, 28, 18]]


def test_a_visible_point_with_no_number_is_unannotated(root):
    coco(root, MIRRORS, [("a.jpg", [float("nan"), *BOTH[1:]], {})])
    assert only(ingested(root))["mirror_left"] == (None, None, "unannotated", None)


def test_a_coco_file_cut_short_is_named(root):
    file = coco(root, MIRRORS, [("a.jpg", BOTH, {})]) / "annotations/train.json"
    write(file, file.read_text()[:-20])
    with pytest.raises(MotorpoolError, match=r"train\.json is not valid JSON"):
        ingested(root)


def test_yolo_points_join_the_19_once_they_are_named(root):
    picture(root / "images/val/a.jpg")
    write(root / "labels/val/a.txt", "0 0.5 0.5 0.5 0.25 0.25 0.5 2 0.75 0.5 1\n")
    write(root / "cars.yaml", "val: /elsewhere/cars/images/val\nkpt_shape: [2, 3]\nnames: [van]\n")
    found = motorpool.ingest(root, workspace=root.with_name("first"))
    assert "keypoints.toml" in found.sources[0].notes[0]
    write(root / "keypoints.toml", 'points = ["mirror_left", "mirror_right"]')
    workspace = ingested(root)
    points = only(workspace)
    assert [points[name][:3] for name in MIRRORS] == [(32, 48, "visible"), (96, 48, "hidden")]
    assert workspace.vehicles()["box"].tolist() == [[32, 36, 64, 24]]


def test_cvat_gives_skeletons_and_grouped_points(root):
    picture(root / "images/a.jpg")
    write(
        root / "annotations.xml",
        """<annotations><version>1.1</version><image id="0" name="a.jpg" width="128" height="96">
        <skeleton label="car">
          <points label="mirror_left" outside="0" occluded="0" points="10.50,20.00"></points>
          <points label="mirror_right" outside="1" occluded="0" points="30.00,20.00"></points>
        </skeleton>
        <points label="mirror_right" occluded="0" points="100,60" group_id="4"></points>
        <box label="car" xtl="60" ytl="40" xbr="120" ybr="90" group_id="4"></box>
        </image></annotations>""",
    )
    workspace = ingested(root)
    cars = sorted(list(seen(car).items()) for car in named(workspace, "keypoints-19").values())
    assert cars == [[("mirror_left", (10.5, 20))], [("mirror_right", (100, 60))]]
    assert [60, 40, 60, 50] in workspace.vehicles()["box"].tolist()


def states(workspace, names):
    cars = named(workspace, "cars-official").values()
    return sorted("".join(car[name][2][0] for name in names) for car in cars)


def test_what_a_file_names_but_never_places_is_unannotated(root):
    names = [*MIRRORS, "logo"]
    triples = [[*BOTH, 0, 0, 0]] * 18 + [[*BOTH[:3], *[0] * 6], [0] * 9]
    coco(root, names, [(f"{n}.jpg", each, {}) for n, each in enumerate(triples)])
    assert states(ingested(root), names) == ["uuu", "vhu", *["vvu"] * 18]


def test_a_half_turn_follows_the_quarter_turns_of_its_download(root):
    coco(root, MIRRORS, [("quarter.jpg", BOTH, {})], turn=6)
    coco(root, MIRRORS, [("half.jpg", BOTH, {})], "val.json", turn=3)
    cars = named(ingested(root), "keypoints-19").values()
    assert {seen(car)["mirror_left"] for car in cars} == {(76, 10), (118, 76)}


def test_placeholders_and_shares_are_not_taken_for_pixels(root):
    triples = [[10, 20, 2, -1, -1, 2], [10, 20, 2, 0, 0, 1], [0.1, 0.2, 2, 0.9, 0.2, 2]]
    workspace = ingested(coco(root, MIRRORS, [(f"{n}.jpg", t, {}) for n, t in enumerate(triples)]))
    found = [car["mirror_right"][:3] for car in named(workspace, "keypoints-19").values()]
    assert found == [(None, None, "hidden")] * 2
    assert "shares" in rejects(workspace)["images/2.jpg"]


def test_a_yolo_class_with_other_points_is_not_given_the_firsts(root):
    picture(root / "images/a.jpg")
    lines = "0 .5 .5 .9 .9 .25 .5 2 .75 .5 2\n1 .5 .7 .2 .1 .4 .7 2 .6 .7 2\n"
    write(root / "labels/a.txt", lines)
    names = f"kpt_names: {{0: {MIRRORS}, 1: [plate_top_left, plate_top_right]}}"
    write(root / "data.yaml", f"kpt_shape: [2, 3]\n{names}\n")
    workspace = ingested(root)
    assert seen(only(workspace)) == {"mirror_left": (32, 48), "mirror_right": (96, 48)}
    assert "other points" in rejects(workspace)["images/a.jpg"]


def cvat(root, *images, meta=""):
    for n in range(len(images)):
        picture(root / f"images/{n}.jpg")
    tags = "".join(f'<image name="{n}.jpg">{shapes}</image>' for n, shapes in enumerate(images))
    write(root / "annotations.xml", f"<annotations>{meta}{tags}</annotations>")
    return ingested(root)


def skeleton(label, points):
    tags = "".join(f'<points label="{name}" points="{at}"/>' for name, at in points.items())
    return f'<skeleton label="{label}">{tags}</skeleton>'


@pytest.mark.parametrize(("left", "right"), [("9", "10"), ("near", "far")])
def test_cvat_points_are_renamed_in_their_labels_order(root, left, right):
    write(root / "keypoints.toml", f"points = {MIRRORS}")
    labels = "".join(f"<label><name>{name}</name></label>" for name in ("car", left, right))
    meta = f"<meta><task><labels>{labels}</labels></task></meta>"
    workspace = cvat(root, skeleton("car", {right: "90,21", left: "10,20"}), meta=meta)
    assert seen(only(workspace)) == {"mirror_left": (10, 20), "mirror_right": (90, 21)}


def test_a_short_row_of_unnamed_cvat_points_is_a_reject(root):
    rows = (f'<points label="car" points="{row}"/>' for row in ("1,2;3,4;5,6", "3,4;5,6"))
    assert "has 2 of 3 unnamed" in rejects(cvat(root, *rows))["images/1.jpg"]


def test_another_cvat_skeletons_points_are_unannotated(root):
    workspace = cvat(
        root, skeleton("car", {"mirror_left": "9,9"}), skeleton("end", {"logo": "5,5"})
    )
    cars = named(workspace, "keypoints-19").values()
    assert {point[2] for car in cars for point in car.values()} == {"visible", "unannotated"}
