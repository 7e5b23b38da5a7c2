import json
import shutil

import pytest

import motorpool
from curation import edits
from manifests.errors import MotorpoolError
from tests.curation.video.filming import Mined, drive, film, frames, line, retrack

PIXELS = frames()
BOX = (40.13, 30.27, 60.31, 50.49)
FIRST = [line(35, 1, BOX), line(10, 2, (110, 60, 50, 40))]
BETTER = [*FIRST, line(36, 1, (9, 9, 99, 99)), line(11, 2, (90, 20, 90, 90))]


@pytest.fixture
def labelled(tmp_path):
    """Track 1 is labelled, and then both tracks get a larger box."""
    folder = drive(tmp_path / "dl", FIRST, movflags="faststart")
    mined = Mined(tmp_path, tmp_path / "dl")
    mined.label("1")
    retrack(folder, BETTER)
    return folder, mined


def assert_kept(before, after):
    was, now = before.rows["1"], after.rows["1"]
    assert (now.id, now.frame, now.frame_box, now.digest) == (was.id, 35, was.frame_box, was.digest)
    assert after.shown(now, PIXELS) == 35
    assert [edit.id for edit in edits.holding(after.workspace)] == [now.id]


def test_a_labelled_row_keeps_its_frame_while_the_others_improve(tmp_path, labelled):
    _, before = labelled
    after = Mined(tmp_path)
    assert_kept(before, after)
    assert (after.rows["2"].id, after.rows["2"].frame) == (before.rows["2"].id, 11)
    assert Mined(tmp_path).source.up_to_date


def test_deleted_crops_are_cut_again_from_the_same_frames(tmp_path, labelled):
    _, before = labelled
    shutil.rmtree(tmp_path / "workspace/crops")
    with pytest.raises(MotorpoolError, match="Run `motorpool ingest`"):
        before.workspace.source_root("prevention")
    assert_kept(before, Mined(tmp_path))
    for lost in tmp_path.glob("workspace/crops/**/*_1.jpg"):
        lost.unlink()
        assert_kept(before, Mined(tmp_path))
        assert lost.exists()


@pytest.mark.parametrize("log_comes_late", [False, True])
def test_the_settings_and_the_log_alone_rebuild_it(tmp_path, labelled, log_comes_late):
    _, before = labelled
    (tmp_path / "clone").mkdir()
    shutil.copy(before.workspace.settings_file, tmp_path / "clone")
    if log_comes_late:
        assert Mined(tmp_path, workspace="clone").rows["1"].frame == 36
    shutil.copy(before.workspace.edits_file, tmp_path / "clone")
    assert_kept(before, Mined(tmp_path, workspace="clone"))


def test_a_line_written_by_hand_holds_the_frame_too(tmp_path, labelled):
    _, before = labelled
    edit = {"id": before.rows["1"].id, "who": "me", "when": "2027-01-01", "to": {"make": "Ford"}}
    before.workspace.edits_file.write_text(json.dumps(edit))
    assert_kept(before, Mined(tmp_path))


def test_a_tracker_that_swaps_its_ids_swaps_no_label(tmp_path, labelled):
    folder, before = labelled
    retrack(folder, [line(35, 2, (42, 31, 60, 50)), line(10, 1, (110, 60, 50, 40))])
    after = Mined(tmp_path)
    assert_kept(before, after)
    assert {name: row.frame for name, row in after.rows.items()} == {"1": 35, "1b": 10}
    assert len(list(tmp_path.glob("workspace/crops/**/*.jpg"))) == 4


def test_a_labelled_row_outlives_its_track(tmp_path, labelled):
    folder, before = labelled
    retrack(folder, [])
    after = Mined(tmp_path)
    assert_kept(before, after)
    assert set(after.rows) == {"1"}


@pytest.mark.parametrize("share", [0, 0.4, None])
def test_a_video_that_is_later_emptied_cut_or_deleted_loses_no_label(tmp_path, labelled, share):
    folder, before = labelled
    video = folder / "video_camera1.mp4"
    data = video.read_bytes()
    video.unlink() if share is None else video.write_bytes(data[: int(len(data) * share)])
    assert_kept(before, Mined(tmp_path))
    assert Mined(tmp_path).source.up_to_date


def test_another_video_under_the_same_name_does_not_inherit_labels(tmp_path, labelled):
    folder, _ = labelled
    film(folder / "video_camera1.mp4", frames(seed=1))
    assert edits.holding(Mined(tmp_path).workspace) == []


def test_the_same_video_encoded_again_keeps_them(tmp_path, labelled):
    folder, before = labelled
    film(folder / "video_camera1.mp4", params="qp=30")
    after = Mined(tmp_path)
    assert after.rows["1"].digest != before.rows["1"].digest
    assert len(edits.holding(after.workspace)) == 1


def test_a_download_that_is_away_or_moved_loses_nothing(tmp_path, labelled):
    _, before = labelled
    (tmp_path / "dl").rename(tmp_path / "elsewhere")
    away = Mined(tmp_path)
    assert "stays as it was last read" in away.notes
    motorpool.build(workspace=away.workspace.root)
    motorpool.export("prevention-makers", tmp_path / "out", "csv", workspace=away.workspace.root)
    assert away.workspace.manifest("prevention-makers")["label"].tolist() == ["Ford"]

    (tmp_path / "dl").mkdir()  # A mount point with no disk.
    assert_kept(before, Mined(tmp_path))
    moved = Mined(tmp_path, tmp_path / "elsewhere")
    assert moved.workspace.downloads() == {"prevention": tmp_path / "elsewhere"}
    assert_kept(before, moved)
