import os
import shutil
import threading
from contextlib import contextmanager

import numpy as np
import pytest
from click.testing import CliRunner

import motorpool
from benchmarks.training.runs import Run
from manifests.workspace import Workspace, locked
from motorpool.cli import main
from tests.making import TINY, classes, edit, write

PROBE = TINY | {"method": "probe", "size": 32}
DRAFT = f".{'a' * 32}.draft"


@pytest.fixture(scope="module")
def _once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    for source in ("north", "south"):
        classes(folder / "downloads" / source, ["Ford Focus", "Audi A4"], each=7)
    motorpool.ingest(folder / "downloads", workspace=folder / "w")
    names = ("fusion-makers", "north-makers", "south-makers")
    return folder / "w", {n: motorpool.train(n, workspace=folder / "w", **PROBE).run for n in names}


@pytest.fixture
def workspace(_once, tmp_path):
    return Workspace(shutil.copytree(_once[0], tmp_path / "w"))


@pytest.fixture
def runs(_once):
    return _once[1]


def without_south(workspace, build=True):
    settings = workspace.settings_file
    settings.write_text(settings.read_text().partition("[sources.south]")[0])
    if build:
        motorpool.build(workspace=workspace.root)


def everything(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".lock" not in str(path))
    return {path: path.read_bytes() for path in files}


def removed_runs(cleaned):
    return {each.path.name for each in cleaned.removed if each.kind == "run"}


@contextmanager
def held_by_another(lock):
    held, done = threading.Event(), threading.Event()

    def hold():
        with locked(lock):
            held.set()
            done.wait()

    (thread := threading.Thread(target=hold)).start()
    held.wait()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_status_gives_the_size_of_caches_and_runs(workspace):
    status = motorpool.status(workspace=workspace.root)
    for size, folder in (
        (status.cache_bytes, workspace.cache),
        (status.runs_bytes, workspace.runs),
    ):
        assert size == sum(map(len, everything(folder).values())) > 0
    said = CliRunner().invoke(main, ["-w", str(workspace.root), "status"]).stdout
    assert f"runs {status.runs_bytes / 1000:.1f} kB" in said


def test_a_large_workspaces_status_is_cached_until_anything_changes(workspace, runs, monkeypatch):
    def states():
        status = motorpool.status(workspace=workspace.root)
        return {run.id: run.state for run in status.runs}, status.next

    monkeypatch.setattr("benchmarks.status.NOTED_FROM", 0)
    motorpool.matrix(on="north-makers", workspace=workspace.root, **PROBE)
    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "manifest", None)  # No row may be read.
        assert states() == (dict.fromkeys(runs.values(), "done"), "motorpool report")
    (workspace.runs / runs["north-makers"] / "predictions.parquet").unlink()
    assert states()[1].startswith("motorpool matrix")
    row = workspace.manifest("south-makers").query("split == 'train'")["id"].iloc[0]
    edit(workspace, row, excluded="blurred")
    assert states()[0][runs["south-makers"]] == "stale"
    motorpool.build(workspace=workspace.root)
    assert states()[0][runs["south-makers"]] == "stale"


def test_nothing_goes_while_all_is_current(workspace):
    before = everything(workspace.root)
    cleaned = motorpool.clean(workspace=workspace.root)
    assert (cleaned.removed, cleaned.kept, everything(workspace.root)) == ((), (), before)


def test_what_a_removed_source_leaves_goes_and_the_rest_still_serves(workspace, runs, monkeypatch):
    score = motorpool.evaluate("north-makers", workspace=workspace.root)
    without_south(workspace)
    before = everything(workspace.root)
    said = CliRunner().invoke(main, ["-w", str(workspace.root), "clean", "--dry-run"]).stdout
    planned = motorpool.clean(dry_run=True, workspace=workspace.root)
    assert everything(workspace.root) == before and runs["south-makers"] in said

    cleaned = motorpool.clean(workspace=workspace.root)
    assert cleaned.removed == planned.removed
    assert removed_runs(cleaned) == {runs["fusion-makers"], runs["south-makers"]}
    freed = sum(map(len, before.values())) - sum(map(len, everything(workspace.root).values()))
    assert freed == pytest.approx(cleaned.bytes, rel=0.01)
    assert not [*workspace.cache.glob("scan/south/*/*")] and [
        *workspace.cache.glob("scan/north/*/*")
    ]
    assert sum(len(np.load(path)) for path in workspace.cache.rglob("*.npy")) == 14
    assert motorpool.clean(workspace=workspace.root).removed == ()

    shutil.rmtree(workspace.runs / runs["north-makers"])
    monkeypatch.setattr("benchmarks.data.squares.decoded", None)  # It must all be in the cache.
    assert motorpool.train("north-makers", workspace=workspace.root, **PROBE).cell == score


