"""The real App, in Chromium, as `motorpool review` serves it."""

import signal
import socket
from urllib.parse import urlparse

import numpy as np
import pytest

import motorpool
from manifests.keypoint_arrays import Points
from manifests.keypoints import VEHICLE_19
from tests.curation.review.reviewing import command, kill_with_children, log, rebuilt


def cy(page, name):
    return page.locator(f'[data-cy="{name}"]')


def visit(page, address):
    page.goto(address)
    page.get_by_text("Dismiss").click()


def open_tile(page, number):
    """Returns the id of its row."""
    cy(page, "fo-grid").locator('[data-cy="looker"]').nth(number).click()
    cy(page, "explore").click()
    return cy(page, "modal").locator('[data-cy="sidebar-entry-vehicle"]').inner_text()


def close_sample(page):
    page.mouse.click(5, 400)
    cy(page, "modal").wait_for(state="detached")


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def on_screen(picture):
    """From a synthetic picture's pixels to the screen's."""
    at = picture.bounding_box()
    return lambda x, y: (at["x"] + x * at["width"] / 320, at["y"] + y * at["height"] / 240)


def test_a_class_a_box_and_an_operator_reach_the_manifest(page, workspace):
    before = workspace.manifest("cars-models").set_index("id")
    with command(workspace, "cars-models", "--as", "ann", "--no-suggestions") as (review, address):
        visit(page, address)
        labels = page.locator('[data-cy^="annotate-label-"]')

        renamed = open_tile(page, 0)
        cy(page, "annotate").click()
        labels.filter(has_text=before["label"][renamed]).click()
        assert motorpool.edits.pull(workspace=workspace.root).edits == 0
        cy(page, "modal").get_by_role("combobox").last.fill("Kia Rio")
        page.get_by_role("option", name="Kia Rio", exact=True).click()
        close_sample(page)  # At once, which FiftyOne alone would answer by dropping the change.

        resized = open_tile(page, 1)
        cy(page, "annotate").click()
        labels.filter(has_text="vehicle").click()
        x, y, width, height = before["box"][resized]
        screen = on_screen(cy(page, "lighter-sample-image"))
        drag(page, screen(x + width, y + height), screen(x + width - 30, y + height - 20))
        close_sample(page)

        operated = open_tile(page, 2)
        cy(page, "modal").get_by_text("Set", exact=True).click()
        form = cy(page, "operators-prompt-modal")
        for label, value in (("Make", "Honda"), ("Model, if you can tell", "Civic")):
            form.get_by_text(label, exact=True).wait_for()
            form.get_by_role("combobox").nth(-2).fill(value)
            page.get_by_role("option", name=value, exact=True).click()
        with page.expect_response("**/operators/execute"):
            form.get_by_role("button", name="Execute").click()

        review.send_signal(signal.SIGINT)
        assert "Added 3 edits" in review.communicate()[0]
        assert review.returncode == 0

    after = rebuilt(workspace, "cars-models")
    assert after["label"][[renamed, operated]].tolist() == ["Kia Rio", "Honda Civic"]
    assert after["box"][resized] == pytest.approx([x, y, width - 30, height - 20], abs=1)
    assert sorted(edit["id"] for edit in log(workspace)) == sorted([renamed, resized, operated])
    assert [path.name for path in (workspace.root / "review").iterdir()] == ["app.log"]
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", urlparse(address).port))


def test_a_point_moved_one_added_and_one_removed_survive_a_crash(page, workspace):
    def points(rows):
        return Points.of(rows.loc[[id], "keypoints"], VEHICLE_19)[0]

    names, before = VEHICLE_19.points, workspace.manifest("keypoints-19").set_index("id")
    with command(workspace, "keypoints-19", "--as", "ann") as (review, address):
        visit(page, address)
        id = open_tile(page, 0)
        old = points(before)
        # The two that are farthest from the others, so that no other is under the pointer.
        gaps = np.linalg.norm(old.xy[:, None] - old.xy, axis=2) + np.diag([np.nan] * 19)
        moved, removed = np.argsort(-np.fmin.reduce(gaps, axis=1))[:2]
        added = np.flatnonzero(~old.visible)[0]
        x, y, width, _ = before["box"][id]

        cy(page, "panel-tab-points").click()
        screen = on_screen(cy(page, "picture"))
        edges = sum(old.visible[a] and old.visible[b] for a, b in VEHICLE_19.skeleton)
        assert cy(page, "skeleton").get_attribute("d").count("L") == edges > 0
        drag(page, screen(*old.xy[moved].tolist()), screen(x + width, y))
        page.locator(f'[data-point="{names[removed]}"]').click(button="right")
        page.locator(f'[data-choose="{names[added]}"]').click()
        page.mouse.click(*screen(x, y))
        close_sample(page)
        kill_with_children(review)

    assert not log(workspace)
    new = points(rebuilt(workspace, "keypoints-19"))
    assert new.xy[[moved, added]] == pytest.approx(np.array([[x + width, y], [x, y]]), abs=0.5)
    assert new.visible[[moved, added, removed]].tolist() == [True, True, False]
    assert {*np.flatnonzero(new.origin != old.origin)} == {moved, added, removed}
    assert [path.name for path in (workspace.root / "review").iterdir()] == ["app.log"]
