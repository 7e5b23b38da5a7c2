import pytest

import motorpool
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
