import numpy as np
import pandas as pd
import pytest

from curation.synthetic import MODELS
from curation.synthetic.camera import Camera
from curation.synthetic.drawing import keypoints
from manifests.keypoint_arrays import SOURCE, STATES, VISIBLE, Points
from manifests.keypoint_audit import BOTH_ENDS, CROSSED, OUTSIDE, SWAPPED, suspects
from manifests.keypoints import SCHEMAS, VEHICLE_19, corners

WINDSHIELD = dict(zip(corners("windshield"), [(30, 10), (70, 10), (25, 30), (75, 30)], strict=True))


def rows_of(points, box=(0, 0, 100, 60)):
    ids = [f"car-{n}" for n in range(len(points))]
    frame = pd.DataFrame({"id": ids, "keypoints": points.column(), "width": 999, "height": 999})
    return frame.assign(box=np.broadcast_to(box, (len(ids), 4)).tolist())


def checks(schema=VEHICLE_19, **seen):
    points = Points.blank(1, len(schema.points))
    for name, xy in seen.items():
        at = schema.points.index(name)
        points.xy[0, at], points.state[0, at] = xy, VISIBLE
    found = suspects(rows_of(points), schema)
    return dict(zip(found["check"], found["points"], strict=True))


@pytest.fixture(scope="module")
def cars():
    """Synthetic cars from all round, whose points are exact, and their boxes."""
    cameras = [Camera(azimuth, 8, 1.8, 800, (320, 100)) for azimuth in range(0, 360, 7)]
    drawn = [keypoints(MODELS[n % len(MODELS)], camera) for n, camera in enumerate(cameras)]
    xy = np.array([[(p.x, p.y) for p in car] for car in drawn], np.float32)
    state = np.array([[STATES.index(p.state) for p in car] for car in drawn], np.uint8)
    box = np.c_[xy.min(axis=1), np.ptp(xy, axis=1)]
    return Points(xy, state, np.full_like(state, SOURCE)), box


def test_true_cars_pass_from_every_side(cars):
    assert suspects(rows_of(*cars), VEHICLE_19).empty


def test_swapped_cars_are_caught_from_every_side(cars):
    points, box = cars
    found = suspects(rows_of(points[:, list(VEHICLE_19.flip_order)], box), VEHICLE_19)
    assert found["id"][found["check"] == SWAPPED].nunique() == len(points)
    assert found["score"].is_monotonic_decreasing


def test_a_bow_tie_and_a_pane_upside_down_are_crossed():
    assert checks(**WINDSHIELD) == {}
    tie = WINDSHIELD | {"windshield_top_left": (70, 10), "windshield_top_right": (30, 10)}
    assert checks(**tie) == {CROSSED: corners("windshield")}
    assert CROSSED in checks(**{name: (x, 40 - y) for name, (x, y) in WINDSHIELD.items()})


def test_a_point_well_outside_the_box_is_named():
    assert checks(logo=(103, 30)) == {}
    assert checks(logo=(110, 30), mirror_left=(5, 5)) == {OUTSIDE: ("logo",)}


def test_both_panes_cannot_face_the_camera():
    rear = {"rear_window_top_left": (70, 2), "rear_window_top_right": (30, 2)}
    assert checks(**rear) == {}
    assert set(checks(**WINDSHIELD, **rear)) == {BOTH_ENDS}


def test_a_lone_mirror_is_on_the_flank_that_the_wheels_show():
    pointing_right = {"front_wheel": (80, 50), "rear_wheel": (20, 50)}
    assert checks(**pointing_right, mirror_left=(60, 20)) == {}
    assert set(checks(**pointing_right, mirror_right=(60, 20))) == {SWAPPED}


def test_two_mirrors_alone_are_judged_by_the_view():
    points = Points.blank(3, 19)
    points.xy[:, 12:14], points.state[:, 12:14] = [(10, 20), (90, 20)], VISIBLE
    rows = rows_of(points).assign(view=["front", "rear", None])
    assert suspects(rows, VEHICLE_19)["id"].tolist() == ["car-1"]


def test_a_sources_own_lamps_tell_the_sides_from_behind():
    veri = SCHEMAS["veri-20"]
    assert checks(veri, left_rear_lamp=(20, 30), right_rear_lamp=(80, 30)) == {}
    assert set(checks(veri, left_rear_lamp=(80, 30), right_rear_lamp=(20, 30))) == {SWAPPED}


def test_no_rows_and_no_points_give_no_findings():
    assert checks() == {}
    assert suspects(rows_of(Points.blank(1, 19))[:0], VEHICLE_19).empty
