"""`matrix`: train a study's runs, and score each on each of its test sets."""

from dataclasses import dataclass

from benchmarks import status
from benchmarks.cluster import running
from benchmarks.data.parts import Parts
from benchmarks.metrics.cells import Cell
from benchmarks.studies import study as studies
from benchmarks.studies.plan import plan
from benchmarks.studies.scoring import scored
from benchmarks.studies.summary import Summary, differences, summary
from benchmarks.training.runs import Run
from manifests.schema import Level
from manifests.workspace import Workspace


@dataclass(frozen=True)
class Table:
    level: Level
    cells: tuple[Cell, ...]
    """Row by row."""


@dataclass(frozen=True)
class Matrix:
    study: str
    model: str
    """In words: one line for each variant."""
    tables: tuple[Table, ...]
    summary: Summary | None
    trained: tuple[str, ...]
    """The runs that were trained now, and not found finished."""
    failures: tuple[str, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class PlannedRun:
    run: str
    variant: str
    train: str
    rows: int
    tests: tuple[str, ...]
    """None of them for a run that only prepares another."""
    model: str
    state: str
    seconds: float
    """An estimate for this machine; 0 for a run that is done."""


@dataclass(frozen=True)
class DryRun:
    study: str
    runs: tuple[PlannedRun, ...]
    seconds: float
    differences: tuple[str, ...]
    notes: tuple[str, ...]


def matrix(
    workspace: Workspace, request: studies.Request, where: running.Where | None = None
) -> Matrix:
    """A run that fails does not stop the others, though a backbone that cannot be loaded does."""
    parts = Parts(workspace)
    grids, notes = plan(request, parts)
    if not grids:
        notes.append(f"The study {request.study.name} finds nothing to train on.")
    trained, failures = running.run(request, grids, parts, where)
    if status.is_large(workspace):
        status.progress(workspace)  # So that `status` need not work it out.
    tables = tuple(
        Table(grid.level, tuple(each.cell for _, found in scored(grid, parts) for each in found))
        for grid in grids
    )
    used = {row.variant.name for grid in grids for row in grid.rows} or request.models
    models = {name: model.describe() for name, model in request.models.items() if name in used}
    lines = (f"{name}: {words}" if len(models) > 1 else words for name, words in models.items())
    return Matrix(
        study=request.study.name,
        model="\n".join(lines),
        tables=tables,
        summary=summary(request, grids, [cell for table in tables for cell in table.cells]),
        trained=tuple(trained),
        failures=tuple(dict.fromkeys(failures)),
        notes=tuple(notes),
    )


def dry_run(workspace: Workspace, request: studies.Request) -> DryRun:
    """What `matrix` would train. Nothing is trained, downloaded or remembered."""
    grids, notes = plan(request, Parts(workspace))
    runs: dict[Run, PlannedRun] = {}
    counted: set[object] = set()
    for grid in grids:
        for row in grid.rows:
            first = [] if row.run.state == "done" else grid.task.prerequisites(row.config, row.part)
            for config, tests in (*((other, ()) for other in first), (row.config, row.tests)):
                run = Run.of(workspace, config, row.part)
                if run in runs and (runs[run].tests or not tests):
                    continue
                seconds = 0.0
                if run.state != "done":
                    seconds = grid.task.seconds(config, row.part) + grid.task.shared_seconds(
                        workspace, config, [row.part, *tests], counted
                    )
                runs[run] = PlannedRun(
                    run=run.id,
                    variant=row.variant.name,
                    train=row.part.name,
                    rows=len(row.part.training),
                    tests=tuple(test.name for test in tests),
                    model=config.describe(),
                    state=run.state,
                    seconds=seconds,
                )
    return DryRun(
        study=request.study.name,
        runs=tuple(runs.values()),
        seconds=sum(run.seconds for run in runs.values()),
        differences=differences(request, grids) if request.study.paper else (),
        notes=tuple(notes),
    )
