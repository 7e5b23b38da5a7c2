"""The state of each run, study and the report, read from disk."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from benchmarks.data.parts import Parts
from benchmarks.studies.plan import plan
from benchmarks.studies.study import remembered
from benchmarks.training.runs import every_run
from manifests import digests
from manifests.documents import read_record
from manifests.errors import MotorpoolError
from manifests.files import write_text
from manifests.workspace import Workspace

NOTED_FROM = 100_000
"""Rows in all manifests. With fewer, the states are soon worked out again."""


@dataclass(frozen=True)
class RunState:
    id: str
    trained_on: str
    model: str
    state: str
    """`done`, `failed`, `unfinished`, or `stale` if its training rows have changed."""
    error: str | None


class Progress(BaseModel):
    inputs: str
    runs: tuple[RunState, ...]
    study: str | None
    """As `unfinished_study`."""


def progress(workspace: Workspace) -> Progress:
    """To tell a stale run takes all its rows, so in a large workspace the answer is cached."""
    file, inputs = workspace.cache / "progress.json", _inputs(workspace)
    with suppress(OSError, MotorpoolError):
        if (noted := read_record(file, Progress)).inputs == inputs:
            return noted
    parts = Parts(workspace)
    found = Progress(inputs=inputs, runs=runs(parts), study=unfinished_study(parts))
    if found.runs and is_large(workspace) and _inputs(workspace) == inputs:
        with suppress(OSError):  # The workspace may be someone else's.
            write_text(file, found.model_dump_json())
    return found


def is_large(workspace: Workspace) -> bool:
    headers = map(workspace.manifest_header, workspace.manifest_names())
    return sum(sum(header.splits.values()) for header in headers) >= NOTED_FROM


def _inputs(workspace: Workspace) -> str:
    stamps = []
    for path in sorted(workspace.runs.glob("*/[!.]*.parquet")):
        with suppress(FileNotFoundError):
            stamps.append((path.parent.name, path.name, path.stat().st_mtime_ns))
    return digests.of_values(
        digests.of_code(Path(__file__).parent),
        [*workspace.roots()],
        [(name, workspace.manifest_header(name).digest) for name in workspace.manifest_names()],
        digests.of_files(run.folder / "config.json" for run in every_run(workspace)),
        [request.model_dump(mode="json") for request in remembered(workspace)],
        stamps,
    )


def runs(parts: Parts) -> tuple[RunState, ...]:
    states = []
    for run in every_run(parts.workspace):
        record, names = run.record(), run.current_names(parts)
        state = run.state if names else "stale"
        name = (names or record.trained_on)[0]
        states.append(RunState(run.id, name, record.config.describe(), state, record.error))
    return tuple(sorted(states, key=lambda run: run.trained_on))


def trained_on(workspace: Workspace) -> set[str]:
    """The built manifests that have runs."""
    names = (name for run in every_run(workspace) for name in run.record().trained_on)
    return {name.partition(":")[0] for name in names} & {*workspace.manifest_names()}


def unfinished_study(parts: Parts) -> str | None:
    """The command of a study that lacks a run or a prediction for today's manifests."""
    for request in remembered(parts.workspace):
        try:
            grids = plan(request, parts)[0]
        except MotorpoolError:  # It names a manifest that is gone, as the report says.
            continue
        for grid in grids:
            for row in grid.rows:
                done = row.run.state == "done"
                if not done or (row.tests and len(grid.task.unpredicted(row.run, row.tests))):
                    return request.command
    return None
