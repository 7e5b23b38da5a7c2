import shutil

import av
import numpy as np
import pytest
from PIL import Image

import motorpool
from curation.synthetic import drives
from curation.video import frames as video_frames
from curation.video import mining, step
from manifests.errors import MotorpoolError
from tests.curation.video.filming import DETECTIONS, Mined, drive, frames, line, retrack

PIXELS = frames()
TWO = [line(5, 1), line(40, 2, (110, 60, 50, 40))]


def test_each_crop_comes_from_exactly_the_frame_and_the_place_that_its_row_names(tmp_path):
    boxes = {n: (3 + 2 * n, 5 + n, 40.5, 33.25) for n in range(60)}
    lines = [line(n, n + 1, box) for n, box in boxes.items()]
    lines += [line(n, 100, (140, 4, 20 + n % 23, 30)) for n in range(60)]
    mined = Mined(tmp_path, drive(tmp_path, lines))
    assert len(mined.rows) == 61
    for n, box in boxes.items():
        assert (mined.rows[str(n + 1)].frame, mined.rows[str(n + 1)].frame_box) == (n, list(box))
    for row in mined.rows.values():
        assert mined.shown(row, PIXELS) == row.frame
        assert Image.open(mined.workspace.sheet_file(row.source, row.path)).width > 40


def test_both_cameras_are_read_and_the_one_that_looks_ahead_sees_rears(tmp_path):
    drive(tmp_path / "dl", [line(5, 1)])
    drive(tmp_path / "dl", [line(6, 2, category=8)], camera=2, pixels=frames(seed=1))
    mined = Mined(tmp_path, tmp_path / "dl")
    columns = ["drive", "camera", "view", "track", "body"]
    assert mined.table.sort_values("frame")[columns].to_numpy().tolist() == [
        ["RECORD4/DRIVE3", "camera1", "rear", "RECORD4/DRIVE3/camera1/1", "car"],
        ["RECORD4/DRIVE3", "camera2", "front", "RECORD4/DRIVE3/camera2/2", "truck"],
    ]
    assert mined.shown(mined.rows["2"], frames(seed=1)) == 6
    assert (mined.name, mined.source.kind, mined.rejects) == ("prevention", "prevention", [])


def test_ids_do_not_depend_on_the_folder_named_or_on_where_the_boxes_were_unpacked(tmp_path):
    folder = drive(tmp_path / "dl" / "wrapped", TWO)
    tops = enumerate([folder, folder.parent, tmp_path / "dl"])
    ids = [Mined(tmp_path, top, workspace=f"w{n}").table["id"].tolist() for n, top in tops]
    (folder / "processed_data/detection_camera1").rename(folder / "detection_camera1")
    assert ids == [Mined(tmp_path, folder).table["id"].tolist()] * 3


def test_manual_boxes_give_rows_and_join_the_detection_of_their_vehicle(tmp_path):
    folder = drive(tmp_path, [line(n, 7) for n in range(5)])
    manual = ["2.0 7.0 41 31 60 50 71 56", "30.0 8.0 100 20 50 40 125 40"]
    (folder / DETECTIONS).with_name("labels.txt").write_text("\n".join(manual))
    rows = Mined(tmp_path, folder).rows
    assert (rows["m8"].frame, rows["m8"].frame_box) == (30, [100, 20, 50, 40])
    assert rows["m7"].track == rows["7"].track != rows["m8"].track


def test_negative_ids_get_rows_and_untracked_boxes_are_named(tmp_path):
    lines = [*TWO, line(20, -2, (5, 5, 30, 30)), line(50, -9, (5, 90, 30, 30)), line(9, -1)]
    mined = Mined(tmp_path, drive(tmp_path, lines))
    assert set(mined.rows) == {"1", "2", "-2", "-9"}
    assert mined.rows["-2"].track == mined.rows["2"].track != mined.rows["-9"].track
    assert [why for _, why in mined.rejects] == [
        "line 5: the id -1 marks a box that is in no track"
    ]


