import tracemalloc

import numpy as np
import pytest
from PIL import Image, ImageFilter

from curation.video import choosing, joining
from curation.video.tracks import Boxes
from tests.curation.video.filming import Mined, drive, frames, line

STILL = frames(1).repeat(60, 0)
GREY = np.array([120, 120, 120])


@pytest.mark.parametrize(
    ("rival", "other", "winner"),
    [
        ((40, 20, 80, 70), None, 30),
        ((0, 20, 80, 70), None, 10),
        ((40, 20, 80, 70), (80, 40, 90, 80), 10),
        ((40, 20, 80, 70), (90, 10, 50, 40), 30),
        ((40, 20, 80, 70), (41, 21, 80, 70), 30),
    ],
    ids=["larger", "cut by the edge", "hidden", "in front of another", "boxed twice"],
)
def test_the_best_frame_is_large_whole_and_in_plain_view(tmp_path, rival, other, winner):
    lines = [line(10, 1, (40, 20, 56, 48)), line(30, 1, rival)]
    lines += [line(30, 2, other, category=1)] if other else []
    assert Mined(tmp_path, drive(tmp_path, lines, pixels=STILL)).rows["1"].frame == winner


@pytest.mark.parametrize("blur", [(2, 0), (0, 2)])
def test_a_sharp_frame_beats_a_larger_one_that_is_blurred(tmp_path, blur):
    pixels = STILL.copy()
    pixels[25:] = Image.fromarray(STILL[0]).filter(ImageFilter.BoxBlur(blur))
    lines = [line(n, 1, (40, 20, 50 + n / 2, 50 + n / 2)) for n in range(32)]
    assert 15 < Mined(tmp_path, drive(tmp_path, lines, pixels=pixels)).rows["1"].frame < 25


def boxes_of(*tracks):
    """Each track is its frames, and a function from a frame to the left of its 40-pixel box."""
    rows = [(f, t, left(f)) for t, (its_frames, left) in enumerate(tracks) for f in its_frames]
    frame, track, left = np.array(rows).T
    corners = np.column_stack([left, 0 * left, left + 40, 0 * left + 40]).astype(float)
    return Boxes(frame, track, corners, [str(t) for t in range(len(tracks))], [None] * len(tracks))


@pytest.mark.parametrize(
    ("second", "colour", "joined"),
    [
        ((range(25, 40), lambda f: 5 * f), GREY, True),
        ((range(25, 40), lambda f: 5 * f), GREY * 0.6, True),
        ((range(5, 40), lambda f: 5 * f + 2), GREY, True),
        ((range(25, 40), lambda f: 5 * f), np.array([200, 30, 30]), False),
        ((range(25, 40), lambda f: 5 * f + 60), GREY, False),
        ((range(70, 80), lambda f: 5 * f), GREY, False),
        ((range(15), lambda f: 70 - 5 * f), GREY, False),
    ],
    ids=["found again", "in shade", "boxed twice", "red", "elsewhere", "long after", "crossing"],
)
def test_tracks_are_one_vehicle_if_one_carries_on_the_other(second, colour, joined):
    boxes = boxes_of((range(15), lambda f: 5 * f), second)
    rows = {track: np.flatnonzero(boxes.track == track) for track in (0, 1)}
    earliest = joining.vehicles(boxes, rows, {0: GREY, 1: colour}, rate=10)
    assert earliest == {0: 0, 1: 0 if joined else 1}


@pytest.mark.parametrize(("growth", "earliest"), [(-1, 0), (0, 0), (2, 1)])
def test_a_vehicle_that_comes_up_is_not_the_one_that_drove_off(growth, earliest):
    boxes = boxes_of((range(15), lambda f: 0), (range(17, 32), lambda f: 0))
    boxes.corners[:, 2:] += np.r_[np.arange(28, -1, -2), growth * np.arange(15)][:, None]
    rows = {track: np.flatnonzero(boxes.track == track) for track in (0, 1)}
    assert joining.vehicles(boxes, rows, {0: GREY, 1: GREY}, rate=10)[1] == earliest


def test_pairs_are_all_the_boxes_that_share_a_frame():
    rng = np.random.default_rng(0)
    boxes = boxes_of(*((rng.choice(30, 12, replace=False), lambda f: f) for _ in range(9)))
    found = [pair for a, b in choosing.pairs(boxes) for pair in zip(a, b, strict=True)]
    same = np.triu(boxes.frame[:, None] == boxes.frame, 1)
    assert sorted(found) == sorted(zip(*same.nonzero(), strict=True))


def test_no_pixels_are_held_of_tracks_that_have_passed(tmp_path):
    from curation.sources.listing import list_folder
    from curation.video import prevention, step

    peaks = []
    for count in (40, 40, 400):
        lines = [line(n, n // 8 + 1, (9, 9, 170, 110)) for n in range(count)]
        folder = drive(tmp_path / str(len(peaks)), lines, pixels=frames(count))
        tracemalloc.start()
        step.mine(folder, prevention.read(list_folder(folder)), folder / "crops", {})
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]
