"""A classifier's cell."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import pandas as pd
import pyarrow as pa

from benchmarks.data.parts import Part, Parts
from benchmarks.metrics import answers, classes, confidence, edits
from benchmarks.metrics.cells import SCORED, Cell, Measure, Scored, facts, rows_digest
from benchmarks.metrics.intervals import interval
from benchmarks.metrics.leaks import Exposure
from benchmarks.metrics.restored import groups_of
from benchmarks.training.runs import TOP, Record, Run, find_predictions


@dataclass(frozen=True, kw_only=True)
class ClassCell(Cell):
    MEASURES: ClassVar[dict[str, Measure]] = {
        "top1": Measure("top-1"),
        "top3": Measure("top-3"),
        "top5": Measure("top-5"),
        "top1_front": Measure("top-1 front"),
        "top1_rear": Measure("top-1 rear"),
        "track_top1": Measure("top-1 by track"),
        "precision": Measure("macro precision"),
        "recall": Measure("macro recall"),
        "weighted_precision": Measure("weighted precision"),
        "weighted_recall": Measure("weighted recall"),
        "confidence_right": Measure("confidence when right"),
        "confidence_wrong": Measure("confidence when wrong"),
    }

    test_classes: int
    shared_classes: int | None = None
    """The test set's classes that the model knows. Rows of the others are not scored."""
    correct: int | None = None
    missing: int = 0
    """Scored rows that a file gave no answer for. They count as wrong."""
    top1: float | None = None
    top3: float | None = None
    top5: float | None = None
    top1_front: float | None = None
    top1_rear: float | None = None
    track_top1: float | None = None
    tracks: int | None = None
    precision: float | None = None
    recall: float | None = None
    weighted_precision: float | None = None
    weighted_recall: float | None = None
    confidence_right: float | None = None
    confidence_wrong: float | None = None
    mean_over_sources: float | None = None
    """Only where the scored rows come from several."""
    top1_with_leaks: float | None = None
    with_leaks: dict[str, float] = field(default_factory=dict)
    """Every measure, only where the training or test set is a published form."""
    by_source: dict[str, answers.Slice] = field(default_factory=dict)
    by_view: dict[str, answers.Slice] = field(default_factory=dict)
    by_class_size: tuple[classes.Band, ...] = ()
    coverage: tuple[confidence.Covered, ...] = ()
    per_class: tuple[classes.ClassScore, ...] = field(default=(), repr=False)
    against: classes.Difference | None = field(default=None, repr=False)

    def figures(self, with_leaks: bool = False) -> dict[str, float]:
        if with_leaks:
            return self.with_leaks if self.state == SCORED else {}
        return {key: value for key in self.MEASURES if (value := getattr(self, key)) is not None}

    def remarks(self) -> tuple[str, ...]:
        said = [
            f"{self.correct:,} of {self.scored:,} pictures",
            f"{self.shared_classes:,} of {self.test_classes:,} classes",
        ]
        if self.top1_front is not None and self.top1_rear is not None:
            said.append(f"front {self.top1_front:.1%}, rear {self.top1_rear:.1%}")
        if self.mean_over_sources is not None:
            said.append(f"source mean {self.mean_over_sources:.1%}")
        return tuple(said)


@dataclass(frozen=True)
class Model:
    """What is known of the model behind some answers."""

    run: str | None
    train: Part | None
    exposure: Exposure | None
    sizes: pd.Series | None
    """Its training rows, by class."""
    ranks: int = TOP
    """How many answers it gives for each row."""


def judged(
    model: Model, test: Part, rows: pd.DataFrame, parts: Parts, threshold: float | None = None
) -> Scored:
    """The cell of `rows`: those of `test` in the model's classes, with its answers."""
    known = unscored(model.run, model.train, test) | {"shared_classes": rows["label"].nunique()}
    if rows.empty:
        return Scored(ClassCell(state="no shared classes", **known))
    if model.exposure:
        leaked = model.exposure.leaked(rows)
        known["leaked"] = int(leaked.sum())
        if leaked.all():
            return Scored(ClassCell(state="all leaked", **known))
        if test.header.published or (model.train and model.train.header.published):
            leaky = _figures(rows, classes.per_class(rows), model.ranks)[0]
            known |= {"with_leaks": leaky, "top1_with_leaks": leaky["top1"]}
        rows = rows[~leaked] if leaked.any() else rows
    per_class, sources = classes.per_class(rows, model.sizes), answers.sliced(rows, "source")
    for found in _figures(rows, per_class, model.ranks):
        known |= found
    known["low"], known["high"] = interval(rows["correct"].to_numpy(), groups_of(rows, parts))
    if len(sources) > 1:
        known["mean_over_sources"] = sum(each.top1 for each in sources.values()) / len(sources)
    cell = ClassCell(
        state=SCORED,
        scored=len(rows),
        correct=int(rows["correct"].sum()),
        missing=int((rows["predicted"] == answers.NO_ANSWER).sum()),
        rows_digest=rows_digest(rows),
        edits=edits.counted(test, rows, model.run, parts),
        by_source=sources,
        by_class_size=classes.by_size(per_class),
        coverage=confidence.coverage(rows, (*confidence.THRESHOLDS, threshold or 0.0)),
        per_class=per_class,
        **known,
    )
    return Scored(cell, rows)


def unscored(run: str | None, train: Part | None, test: Part) -> dict[str, Any]:
    return facts(run, train, test) | {"test_classes": test.test["label"].nunique()}


def _figures(
    rows: pd.DataFrame, per_class: tuple[classes.ClassScore, ...], ranks: int
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The measures that are known, and the slices that some of them come from."""
    views, tracks = answers.sliced(rows, "view"), answers.by_track(rows)
    found = {
        **{f"top{k}": float((rows["rank"] <= k).mean()) for k in (1, 3, 5) if k <= ranks},
        **{f"top1_{view}": views[view].top1 for view in ("front", "rear") if view in views},
        "track_top1": tracks.top1 if tracks else None,
        **classes.averages(per_class),
        "confidence_right": confidence.mean(rows, correct=True),
        "confidence_wrong": confidence.mean(rows, correct=False),
    }
    known = {key: value for key, value in found.items() if value is not None}
    return known, {"by_view": views, "tracks": tracks.rows if tracks else None}


@dataclass
class Scorer:
    """Scores one run."""

    run: Run
    train: Part
    parts: Parts
    threshold: float | None = None

    def __call__(self, test: Part) -> Scored:
        known = unscored(self.run.id, self.train, test)
        if (state := self.run.state) != "done":
            return Scored(ClassCell(state=state, **known))
        rows = self.record.of_its_classes(test.test)
        known["shared_classes"] = rows["label"].nunique()
        if rows["pixels"].isna().any():
            return Scored(ClassCell(state="no 3D boxes", **known))
        at = find_predictions(self.predictions, rows)
        if at.null_count:
            return Scored(ClassCell(state="not evaluated", **known))
        rows = answers.answered(rows, self.predictions.take(at))
        return judged(self.model, test, rows, self.parts, self.threshold)

    @cached_property
    def record(self) -> Record:
        return self.run.record()

    @cached_property
    def predictions(self) -> pa.Table:
        return self.run.predictions()

    @cached_property
    def model(self) -> Model:
        trained = self.run.trained()
        sizes = trained["label"].value_counts()
        return Model(self.run.id, self.train, Exposure(trained, self.parts), sizes)