def test_people_get_no_row_and_a_track_is_what_most_of_its_boxes_say(tmp_path):
    lines = [line(n, 1, category=c) for n, c in enumerate([1, 3, 3])] + [line(30, 2, category=1)]
    mined = Mined(tmp_path, drive(tmp_path, lines))
    assert set(mined.rows) == {"1"}
    assert "not vehicles: 1 person" in mined.notes


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("7 3 3 10 10 50", "it has 6 numbers"),
        ("7 3 10 10 50 50 0.9 2 1 1 2 2", "announces 1 outline points, but 3 numbers follow"),
        ("7 3 3 10 10 50 50 0.9 2 1 1 2", "announces 2 outline points, but 3 numbers follow"),
        ("7 3 3 10 ten 50 50 0.9 0", "text where a number belongs"),
        ("7.5 3 3 10 10 50 50 0.9 0", "the frame is 7.5"),
        ("-7 3 3 10 10 50 50 0.9 0", "before the first"),
        ("7 3 3 10 nan 50 50 0.9 0", "is not in a frame of 192x128"),
        ("7 3 3 50 50 10 10 0.9 0", "is not in a frame of 192x128"),
        ("7 3 3 500 10 550 50 0.9 0", "is not in a frame of 192x128"),
    ],
)
def test_a_ragged_row_is_named_and_loses_nothing_else(tmp_path, bad, cause):
    mined = Mined(tmp_path, drive(tmp_path, [TWO[0], "", bad, TWO[1], TWO[1]]))
    assert set(mined.rows) == {"1", "2"}
    [(path, reason)] = mined.rejects
    assert path == DETECTIONS and reason.startswith("line 3: ") and cause in reason
    assert f"{DETECTIONS}, line 3" in mined.notes


def test_an_id_with_two_boxes_in_a_frame_is_trusted_with_neither(tmp_path):
    mined = Mined(tmp_path, drive(tmp_path, [line(5, 1), line(6, 1), line(6, 1, (9, 9, 99, 99))]))
    assert mined.rows["1"].frame == 5
    assert [why[:6] for _, why in mined.rejects] == ["line 2", "line 3"]


def test_a_file_of_widths_in_place_of_corners_gives_no_box_even_where_a_line_would_fit(tmp_path):
    drive(tmp_path / "dl", TWO, camera=2)
    drive(tmp_path / "dl", [f"{n} {n + 5} 3 {2 * n} 10 60 50 0.9 0" for n in range(60)])
    mined = Mined(tmp_path, tmp_path / "dl")
    assert set(mined.table["camera"]) == {"camera2"}
    assert "detections_tracked.txt, not read: line 31: " in mined.notes


def test_a_resized_video_is_refused(tmp_path):
    folder = drive(tmp_path, TWO)
    (folder.parent / "camera1_intrinsic_calibration.dat").write_text("ImageSize 1920 600\n")
    with pytest.raises(MotorpoolError, match="192x128, but its boxes are for frames of 1920x600"):
        Mined(tmp_path, folder)


@pytest.mark.parametrize(
    ("logged", "cameras", "note"),
    [(60, 2, ""), (61, 2, "60 frames, and its camera's log 61"), (24, 1, "another frame rate")],
)
def test_a_video_is_checked_against_its_cameras_log(tmp_path, logged, cameras, note):
    drive(tmp_path / "dl", TWO, camera=2)
    (logs := drive(tmp_path / "dl", TWO) / "processed_data/logs").mkdir()
    (logs / "log_camera1.txt").write_text("".join(f"9 {n} 1000 2000\n" for n in range(logged)))
    mined = Mined(tmp_path, tmp_path / "dl")
    assert mined.table["camera"].nunique() == cameras
    assert note in mined.notes and bool(note) == bool(mined.notes)


def test_empty_files_and_missing_cameras_lose_nothing_else_and_every_file_is_counted(tmp_path):
    root = tmp_path / "dl"
    whole = drive(root, TWO)
    (whole / DETECTIONS).with_name("labels.txt").touch()
    (whole / DETECTIONS).with_name("lane_changes.txt").touch()
    (whole / "notes.docx").touch()
    retrack(whole, TWO, camera=2)
    drive(root, [], "RECORD4/DRIVE1")
    (drive(root, TWO, "RECORD4/DRIVE2") / "video_camera1.mp4").write_bytes(b"")
    shutil.rmtree(drive(root, TWO, "RECORD5/DRIVE1") / "processed_data")
    mined = Mined(tmp_path, root)
    assert set(mined.rows) == {"1", "2"}
    assert [path for path, _ in mined.rejects] == [
        "RECORD4/DRIVE2/video_camera1.mp4",
        "RECORD4/DRIVE3/notes.docx",
        "RECORD4/DRIVE3/processed_data/detection_camera2/detections_tracked.txt",
        "RECORD5/DRIVE1/video_camera1.mp4",
    ]
    files = sum(path.is_file() for path in root.rglob("*"))
    assert mined.source.metadata_files + len(mined.rejects) == files
    assert "RECORD4/DRIVE3 has no video_camera2.mp4" in mined.notes
    assert "RECORD4/DRIVE1/video_camera1.mp4 has no boxes" in mined.notes
    assert "Unpack processed_data.zip" in mined.notes


