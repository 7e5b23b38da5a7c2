"""Classifiers' scores before and after people's edits, both from saved predictions."""

from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.data.parts import Part, Parts
from benchmarks.metrics import answers, edits
from benchmarks.metrics.cells import Cell
from benchmarks.metrics.classifiers import ClassCell, Scorer
from benchmarks.report.boards import Board, Row
from benchmarks.training.runs import Record, Run, every_run, find_predictions
from manifests.schema import TEXT


@dataclass(frozen=True)
class Revision:
    """One cell's top-1. `earlier_run` is `run` itself, unless edits have left a run stale."""

    run: str
    earlier_run: str
    train: str
    test: str
    model: str
    before: float
    """The earlier run, on the labels as they were."""
    before_rows: int
    earlier_run_now: float | None
    """The earlier run, on today's labels. Only where that run is stale."""
    after: float | None
    after_rows: int | None
    relabelled: int
    removed: int
    prompted: int
    """Test rows that were changed at a model's prompting."""


def gather(boards: list[Board], parts: Parts) -> list[Revision]:
    if not parts.workspace.edits_file.exists():
        return []
    done = {run: run.record() for run in every_run(parts.workspace) if run.state == "done"}
    found: dict[tuple[str, str, str], Revision | None] = {}
    for board in (each for each in boards if each.task.cell is ClassCell):
        for row in board.rows:
            if not (run := earlier_run(row, done, parts)):
                continue
            earlier = Scorer(run, row.part, parts)
            for test, entry in zip(board.tests, row.entries, strict=True):
                if entry and (place := (row.run.id, row.part.name, test.name)) not in found:
                    found[place] = _revision(earlier, row, test, entry.cell, parts)
    return list(filter(None, found.values()))


def earlier_run(row: Row, done: dict[Run, Record], parts: Parts) -> Run | None:
    """Of the runs of this model on this part, the one whose labels were nearest the unedited."""
    own = row.run if row.run in done else None
    training, gone = row.part.training, edits.removed(row.part, parts, test=False)
    if gone.empty and not training["relabelled"].eq(True).any():
        return own
    alike = [
        run
        for run, record in done.items()
        if row.part.name in record.trained_on and record.config.identity == row.config.identity
    ]
    wanted = _labelled(edits.unedited(training, gone))
    return min(
        alike, key=lambda run: (len(_labelled(run.trained()) ^ wanted), run != own), default=own
    )


def _labelled(rows: pd.DataFrame) -> set[str]:
    return set((rows["id"] + " " + rows["label"]).tolist())


def _revision(earlier: Scorer, row: Row, test: Part, cell: Cell, parts: Parts) -> Revision | None:
    stale = earlier.run != row.run
    if not stale and not cell.edits:
        return None
    now = _answered(earlier, test.test)
    edited = cell.edits or edits.counted(test, now, row.run.id, parts)
    before = _answered(earlier, edits.unedited(test.test, edits.removed(test, parts)))
    if before.empty:
        return None
    edited = edited or edits.Edited(0, 0, 0, 0)
    return Revision(
        run=row.run.id,
        earlier_run=earlier.run.id,
        train=row.part.name,
        test=test.name,
        model=row.model,
        before=float(before["correct"].mean()),
        before_rows=len(before),
        earlier_run_now=float(now["correct"].mean()) if stale and len(now) else None,
        after=cell.score(),
        after_rows=cell.scored,
        relabelled=edited.relabelled,
        removed=edited.removed,
        prompted=edited.prompted,
    )


def _answered(scorer: Scorer, rows: pd.DataFrame) -> pd.DataFrame:
    """Those of `rows` that the run can be scored on and has answered, without leaks."""
    saved, record = scorer.predictions, scorer.record
    rows = rows[rows["label"].isin(record.classes) & answers.among(rows["id"], saved["id"])]
    if record.level == "source":
        rows = rows[rows["source"].isin(record.sources)]
    assert scorer.model.exposure
    rows = rows[~scorer.model.exposure.leaked(rows)]
    newest = pc.index_in(pa.array(rows["id"], TEXT), saved["id"])
    return answers.answered(rows, saved.take(pc.coalesce(find_predictions(saved, rows), newest)))
