"""The task of telling classes apart, as studies and the report see it."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.data.parts import Part, Parts
from benchmarks.metrics import classes, outside
from benchmarks.metrics.answers import among
from benchmarks.metrics.cells import Cell, Details, Scored
from benchmarks.metrics.classifiers import ClassCell, Scorer
from benchmarks.metrics.confidence import Covered
from benchmarks.studies.tasks import Task
from benchmarks.training import train as training
from benchmarks.training.config import Config
from benchmarks.training.runs import Run

_MISTAKES = 12


def _seconds(config: Config, part: Part) -> float:
    from benchmarks.training import estimate

    return estimate.seconds(config, part)


def _shared_seconds(*arguments: Any) -> float:
    from benchmarks.training import estimate

    return estimate.shared_seconds(*arguments)


def _against(ours: Scored, theirs: Scored, name: str) -> Cell:
    """On the rows that both score."""
    cell = ours.cell
    assert isinstance(cell, ClassCell)
    if ours.rows is None or theirs.rows is None:
        return cell
    sizes = pd.Series({each.label: each.training_rows for each in cell.per_class}, dtype=object)
    own = classes.per_class(ours.rows[among(ours.rows["id"], theirs.rows["id"])], sizes)
    other = classes.per_class(theirs.rows[among(theirs.rows["id"], ours.rows["id"])])
    return replace(cell, against=classes.difference(own, other, name)) if own else cell


def _details(scored: Scored, parts: Parts) -> Details:
    cell, mistakes = scored.cell, classes.worst_mistakes(scored.rows, _MISTAKES)
    assert isinstance(cell, ClassCell)
    slices = [
        (by, name, each.rows, each.top1)
        for by, found in (("source", cell.by_source), ("view", cell.by_view))
        for name, each in found.items()
    ]
    if cell.tracks:
        slices.append(("track", "all", cell.tracks, cell.track_top1 or 0.0))
    tables = {
        "per_class": _frame(classes.ClassScore, cell.per_class),
        "confusions": classes.confusions(scored.rows),
        "mistakes": mistakes[["id", "source", "path", "label", "predicted", "confidence"]],
        "slices": pd.DataFrame(slices, columns=["by", "name", "rows", "top1"]),
        "class_sizes": _frame(classes.Band, cell.by_class_size),
        "coverage": _frame(Covered, cell.coverage),
    }
    if cell.against:
        changes = _frame(classes.Change, cell.against.classes)
        tables["differences"] = changes.assign(against=cell.against.other)
    return Details(tables, {"mistakes": mistakes[[*tables["mistakes"].columns, "digest"]]})


def _frame(kind: Any, records: tuple[Any, ...]) -> pd.DataFrame:
    names = [each.name for each in fields(kind)]
    table = pd.DataFrame([[getattr(r, name) for name in names] for r in records], columns=names)
    return table.astype({"training_rows": "Int64"}) if "training_rows" in names else table


TASK = Task(
    config=Config,
    cell=ClassCell,
    untrainable=training.untrainable,
    train=training.train,
    prerequisites=training.prerequisites,
    seconds=_seconds,
    shared_seconds=_shared_seconds,
    predict=training.predict,
    unpredicted=Run.unpredicted,
    scorer=Scorer,
    score_file=outside.score,
    options=("threshold",),
    against=_against,
    details=_details,
    template=Path(__file__).parents[1] / "report" / "templates" / "classes.html",
)