def test_a_video_cut_short_loses_only_the_tracks_that_were_cut_off(tmp_path):
    growing = [line(n, 3, (100, 5, 20 + n, 20 + n)) for n in range(60)]
    folder = drive(tmp_path, [line(5, 1), line(55, 2), *growing], movflags="faststart")
    video = folder / "video_camera1.mp4"
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    mined = Mined(tmp_path, folder)
    assert set(mined.rows) == {"1", "3"}
    assert 15 < mined.shown(mined.rows["3"], PIXELS) == mined.rows["3"].frame < 30
    assert mined.rejects == [[video.name, "track 2: its frames are damaged or cut off"]]
    assert "its boxes need 60" in mined.notes


def test_a_stopped_ingest_goes_on_from_the_drive_that_it_was_in(tmp_path, monkeypatch):
    for number in (1, 2, 3):
        drive(tmp_path / "dl", TWO, f"RECORD1/DRIVE{number}")
    read, real = [], video_frames.read

    def stopping(video, *arguments):
        read.append(video.path.parent.name)
        if len(read) == 2:
            raise KeyboardInterrupt
        return real(video, *arguments)

    monkeypatch.setattr(mining.frames, "read", stopping)
    with pytest.raises(KeyboardInterrupt):
        Mined(tmp_path, tmp_path / "dl")
    assert len(Mined(tmp_path, tmp_path / "dl").table) == 6
    assert read == ["DRIVE1", "DRIVE2", "DRIVE2", "DRIVE3"]
    monkeypatch.setattr(av, "open", None)
    assert Mined(tmp_path).source.up_to_date


def test_processes_give_the_same_rows_and_bytes(tmp_path, monkeypatch):
    for camera in (1, 2):
        drive(tmp_path / "dl", TWO, camera=camera)
    alone = Mined(tmp_path, tmp_path / "dl", workspace="alone")
    monkeypatch.setattr(step, "PROCESSES_FROM", 0)
    assert Mined(tmp_path, tmp_path / "dl").table.equals(alone.table)


def test_a_drive_does_not_hide_the_downloads_beside_it(tmp_path):
    drive(tmp_path / "dl", TWO)
    for number, name in enumerate(("VW Golf", "Ford Focus")):
        (tmp_path / "dl/mine" / name).mkdir(parents=True)
        Image.fromarray(PIXELS[number]).save(tmp_path / "dl/mine" / name / "a.jpg")
    for paths in ([tmp_path / "dl"], []):
        done = motorpool.ingest(*paths, workspace=tmp_path / "workspace")
        found = [(source.name, source.rows, source.rejects) for source in done.sources]
        assert found == [("mine", 2, 0), ("prevention", 2, 0)]


def test_the_synthetic_drive_gives_a_row_for_each_track_and_a_group_for_each_car(tmp_path):
    passers = drives.write_drive(tmp_path / "dl", drives.traffic(5), size=(640, 200))
    mined = Mined(tmp_path, tmp_path / "dl")
    assert mined.workspace.sources()["prevention"].credit.synthetic
    rows = mined.table.set_index("path")
    assert sorted(rows.index) == sorted(path for passer in passers for path in passer.paths)
    assert rows["track"].nunique() == len(passers) < len(rows)
    motorpool.dedupe(workspace=mined.workspace.root)
    groups = mined.workspace.duplicates().set_index("id")["group"]
    for passer in passers:
        assert np.isin(rows.loc[passer.paths, "frame"], passer.frames).all()
        if len(passer.paths) > 1:
            assert groups[rows.loc[passer.paths, "id"]].nunique() == 1
