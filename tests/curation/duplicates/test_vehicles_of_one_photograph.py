"""Different vehicles of one photograph share a group and are never copies, however it was saved."""

import pytest
from PIL import Image, ImageOps

from tests.curation.duplicates.test_edited_copies import ground

SIZE = (800, 480)
BOXES = [(10, 20, 200, 150), (560, 300, 200, 150), (300, 30, 200, 150), (580, 40, 200, 150)]
BOXES += [(290, 290, 200, 150)]
LEFT, RIGHT = BOXES[:2]


def street(lot, seeds=range(5)):
    picture = ground((240, 144)).resize(SIZE, Image.Resampling.BICUBIC)
    for seed, box in zip(seeds, BOXES, strict=True):
        picture.paste(lot.car(seed).resize(box[2:]), box[:2])
    return picture


SAVES = {
    "as it is": lambda p: p,
    "mirrored": ImageOps.mirror,
    "squashed": lambda p: p.resize((300, 300)),
    "letterboxed": lambda p: ImageOps.pad(p, (700, 700), color="black"),
}


@pytest.mark.parametrize("save", SAVES)
def test_a_crop_is_a_copy_only_if_it_holds_the_box(lot, save):
    lot.add("frame", street(lot), box=LEFT)
    lot.add("with", SAVES[save](street(lot).crop((0, 0, 580, 400))))
    lot.add("without", SAVES[save](street(lot).crop((220, 80, 800, 480))))
    assert lot.dedupe()["evidence"]["without"] == "same photograph"
    assert (lot.sets("copy"), lot.sets("group")) == ({"frame with"}, {"frame with without"})


@pytest.mark.parametrize("quality", [88, 60])
def test_an_unboxed_copy_does_not_pass_a_box_on_to_a_crop_without_it(lot, quality):
    lot.add("frame", street(lot), box=LEFT)
    lot.add("unboxed", street(lot), quality=quality)
    lot.add("without", street(lot).crop((220, 80, 800, 480)))
    lot.dedupe()
    assert (lot.sets("copy"), lot.sets("group")) == ({"frame unboxed"}, {"frame unboxed without"})


@pytest.mark.parametrize("quality", [88, 70])
def test_an_unboxed_copy_does_not_join_two_boxed_vehicles(lot, quality):
    lot.add("left", street(lot), box=LEFT)
    lot.add("right", street(lot), quality=50, box=RIGHT)
    lot.add("unboxed", street(lot), quality=quality)
    found = lot.dedupe()
    assert found["copy"]["left"] != found["copy"]["right"] != found["copy"]["unboxed"]
    assert lot.sets("group") == {"left right unboxed"}


def test_two_vehicles_that_look_the_same_are_told_apart_by_their_places(lot):
    lot.add("left", street(lot, [0, 0, 2, 3, 4]), box=LEFT)
    lot.add("right", street(lot, [0, 0, 2, 3, 4]), quality=50, box=RIGHT)
    lot.dedupe()
    assert (lot.sets("copy"), lot.sets("group")) == (set(), {"left right"})


@pytest.mark.parametrize("count", [5, 20])
def test_saves_that_each_box_another_vehicle_are_one_group(lot, count):
    for n in range(count):
        lot.add(f"{n:02}", street(lot), quality=90 - 2 * n, box=BOXES[n % 5])
    found = lot.dedupe()
    assert found["group"].tolist() == ["00"] * count
    assert found["copy"].tolist() == [f"{n % 5:02}" for n in range(count)]


@pytest.mark.parametrize(
    "pair", [("left", "right"), ("crop", "right"), ("left_later", "right_later"), ("left", "whole")]
)
def test_saying_that_two_vehicles_are_not_the_same_leaves_their_photograph_whole(lot, pair):
    lot.add("left", street(lot), box=LEFT, track="1")
    lot.add("right", street(lot), quality=50, box=RIGHT, track="2")
    lot.add("whole", street(lot), quality=70)
    lot.add("crop", lot.car(0))
    lot.add("left_later", lot.car(7), track="1")
    lot.add("right_later", lot.car(8), track="2")
    lot.ingest()
    lot.edit(pair[0], not_the_same_as=[pair[1]])
    assert lot.dedupe()["group"].tolist() == ["crop"] * 6


def test_not_the_same_parts_a_box_from_an_unboxed_picture_as_copies_only(lot):
    lot.add("boxed", street(lot), box=LEFT)
    lot.add("whole", street(lot), quality=60)
    lot.ingest()
    lot.edit("boxed", not_the_same_as=["whole"])
    lot.dedupe()
    assert (lot.sets("copy"), lot.sets("group")) == (set(), {"boxed whole"})


def test_not_the_same_parts_two_boxes_that_were_taken_for_one_vehicle(lot):
    lot.add("a", street(lot), box=LEFT)
    lot.add("b", street(lot), quality=60, box=LEFT)
    lot.ingest()
    lot.edit("a", not_the_same_as=["b"])
    assert lot.dedupe().empty


def test_unlabelled_vehicles_of_a_picture_pair_off_with_those_of_its_copy(lot):
    for n, (x, y, w, h) in enumerate(BOXES):
        lot.add(f"a{n}", street(lot), path="a.jpg", box=(x, y, w, h), raw_label=None)
        box = (SIZE[0] - x - w, y, w, h)
        lot.add(f"b{n}", ImageOps.mirror(street(lot)), path="b.jpg", box=box, raw_label=None)
    assert set(lot.dedupe()["group"]) == {"a0"}
    assert lot.sets("copy") == {f"a{n} b{n}" for n in range(5)}


def test_vehicles_with_keypoints_and_no_box_are_told_apart(lot):
    def points(x, y, w, h):
        corners = [(x, y), (x + w, y + h), (float("nan"),) * 2]
        return [{"x": x, "y": y, "state": "visible", "origin": "source"} for x, y in corners]

    lot.add("a", street(lot), path="both.jpg", keypoints=points(*LEFT))
    lot.add("b", street(lot), path="both.jpg", keypoints=points(*RIGHT))
    lot.add("c", street(lot), quality=60, keypoints=points(*RIGHT))
    lot.dedupe()
    assert (lot.sets("copy"), lot.sets("group")) == (set(), {"a b c"})


def test_overlapping_crops_of_two_tracks_in_one_video_frame_are_not_copies(lot):
    moment = {"drive": "1", "camera": "front", "frame": 7}
    lot.add("near", lot.car(0), track="1", **moment)
    lot.add("far", lot.car(0).crop((30, 20, 320, 240)), track="2", **moment)
    lot.dedupe()
    assert (lot.sets("copy"), lot.sets("group")) == (set(), {"far near"})
