import numpy as np
import pandas as pd
import pytest

import motorpool
from curation.edits.writing import Change, append
from curation.keypoints import splitting
from curation.keypoints.recipes import KeypointRecipe
from curation.recipes import trips
from curation.recipes.pool import Pool
from curation.recipes.recipe import SplitRule
from manifests.errors import MotorpoolError
from tests.curation.video.filming import Mined, film, frames

PIXELS = frames()
LINES = "1,4,40,30,60.5,50,0.9,-1,-1,-1\n60,5,100,20,50,40,0.8,-1,-1,-1\n"


def clip(folder, name="trip", tracks=None, text=LINES):
    film(folder / f"{name}.mp4")
    file = folder / (tracks or f"{name}.txt")
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(text.encode())
    return folder


@pytest.mark.parametrize(
    ("tracks", "text"),
    [
        ("trip.txt", LINES),
        ("gt/gt.txt", LINES.replace(",-1,-1,-1", ",1,1")),
        ("tracks.txt", LINES.replace(",", " ")),
        ("trip.txt", LINES.replace(",", ", ").replace("\n", "\r")),
        ("trip.csv", "\ufeffFrame,Id,Left,Top,Width,Height\r\n" + LINES + ",,,,,\r\n"),
        ("trip.csv", '"frame_no","track_id","bb_left","bb_top","bb_width","bb_height"\n' + LINES),
        ("trip.csv", LINES.replace(",", ";").replace(".", ",")),
    ],
)
def test_mot_counts_frames_from_one_however_the_file_was_saved(tmp_path, tracks, text):
    mined = Mined(tmp_path, clip(tmp_path / "dashcam", tracks=tracks, text=text))
    assert (mined.name, mined.source.kind, mined.rejects) == ("dashcam", "mot", [])
    assert mined.rows["4"].frame_box == [40, 30, 60.5, 50]
    for track, frame in (("4", 0), ("5", 59)):
        assert mined.shown(mined.rows[track], PIXELS) == mined.rows[track].frame == frame


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LINES + "0,6,10,10,30,30\n", "line 3: it names frame 0"),
        ("frame,id,x1,y1,x2,y2\n" + LINES, "line 1: its columns are not"),
        ("id,frame,x,y,w,h\n" + LINES, "line 1: its columns are not"),
        ("frame,id,top,left,height,width\n" + LINES, "line 1: its columns are not"),
        ("frame,class,id,x,y,w,h\n" + LINES, "line 1: its columns are not"),
        ('"1,060",5,100,20,50,40\n', "line 1: it has text where a number belongs"),
        ("1,4,0.2,0.3,0.1,0.1\n", "line 1: a box of .* other units"),
        ("1,-1,40,30,60,50\n", "line 1: the id -1 marks a box that is in no track"),
        (LINES + "9" * 1_000_001, "line 3: it is over the limit"),
    ],
    ids=range(9),
)
def test_a_file_in_another_convention_is_refused_by_line(tmp_path, text, message):
    with pytest.raises(MotorpoolError, match=message):
        Mined(tmp_path, clip(tmp_path / "dashcam", text=text))


def test_a_line_that_lost_a_column_is_not_read_as_a_shorter_kind_of_line(tmp_path):
    mined = Mined(tmp_path, clip(tmp_path / "dashcam", text=LINES + "9,6,30,60,50,9,-1,-1,-1\n"))
    assert set(mined.rows) == {"4", "5"}
    assert mined.rejects == [["trip.txt", "line 3: it has 9 columns, and most lines have 10"]]


def test_a_name_tells_the_camera_and_so_the_view(tmp_path):
    for name in ("a_front", "a_rear", "20240101_0001F", "refront"):
        clip(tmp_path / "dashcam", name)
    mined = Mined(tmp_path, tmp_path / "dashcam")
    found = mined.table[mined.table["frame"] == 0].sort_values("path").fillna({"view": ""})
    assert found[["drive", "view"]].to_numpy().tolist() == [
        ["20240101_0001", "rear"],
        ["a", "rear"],
        ["a", "front"],
        ["refront", ""],
    ]
    assert mined.table["track"].nunique() == 8
    assert "such as refront.mp4, give no view" in mined.notes


