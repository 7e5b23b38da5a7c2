"""Every matrix that has been asked for, scored again with today's labels and groups."""

from collections import defaultdict
from dataclasses import dataclass, replace

from benchmarks.data.parts import Part, Parts
from benchmarks.metrics.cells import SCORED, Cell, Details, Scored
from benchmarks.studies import tasks
from benchmarks.studies.plan import Grid, plan
from benchmarks.studies.scoring import scored
from benchmarks.studies.study import Request, key, remembered
from benchmarks.studies.summary import Summary, summary
from benchmarks.training.runs import AnyConfig, Run, every_run
from manifests.errors import MotorpoolError
from manifests.schema import Level


@dataclass(frozen=True)
class Entry:
    """A cell, and what lies behind its score."""

    cell: Cell
    home: bool
    """Whether it tests on the held-out rows of what it trained on."""
    away: bool
    """Whether it tests only on sources that it never trained on."""
    details: Details | None


@dataclass(frozen=True)
class Row:
    part: Part
    run: Run
    config: AnyConfig
    entries: tuple[Entry | None, ...]
    label: str = ""
    """Its variant and seed, where the board has several."""

    @property
    def model(self) -> str:
        return self.config.describe()


@dataclass(frozen=True)
class Board:
    study: str | None
    """None for runs that were trained one by one."""
    file: str
    """How the names of its CSV and LaTeX files begin."""
    description: str
    command: str
    """What fills in its empty cells."""
    level: Level
    tests: tuple[Part, ...]
    rows: tuple[Row, ...]
    summary: Summary | None = None
    """Of its whole study, on that study's first board."""

    @property
    def task(self) -> tasks.Task:
        return tasks.of(self.level)

    @property
    def entries(self) -> list[Entry]:
        return [entry for row in self.rows for entry in row.entries if entry]

    @property
    def model(self) -> str | None:
        """Where all its rows have the same."""
        models = {row.model for row in self.rows}
        return models.pop() if len(models) == 1 else None

    def pooled(self, where: str) -> float | None:
        """The score over all the `home`, or all the `away`, cells, each by its number of rows."""
        cells = [entry.cell for entry in self.entries if getattr(entry, where)]
        pairs = [(score, c.scored) for c in cells if c.scored and (score := c.score()) is not None]
        total = sum(count for _, count in pairs)
        return sum(score * count for score, count in pairs) / total if total else None

    def is_uneven(self, test: Part) -> bool:
        """Whether the cells of a column score different rows."""
        cells = [entry.cell for entry in self.entries if entry.cell.test == test.name]
        return len({cell.rows_digest for cell in cells if cell.state == SCORED}) > 1


def gather(parts: Parts) -> tuple[list[Board], list[str]]:
    """The boards, and a sentence for each thing that is not shown."""
    boards, notes = [], []
    requests = remembered(parts.workspace)
    names = [asked.study.name.casefold() for asked in requests]
    for asked in requests:
        name = asked.study.name
        try:
            grids, skipped = plan(asked, parts)
        except MotorpoolError as error:
            grids, skipped = [], [f"The study {name} is not shown. {error}"]
        notes += skipped
        file = name if names.count(name.casefold()) == 1 else f"{name}-{key(asked)[:6]}"
        own = [_board(asked, file, grid, parts) for grid in grids]
        if own:
            cells = [entry.cell for board in own for entry in board.entries]
            boards += [replace(own[0], summary=summary(asked, grids, cells)), *own[1:]]
    singles, stale = _single_runs(parts)
    return boards + singles, list(dict.fromkeys(notes + stale))


def _board(asked: Request, file: str, grid: Grid, parts: Parts) -> Board:
    rows, several = [], len({row.variant.name for row in grid.rows}) > 1
    for row, found in scored(grid, parts):
        entries = {
            test.name: _entry(each, row.part, test, parts)
            for test, each in zip(row.tests, found, strict=True)
        }
        words = (row.variant.name * several, "" if row.seed is None else f"seed {row.seed}")
        cells = tuple(entries.get(test.name) for test in grid.tests)
        rows.append(Row(row.part, row.run, row.config, cells, ", ".join(filter(None, words))))
    study = asked.study
    return Board(
        study.name, file, study.description, asked.command, grid.level, grid.tests, tuple(rows)
    )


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
        names = sorted({name for _, tests in runs for name in tests})
        columns = tuple(parts[name] for name in names if parts[name].header.level == level)
        rows = []
        for run, tests in runs:
            for part in (parts[name] for name in run.current_names(parts)):
                scorer = tasks.of(level).scorer(run, part, parts)
                entries = tuple(
                    _entry(scorer(test), part, test, parts) if test.name in tests else None
                    for test in columns
                )
                rows.append(Row(part, run, run.record().config, entries))
        about = "Models from `motorpool train`, on the sets that they were evaluated on."
        boards.append(
            Board(None, "single-runs", about, "motorpool evaluate", level, columns, tuple(rows))
        )
    return boards, notes


def _entry(found: Scored, train: Part, test: Part, parts: Parts) -> Entry:
    away = set(train.training["source"].unique()).isdisjoint(test.test["source"].unique())
    has_score = found.cell.state == SCORED
    details = tasks.of(test.header.level).details(found, parts) if has_score else None
    return Entry(found.cell, test.name == train.name, away, details)
