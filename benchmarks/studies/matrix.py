"""`matrix`: train a study's runs, and score each on each of its test sets."""

from dataclasses import dataclass

from benchmarks.data.parts import Parts
from benchmarks.metrics.cells import Cell, Scorer
from benchmarks.studies import study as studies
from benchmarks.studies.plan import plan
from benchmarks.training.runs import Run
from benchmarks.training.train import RunFailed, predict, train
from manifests.progress import log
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
    tables: tuple[Table, ...]
    trained: tuple[str, ...]
    """The runs that were trained now, and not found finished."""
    failures: tuple[str, ...]
    notes: tuple[str, ...]


def matrix(workspace: Workspace, request: studies.Request) -> Matrix:
    """A run that fails does not stop the others, though a backbone that cannot be loaded does."""
    study, parts = request.study, Parts(workspace)
    grids, notes = plan(study, parts)
    if not grids:
        notes.append(f"The study {study.name} finds nothing to train on.")
    tables, trained, failures = [], [], []
    for grid in grids:
        cells = []
        for part in grid.train:
            run = Run.of(workspace, study.model, part)
            try:
                if train(workspace, study.model, part)[1]:
                    trained.append(run.id)
                studies.remember(workspace, request)
                predict(workspace, run, list(grid.test))
            except RunFailed as error:
                log.error("%s", error)
                failures.append(str(error))
                studies.remember(workspace, request)
            scorer = Scorer(run, part.name, parts)
            cells += [scorer.cell(test)[0] for test in grid.test]
        tables.append(Table(grid.level, tuple(cells)))
    return Matrix(
        study.name,
        study.model.describe(),
        tuple(tables),
        tuple(trained),
        tuple(failures),
        tuple(notes),
    )
