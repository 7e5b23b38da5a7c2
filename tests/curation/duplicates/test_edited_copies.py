import random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

from curation.duplicates import dedupe
from curation.sources.ingest import ingest
from manifests.workspace import Workspace
from tests.speed import planting


def watermarked(picture, text="DEALER 123456", at=(40, 120)):
    picture = picture.copy()
    ImageDraw.Draw(picture, "RGBA").text(at, text, (255, 255, 255, 200), ImageFont.load_default(24))
    return picture


EDITS = {
    "smaller": lambda p: p.resize((110, 82)),
    "squashed": lambda p: p.resize((224, 224)),
    "mirrored": ImageOps.mirror,
    "turned": lambda p: p.rotate(90, expand=True),
    "turned back": lambda p: p.rotate(270, expand=True),
    "upside down": lambda p: p.rotate(180),
    "tilted": lambda p: p.rotate(3, Image.Resampling.BICUBIC),
    "grey": lambda p: p.convert("L"),
    "darker": lambda p: ImageEnhance.Brightness(p).enhance(0.7),
    "watermarked": watermarked,
    "letterboxed": lambda p: ImageOps.pad(p, (320, 320), color="black"),
    "cropped": lambda p: p.crop((50, 30, 310, 230)),
    "all at once": lambda p: ImageOps.expand(watermarked(ImageOps.mirror(p)).resize((200, 200)), 9),
}


def test_each_edited_copy_is_found_and_no_other_car(lot):
    for seed in range(120):
        lot.add(f"{seed:03}", lot.car(seed))
    for seed, (name, edit) in enumerate(EDITS.items()):
        lot.add(name, edit(lot.car(seed)), source="web", quality=60)
    found = lot.dedupe()
    expected = {f"{seed:03} {name}" for seed, name in enumerate(EDITS)}
    assert lot.sets("copy") == lot.sets("group") == expected
    assert set(found["evidence"]) == {"same picture, edited"}
    assert found["flag"].isna().all()


def test_one_picture_under_many_watermarks_is_one_copy(lot):
    for n in range(8):
        lot.add(str(n), watermarked(lot.car(0), f"DEALER {n}{n}{n}{n}{n}", (20 + 9 * n, 25 * n)))
    lot.add("plain", lot.car(0))
    lot.dedupe()
    assert lot.sets("group") == {"0 1 2 3 4 5 6 7 plain"}


def test_a_picture_in_other_colours_shares_a_group_but_is_no_copy(lot):
    grey = lot.car(0).convert("L")
    lot.add("red", ImageOps.colorize(grey, "black", "white", "#c03030"))
    lot.add("blue", ImageOps.colorize(grey, "black", "white", "#3060d0"))
    assert set(lot.dedupe()["evidence"]) == {"same picture, other colours"}
    assert (lot.sets("copy"), lot.sets("group")) == (set(), {"blue red"})


def test_hundreds_of_unequal_copies_are_one_copy(lot):
    rng = random.Random(0)
    for n in range(300):
        part = (rng.uniform(0, 9), rng.uniform(0, 9), rng.uniform(311, 320), rng.uniform(231, 240))
        lot.add(f"{n:03}", lot.car(0).resize((160, 120), box=part))
    assert lot.dedupe()["copy"].tolist() == ["000"] * 300


def ground(size, seed=0):
    blobs = np.random.default_rng(seed).integers(60, 200, (size[1] // 12, size[0] // 12), np.uint8)
    return Image.fromarray(blobs).resize(size, Image.Resampling.BICUBIC).convert("RGB")


def before_a_camera(lot, seed, width):
    x, y, w, h = lot.box(seed)
    frame, box = ground((320, 240)), (100, 90, width, width * 2 // 3)
    frame.paste(lot.car(seed).crop((x, y, x + w, y + h)).resize(box[2:]), box[:2])
    return frame, box


@pytest.mark.parametrize(
    ("frames", "width", "boxed"), [(2, 130, False), (2, 130, True), (40, 60, True), (90, 60, False)]
)
def test_different_cars_before_a_fixed_camera_are_not_grouped(lot, frames, width, boxed):
    for seed in range(frames):
        frame, box = before_a_camera(lot, seed, width)
        lot.add(str(seed), frame, box=box if boxed else None)
    assert lot.dedupe().empty


def test_a_slow_pan_does_not_chain_into_one_group(lot):
    panorama = ground((2600, 120))
    for n in range(300):
        lot.add(f"{n:03}", panorama.crop((8 * n, 0, 8 * n + 160, 120)))
    sizes = lot.dedupe()["group"].value_counts()
    assert sizes.sum() > 250
    assert sizes.max() < 50


def test_real_planted_copies_and_full_frames_are_found(shared, tmp_path):
    samples, out = shared / "data" / "downloads", tmp_path / "planted"
    planted = planting.plant(shared, samples, out / "ford_focus", seed=5, per_kind=40)
    workspace = Workspace.open(tmp_path / "workspace", create=True)
    ingest(workspace, [samples, shared / "data" / "stanford_full_frames", out])
    dedupe(workspace)
    rows = workspace.duplicates().merge(workspace.vehicles(["id", "source", "path"]))
    rows["file"] = rows["source"].map(workspace.roots()) / rows["path"]
    pairs = planting.pairs_of([list(map(str, files)) for _, files in rows.groupby("group")["file"]])

    recall = planting.recall(pairs, planted)
    assert recall["all"] >= 0.98
    assert min(recall.values()) >= 0.95
    full, crops = (rows[rows["source"] == s] for s in ("stanford_full_frames", "stanford_cars"))
    assert len(full.merge(crops, on=["path", "copy"])) >= 18
    # One real car is there 20 times, and only the dealers' source has placeholders.
    listings = rows[rows["source"] == "uk_listings"]
    assert listings[listings["flag"].isna()]["copy"].value_counts().max() == 20
    assert listings["flag"].count() >= 9
    assert set(rows["source"][rows["flag"].notna()]) <= {"uk_listings", "planted"}
