"""Keypoints in review: the audit's queue, an annotation job, and a model's proposals."""

import numpy as np
import pytest

import motorpool
from manifests import parquet, proposals
from manifests.keypoint_arrays import HIDDEN, HUMAN, MODEL, UNANNOTATED, VISIBLE, Points
from manifests.keypoints import VEHICLE_19
from tests.curation.review.reviewing import change, log, press, queue, rebuilt, sample

NAMES = VEHICLE_19.points


def points(workspace, name, id):
    return Points.of(rebuilt(workspace, name).loc[[id], "keypoints"], VEHICLE_19)[0]


def place(dataset, id, **given):
    press(dataset, "place_points", sample=sample(dataset, id).id, points=given)


def test_the_audit_queues_swapped_sides_until_they_are_put_back_or_vouched_for(load, workspace):
    dataset = load("keypoints-19")
    assert queue(dataset, "Geometry") == []
    first, second = dataset.values("vehicle")[:2]
    before = points(workspace, "keypoints-19", first)
    press(dataset, "swap_sides", first, second)

    dataset = load("keypoints-19")
    assert {*queue(dataset, "Geometry")} == {first, second}
    assert "left and right swapped" in sample(dataset, first).note
    press(dataset, "swap_sides", first)
    press(dataset, "mark_right", second)
    assert queue(load("keypoints-19"), "Geometry") == []
    after = points(workspace, "keypoints-19", first)
    assert after.xy == pytest.approx(before.xy, abs=0.01, nan_ok=True)


def test_a_point_is_hidden_only_once_someone_says_that_the_vehicle_is_complete(load, workspace):
    dataset = load("job")
    begun, done, untouched = queue(dataset, "To annotate")
    for id in (begun, done):
        place(dataset, id, front_wheel=[0.5, 0.5, "visible"], rear_wheel=[0.25, 0.5, "hidden"])
    press(dataset, "complete_points", done)
    assert sample(dataset, done).skeleton.polylines[0].points == [[[0.5, 0.5], [0.25, 0.5]]]
    assert {*queue(dataset, "To annotate")} == {begun, untouched}

    for id, rest in ((begun, UNANNOTATED), (done, HIDDEN)):
        found = points(workspace, "job", id)
        assert found.state.tolist() == [VISIBLE, HIDDEN, *[rest] * 17]
        assert found.xy[:2].tolist() == [[160, 120], [80, 120]]
    assert queue(load("job"), "To annotate") == [untouched, begun]


def test_a_proposal_counts_only_when_accepted_and_keeps_its_origin(load, workspace):
    rows = workspace.manifest("job")
    guess = Points.blank(len(rows), 19)
    guess.xy[:, :3], guess.state[:, :3] = [[32, 24], [64, 48], [96, 72]], VISIBLE
    stale = rows["digest"].mask(rows.index == 2, "another picture")
    said = rows.assign(proposal=guess.column(), run="run", digest=stale)
    table = parquet.to_table(said, proposals.POINTS)
    parquet.write(proposals.points_file(workspace, "job"), table, VEHICLE_19)
    accepted, ignored, _ = rows["id"]

    assert load("job").count("proposal") == 0
    dataset = load("job", suggestions=None)
    assert queue(dataset, "Proposed points") == [accepted, ignored]
    place(dataset, accepted, **{NAMES[0]: [0.5, 0.5, "visible"]})
    press(dataset, "accept_suggestion", accepted)
    found = points(workspace, "job", accepted)
    assert found.xy[:3] == pytest.approx(np.array([[160, 120], [64, 48], [96, 72]]))
    assert found.origin[:3].tolist() == [HUMAN, MODEL, MODEL]
    assert not points(workspace, "job", ignored).annotated.any()
    assert queue(load("job", suggestions=None), "Proposed points") == [ignored]


def test_a_point_in_two_places_is_not_guessed_at(fo, load, workspace):
    dataset = load("job")
    id = dataset.first().vehicle
    twice = fo.Polyline(label="logo", points=[[(0.1, 0.1), (0.2, 0.2)]])
    once = fo.Polyline(label="front_wheel", points=[[(0.5, 0.5)]])
    change(dataset, id, points=fo.Polylines(polylines=[twice, once]))
    pulled = motorpool.edits.pull(workspace=workspace.root)
    assert pulled.unsaved == (f"{id}: logo is in 2 places",)
    assert [[*edit["to"]["keypoints"]] for edit in log(workspace)] == [["front_wheel"]]
