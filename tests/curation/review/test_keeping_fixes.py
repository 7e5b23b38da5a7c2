"""The database's comings and goings. None of them may cost a fix."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import motorpool
from curation.review import database, pending, servers
from tests.curation.review.reviewing import car, log, press, rebuilt
from tests.making import write

NOTEBOOK = """
import sys, motorpool
dataset = motorpool.to_fiftyone("cars-models", suggestions=False, workspace=sys.argv[1])
import fiftyone as fo, fiftyone.plugins
one = dataset.match({"vehicle": sys.argv[2]}).first()
one["model"] = fo.Classification(label="Kia Rio")
one.save()
print(fo.config.do_not_track, *sorted(p.name for p in fiftyone.plugins.list_plugins()))
"""


def plain_environment(**more):
    return {k: v for k, v in os.environ.items() if not k.startswith("FIFTYONE_")} | more


def test_a_notebooks_fix_outlasts_it_a_missing_mongod_moved_downloads_and_a_new_ingest(
    workspace, tmp_path, monkeypatch
):
    if database.bundled_mongod():
        pytest.skip("a notebook uses FiftyOne's own database where there is one")
    write(tmp_path / "plugins/own/fiftyone.yml", 'name: "@ann/own"\n')
    printed = subprocess.check_output(
        [sys.executable, "-c", NOTEBOOK, workspace.root, car(0)],
        env=plain_environment(FIFTYONE_PLUGINS_DIR=str(tmp_path / "plugins")),
        text=True,
    )
    assert printed.split()[-4:] == ["True", "@ann/own", "@motorpool/points", "@motorpool/review"]
    assert "was not closed" in pending.reviews(workspace)[0]

    moved = shutil.copytree(workspace.download("cars"), tmp_path / "elsewhere/cars")
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        with pytest.raises(motorpool.MotorpoolError, match="Nothing is lost"):
            motorpool.build(workspace=workspace.root)
    settings = workspace.settings_file.read_text()
    write(workspace.settings_file, settings.replace('path = "cars"', f'path = "{moved}"'))
    assert workspace.download("cars") == moved
    workspace.source_file("cars").unlink()

    motorpool.ingest(workspace=workspace.root)
    assert rebuilt(workspace, "cars-models")["label"][car(0)] == "Kia Rio"
    assert not [*(workspace.root / "review").iterdir()]


def test_opening_and_closing_writes_no_edit_and_leaves_no_dataset(fo, workspace):
    def end(app):
        os.kill(os.getpid(), signal.SIGTERM)

    before = fo.list_datasets()
    options = {"port": servers.free_port(), "suggestions": False, "workspace": workspace.root}
    assert motorpool.review("cars-models", opened=end, **options).edits == 0
    assert not workspace.edits_file.exists()
    assert not pending.desks(workspace)
    assert fo.list_datasets() == before


def test_the_database_can_go_once_it_is_pulled(load, workspace):
    dataset = load()
    press(dataset, "set_make_model", car(0), make="Kia", model="Rio")
    motorpool.edits.pull(workspace=workspace.root)
    dataset.delete()
    assert rebuilt(workspace, "cars-models")["label"][car(0)] == "Kia Rio"
    assert load().count_values("make.label")["Kia"] == 2


def test_another_database_at_the_address_is_not_taken_for_a_deleted_one(load, workspace):
    load()
    (desk,) = pending.desks(workspace)
    desk.save(desk.record().model_copy(update={"database": "another"}))
    with pytest.raises(motorpool.MotorpoolError, match="another database"):
        motorpool.build(workspace=workspace.root)


def test_a_pull_that_is_cut_short_after_writing_adds_nothing_twice(load, workspace):
    press(load(), "set_make_model", car(0), make="Kia", model="Rio")
    motorpool.edits.pull(workspace=workspace.root)
    (pending.desks(workspace)[0].folder / "pulled.json").unlink()
    motorpool.edits.pull(workspace=workspace.root)
    assert len(log(workspace)) == 1


def test_with_no_mongodb_one_message_says_how_to_get_it(workspace):
    if database.bundled_mongod():
        pytest.skip("FiftyOne has its own mongod")
    line = [sys.executable, "-m", "motorpool", "-w", workspace.root, "review", "cars-models"]
    ended = subprocess.run(line, env=plain_environment(PATH=""), capture_output=True, text=True)
    assert ended.returncode == 1
    assert ended.stderr.endswith(f"Error: {database.NO_MONGOD}\n")
    assert "Traceback" not in ended.stderr


def test_a_port_in_use_is_refused_before_anything_starts(workspace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(motorpool.MotorpoolError, match=f"Port {port} is in use"):
            motorpool.review("cars-models", port=port, workspace=workspace.root)


def test_the_wheel_has_the_plugins(tmp_path):
    from hatchling.builders.wheel import WheelBuilder

    root = Path(motorpool.__file__).parents[1]
    (wheel,) = WheelBuilder(str(root)).build(directory=str(tmp_path), versions=["standard"])
    files = {
        path.relative_to(root).as_posix() for path in root.glob("curation/review/plugins/*/*.*")
    }
    assert len(files) == 5
    assert files <= {*zipfile.ZipFile(wheel).namelist()}
