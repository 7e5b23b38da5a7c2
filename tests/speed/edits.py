"""The edit log at 500,000 synthetic rows: one edit, and then a log of 100,000."""

import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from curation.edits.writing import Change, append
from manifests import spreadsheets
from tests.speed.build import SHARES, workspace_of
from tests.speed.timing import seconds, show

ROWS, EDITS = 500_000, 100_000


def timings(workspace):
    def command(job, *words):
        line = [sys.executable, "-m", "motorpool", "-w", workspace.root, *words]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        wall = seconds(subprocess.run, line, check=True, capture_output=True)
        return job, wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    def after_one_edit(source, job):
        row = chance.choice(workspace.manifest(f"{source}-makers", ["id"])["id"].array)
        append(workspace, "ana", [Change(row, {"make": "Kia"})])
        return command(job, "build")

    chance = random.Random(0)
    yield command("first `build`", "build")
    for source in SHARES:
        yield after_one_edit(source, f"`build` after one edit to {source}")

    rows = workspace.manifest("fusion-models", ["id", "make", "model"]).sample(
        EDITS, random_state=0
    )
    table = workspace.root / "fixes.csv"
    spreadsheets.write(table, rows.assign(id=rows["id"].array[::-1]))
    yield command(f"`edits import` of {EDITS:,} rows", "edits", "import", table)
    yield command("`build` after it", "build")
    yield after_one_edit("vmmrdb", "`build` after one more edit")
    yield command("`build` with no change", "build")
    yield command("`edits list`", "edits", "list")
    yield command("`edits undo`", "edits", "undo")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        found = list(timings(workspace_of(Path(scratch), ROWS)))
    show(f"Seconds at {ROWS:,} rows, with start-up", ("command", "wall", "CPU"), found)
