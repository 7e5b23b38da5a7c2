"""The state of each run, study and the report, read from disk."""

from dataclasses import dataclass

from benchmarks.data.parts import Parts
from benchmarks.studies.plan import plan
from benchmarks.studies.study import remembered
from benchmarks.training.runs import every_run
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace


@dataclass(frozen=True)
class RunState:
    id: str
    trained_on: str
    model: str
    state: str
    """`done`, `failed`, `unfinished`, or `stale` if its training rows have changed."""
    error: str | None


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
