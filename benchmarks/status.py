"""The state of each run, study and the report, read from disk."""

from dataclasses import dataclass

from benchmarks.data.parts import Parts
from benchmarks.studies.plan import plan
from benchmarks.studies.study import Study, remembered
from benchmarks.training.runs import Run, every_run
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


def runs_and_studies(workspace: Workspace) -> tuple[tuple[RunState, ...], list[str]]:
    """Every run, and the names of the studies that lack a finished run for today's manifests."""
    parts = Parts(workspace)
    wanted = [(study.name, _runs_of(study, parts)) for study in remembered(workspace)]
    current = {run for _, runs in wanted for run in runs}
    states = []
    for run in every_run(workspace):
        record = run.record()
        state = "stale" if run not in current and run.is_stale(parts) else record.state
        states.append(
            RunState(run.id, record.trained_on, record.config.describe(), state, record.error)
        )
    behind = [name for name, runs in wanted if any(run.state != "done" for run in runs)]
    return tuple(sorted(states, key=lambda run: run.trained_on)), list(dict.fromkeys(behind))


def _runs_of(study: Study, parts: Parts) -> list[Run]:
    try:
        grids = plan(study, parts)[0]
    except MotorpoolError:  # It names a manifest that is gone, as the report says.
        return []
    return [Run.of(parts.workspace, study.model, part) for grid in grids for part in grid.train]
