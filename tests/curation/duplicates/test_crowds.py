"""Many altered copies of one photograph stay together, and many views of one backdrop do not."""

import random

import pytest
from PIL import Image, ImageDraw, ImageOps

from curation.duplicates.matching import LARGEST_CROWD
from tests.curation.duplicates.test_edited_copies import before_a_camera, ground, watermarked
from tests.speed.mosaics import pictures_in


def covered(picture, left, top, width, height, colour="gold"):
    picture = picture.copy()
    ImageDraw.Draw(picture).rectangle((left, top, left + width, top + height), colour)
    return picture


def add_watermarked(lot, picture, count):
    rng = random.Random(count)
    for n in range(count):
        at = (rng.uniform(5, 120), rng.uniform(5, 205))
        lot.add(f"marked{n}", watermarked(picture, f"DEALER {rng.randrange(10**6)}", at))


@pytest.mark.parametrize("count", [4, 14, 50])
def test_a_photograph_under_many_watermarks_and_a_hidden_plate_is_one_group(lot, count):
    lot.add("a", lot.car(0))
    lot.add("again", lot.car(0), quality=55)
    lot.add("plate", covered(lot.car(0), 120, 140, 60, 30))
    add_watermarked(lot, lot.car(0), count)
    found = lot.dedupe()
    assert found["group"].tolist() == ["a"] * (count + 3)
    assert (found["copy"]["again"], found["copy"]["plate"]) == ("a", "plate")


def test_watermarked_copies_are_one_group_without_their_original(lot):
    add_watermarked(lot, lot.car(0), 14)
    assert lot.dedupe()["group"].tolist() == ["marked0"] * 14


def test_a_photograph_with_many_plate_covers_or_tints_is_one_group(lot):
    lot.add("a", lot.car(0))
    for n, colour in enumerate(["red", "gold", "orange", "teal", "blue", "green"]):
        lot.add(f"plate{n}", covered(lot.car(0), 90 + 14 * n, 140, 60, 30, colour))
        lot.add(f"tint{n}", ImageOps.colorize(lot.car(0).convert("L"), "black", "white", colour))
    assert lot.dedupe()["group"].tolist() == ["a"] * 13


def test_a_large_sticker_leaves_a_lone_pair_in_one_group(lot):
    rng = random.Random(0)
    for seed in range(20):
        lot.add(f"{seed}", lot.car(seed))
        lot.add(
            f"{seed}s", covered(lot.car(seed), rng.randint(10, 220), rng.randint(10, 170), 90, 60)
        )
    lot.dedupe()
    assert lot.sets("group") == {f"{seed} {seed}s" for seed in range(20)}


def test_a_white_or_black_sticker_leaves_real_photographs_with_their_copies(lot, shared):
    rng = random.Random(0)
    for n, path in enumerate(rng.sample(pictures_in(shared / "data/downloads/vmmrdb"), 60)):
        picture = Image.open(path).convert("RGB").resize((320, 240))
        at, colour = (rng.randint(0, 230), rng.randint(0, 180)), rng.choice(["white", "black"])
        lot.add(f"{n}", picture)
        lot.add(f"{n}s", covered(picture, *at, 90, 60, colour))
    lot.dedupe()
    assert lot.sets("group") <= {f"{n} {n}s" for n in range(60)}
    assert len(lot.sets("group")) >= 57


def test_a_watermarked_copy_is_found_in_a_busy_studio(lot):
    for seed in range(2 * LARGEST_CROWD):
        lot.add(f"{seed:03}", before_a_camera(lot, seed, 130)[0])
    lot.add("marked", watermarked(before_a_camera(lot, 0, 130)[0], at=(40, 30)))
    assert lot.dedupe()["group"].value_counts().max() == 2  # A few drawings are nearly the same.
    assert "000 marked" in lot.sets("group")
    assert not lot.sets("copy")


def test_a_few_unboxed_frames_of_a_fixed_camera_are_no_copies(lot):
    for seed in range(40):
        lot.add(str(seed), before_a_camera(lot, seed, 60)[0])
    lot.dedupe()
    assert not lot.sets("copy")


def test_boxed_frames_with_tiny_vehicles_do_not_grow_into_one_group(lot):
    for seed in range(2 * LARGEST_CROWD):
        frame, box = ground((320, 240)).resize((1280, 960)), (9 * seed, 400, 48, 36)
        frame.paste(lot.car(seed).resize(box[2:]), box[:2])
        lot.add(str(seed), frame, box=box)
    assert max(lot.dedupe()["group"].value_counts(), default=1) <= LARGEST_CROWD


def test_a_short_pan_is_one_group_whose_ends_are_not_copies(lot):
    panorama = ground((600, 120))
    for n in range(45):
        lot.add(f"{n:02}", panorama.crop((8 * n, 0, 8 * n + 160, 120)))
    found = lot.dedupe()
    assert found["group"].tolist() == ["00"] * 45
    assert found["copy"]["00"] != found["copy"]["44"]
