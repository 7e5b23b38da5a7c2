"""Every matrix that has been asked for, scored again with today's labels and groups."""

from collections import defaultdict
from dataclasses import dataclass

import pandas as pd

from benchmarks.data.parts import Part, Parts
from benchmarks.metrics import classes
from benchmarks.metrics.cells import SCORED, Cell, Scorer
from benchmarks.studies.plan import plan
from benchmarks.studies.study import remembered
from benchmarks.training.runs import Run, every_run
from manifests.errors import MotorpoolError
from manifests.schema import Level

MISTAKES = 12


@dataclass(frozen=True)
class Entry:
    """A cell, and what lies behind its score."""

    cell: Cell
    home: bool
    """Whether it tests on the held-out rows of what it trained on."""
    away: bool
    """Whether it tests only on sources that it never trained on."""
    per_class: pd.DataFrame | None = None
    confusions: pd.DataFrame | None = None
    mistakes: pd.DataFrame | None = None


@dataclass(frozen=True)
class Row:
    part: Part
    run: Run
    model: str
    entries: tuple[Entry | None, ...]


@dataclass(frozen=True)
class Board:
    study: str | None
    """None for runs that were trained one by one."""
    description: str
    command: str
    """What fills in its empty cells."""
    level: Level
    tests: tuple[Part, ...]
    rows: tuple[Row, ...]

    @property
    def entries(self) -> list[Entry]:
        return [entry for row in self.rows for entry in row.entries if entry]

    def pooled(self, where: str) -> float | None:
        """The share of right answers over all the `home`, or all the `away`, cells."""
        cells = [entry.cell for entry in self.entries if getattr(entry, where)]
        scored = sum(cell.scored or 0 for cell in cells)
        return sum(cell.correct or 0 for cell in cells) / scored if scored else None

    def is_uneven(self, test: Part) -> bool:
        """Whether the cells of a column score different rows."""
        cells = [entry.cell for entry in self.entries if entry.cell.test == test.name]
        return len({cell.rows_digest for cell in cells if cell.state == SCORED}) > 1


def gather(parts: Parts) -> tuple[list[Board], list[str]]:
    """The boards, and a sentence for each thing that is not shown."""
    boards, notes = [], []
    for asked in remembered(parts.workspace):
        study = asked.study
        try:
            grids, skipped = plan(study, parts)
        except MotorpoolError as error:
            grids, skipped = [], [f"The study {study.name} is not shown. {error}"]
        notes += skipped
        for grid in grids:
            rows = tuple(
                _row(
                    Run.of(parts.workspace, study.model, p),
                    p,
                    study.model.describe(),
                    grid.test,
                    parts,
                )
                for p in grid.train
            )
            boards.append(
                Board(study.name, study.description, asked.command, grid.level, grid.test, rows)
            )
    singles, stale = _single_runs(parts)
    return boards + singles, list(dict.fromkeys(notes + stale))


def _single_runs(parts: Parts) -> tuple[list[Board], list[str]]:
    by_level: dict[Level, list[tuple[Run, list[str]]]] = defaultdict(list)
    notes = []
    for run in every_run(parts.workspace):
        record = run.record()
        about = f"Run {run.id}, on {record.trained_on[0]},"
        if not run.current_names(parts):
            if record.tests:
                notes.append(f"{about} is stale and has no score here: its training rows changed.")
        elif record.state == "failed":
            notes.append(f"{about} failed. {record.error}")
        elif tests := [name for name in record.tests if parts.has(name)]:
            by_level[record.level].append((run, tests))
    boards = []
    for level, runs in by_level.items():
        columns = tuple(parts[name] for name in sorted({n for _, tests in runs for n in tests}))
        rows = []
        for run, tests in runs:
            asked = tuple(column if column.name in tests else None for column in columns)
            model = run.record().config.describe()
            rows += [
                _row(run, parts[name], model, asked, parts) for name in run.current_names(parts)
            ]
        description = "Models from `motorpool train`, on the sets that they were evaluated on."
        boards.append(Board(None, description, "motorpool evaluate", level, columns, tuple(rows)))
    return boards, notes


def _row(run: Run, part: Part, model: str, tests: tuple[Part | None, ...], parts: Parts) -> Row:
    scorer = Scorer(run, part.name, parts)
    seen = set(part.training["source"].unique())

    def entry(test: Part) -> Entry:
        cell, rows = scorer.cell(test)
        where = test.name == part.name, seen.isdisjoint(test.test["source"].unique())
        if rows is None:
            return Entry(cell, *where)
        mistakes = classes.worst_mistakes(rows, MISTAKES)
        return Entry(cell, *where, classes.per_class(rows), classes.confusions(rows), mistakes)

    return Row(part, run, model, tuple(entry(test) if test else None for test in tests))