def test_the_users_files_stay_wherever_they_are(workspace, runs, tmp_path):
    without_south(workspace)
    own = ["notes.txt", ".my.draft", "cache/mine.npy", "cache/scan/south/x/notes.txt"]
    own += ["cache/previews/car.png", "runs/mine/config.txt", "crops/gone/labelled.jpg"]
    own += [f"runs/{runs['south-makers']}/figure.pdf", f"review/database/{DRAFT}"]
    own += [f"downloads/{DRAFT}", "reports/mine.csv", "cache/features/mine/features.npy"]
    paths = [write(workspace.root / name, "mine") for name in own]
    paths.append(write(tmp_path / f"elsewhere/{'a' * 32}.npy", "mine"))
    (workspace.cache / "features/link").symlink_to(tmp_path / "elsewhere")
    for path in paths:
        os.utime(path, (0, 0))
    cleaned = motorpool.clean(workspace=workspace.root)
    assert removed_runs(cleaned) == {runs["fusion-makers"]}
    assert [path.read_text() for path in paths] == ["mine"] * len(paths)
    assert "figure.pdf" in cleaned.kept[0].why


def test_a_draft_goes_unless_a_running_command_may_own_it(workspace, runs):
    run = workspace.runs / runs["north-makers"]
    dead = [write(workspace.root / name / DRAFT, "half") for name in ("", "manifests", "reports")]
    os.utime(dead[-1], (0, 0))
    live = write(run / DRAFT, "half")
    assert {each.path for each in motorpool.clean(workspace=workspace.root).removed} == set(dead)
    assert live.exists() and not any(path.exists() for path in dead)


def test_a_run_in_progress_stays_and_so_do_the_arrays(workspace, runs):
    without_south(workspace)
    arrays = everything(workspace.cache / "features")
    with held_by_another(workspace.runs / ".locks" / runs["south-makers"]):
        cleaned = motorpool.clean(workspace=workspace.root)
    assert removed_runs(cleaned) == {runs["fusion-makers"]}
    assert "in progress" in cleaned.kept[0].why
    assert everything(workspace.cache / "features") == arrays


def test_the_run_before_the_edits_stays_for_the_report_and_later_ones_go(workspace, runs):
    name, trained = "north-makers", []
    rows = workspace.manifest(name).query("split == 'train' and label == 'Ford'")
    for row in rows["id"][:2]:
        edit(workspace, row, make="Audi", model="A4")
        trained.append(motorpool.train(name, workspace=workspace.root, **PROBE).run)
    motorpool.report(workspace=workspace.root)
    compared = (workspace.reports / "edits.csv").read_text()
    cleaned = motorpool.clean(workspace=workspace.root)
    assert removed_runs(cleaned) == {trained[0]}
    assert "the report compares" in {k.path.name: k.why for k in cleaned.kept}[runs[name]]
    motorpool.report(workspace=workspace.root)
    assert (workspace.reports / "edits.csv").read_text() == compared and runs[name] in compared


def test_a_run_that_something_starts_from_stays(workspace, runs):
    without_south(workspace)
    follower = Run(workspace.runs / runs["south-makers"])
    follower.save(follower.record(), follows=(runs["fusion-makers"],))
    weights = f"../runs/{follower.id}/weights.safetensors"
    write(workspace.studies / "mine.toml", f'train = ["*"]\n[model]\nweights = "{weights}"\n')
    cleaned = motorpool.clean(workspace=workspace.root)
    assert (removed_runs(cleaned), len(cleaned.kept)) == (set(), 2)


def test_no_run_goes_while_a_build_is_due(workspace):
    settings = workspace.settings_file.read_text()
    without_south(workspace)
    workspace.settings_file.write_text(settings)
    cleaned = motorpool.clean(workspace=workspace.root)
    assert not cleaned.removed and "a build is due" in cleaned.kept[0].why