def test_ground_truth_names_its_classes_and_marks_boxes_to_ignore(tmp_path):
    text = "1,1,9,9,50,50,1,2,1\n9,2,9,9,50,50,1,1,1\n20,3,9,9,50,50,0,2,1\n"
    folder = clip(tmp_path / "export", tracks="gt/gt.txt", text=text)
    (folder / "gt/labels.txt").write_text("Pedestrian\nLight truck\n")
    mined = Mined(tmp_path, folder)
    assert {track: row.body for track, row in mined.rows.items()} == {"1": "light truck"}
    (folder / "seqinfo.ini").write_text("[Sequence]\nimWidth=1920\nimHeight=1080\n")
    assert "its boxes are for frames of 1920x1080" in Mined(tmp_path).notes


def test_sequences_are_one_source_and_a_new_one_changes_no_id(tmp_path):
    first = Mined(tmp_path, clip(tmp_path / "dashcam/day1"))
    clip(tmp_path / "dashcam/day2")
    later = Mined(tmp_path, tmp_path / "dashcam")
    assert later.table["id"].tolist() == first.table["id"].tolist()
    assert set(later.workspace.sources()) == {"day1", "day2"}
    together = Mined(tmp_path, tmp_path / "dashcam", workspace="fresh")
    assert (together.name, set(together.table["drive"])) == ("dashcam", {"day1/trip", "day2/trip"})


def test_a_video_with_no_tracks_is_named(tmp_path):
    folder = clip(tmp_path / "dashcam", text="$GPRMC,123519,A,4807.038,N\n")
    with pytest.raises(MotorpoolError, match=r"videos with no MOT tracks, such as trip\.mp4"):
        Mined(tmp_path, folder)
    with pytest.raises(MotorpoolError, match="Name the folder with it and its tracks"):
        Mined(tmp_path, folder / "trip.mp4")


def test_dash_cam_rows_may_be_trained_on(tmp_path):
    mined = Mined(tmp_path, clip(tmp_path / "dashcam"))
    mined.label("4")
    mined.label("5")
    motorpool.build(workspace=mined.workspace.root)
    assert "train" in set(mined.workspace.manifest("dashcam-makers")["split"])


def test_the_files_and_cameras_of_a_trip_are_on_one_side_of_the_split(tmp_path):
    days = [f"202403{day:02}" for day in range(1, 7)]
    names = [f"{day}_08{end}" for day in days for end in ("0000F", "0100R")]
    for seed, name in enumerate([*names, "FILE1", "FILE2"]):
        film(tmp_path / f"dashcam/{name}.mp4", frames(2, seed))
        (tmp_path / f"dashcam/{name}.txt").write_text(LINES.replace("\n60,", "\n1,"))
    mined = Mined(tmp_path, tmp_path / "dashcam")
    append(mined.workspace, "ana", [Change(id, {"make": "Ford"}) for id in mined.table["id"]])
    motorpool.build("dashcam-makers", workspace=mined.workspace.root)
    rows = mined.workspace.manifest("dashcam-makers")
    sides = rows.groupby(rows["drive"].str.extract(r"(FILE|\d{8})")[0])["split"].agg(set)
    assert len(rows) == 28 and sides.map(len).tolist() == [1] * 7
    assert sides["FILE"] == {"train"} and {"test"} in sides.tolist()
    for_points, _ = splitting.assign(KeypointRecipe(sources=("dashcam",)), Pool(mined.workspace))
    assert for_points.tolist() == rows.sort_values("id")["split"].tolist()


def test_trips_are_told_apart_by_the_dates_in_their_paths():
    expected = {
        "2024_0301_081500_001": "2024-03-01",
        "Event/NO20240301-235900-000123": "2024-03-01",
        "REC_2024_03_02_00_01_00": "2024-03-01",
        "2024-03-09 backup/2024-03-04_12-34-56": "2024-03-04",
        "2024/03/05/FILE0001": "2024-03-05",
        "20249999": "",
        "monday": "",
    }
    rows = pd.DataFrame({"source": [*"aaabbbb", "c"], "drive": [*expected, "20240301"]})
    found = trips.of(rows, {"a": "mot", "b": "mot", "c": "prevention"})
    assert found.fillna("none").tolist() == [*expected.values(), "none"]
    trained = trips.always_trained(found, rows["source"], np.arange(8), SplitRule())
    assert trained.tolist() == [1, 1, 1, 0, 0, 1, 1, 0]


def test_corners_with_no_heading_are_not_read_as_widths_and_heights(tmp_path):
    text = "".join(f"{n},{n % 3},{70 + n},60,{110 + n},90\n" for n in range(1, 21))
    with pytest.raises(MotorpoolError, match=r"line 1: .* right and bottom"):
        Mined(tmp_path, clip(tmp_path / "dashcam", text=text))
