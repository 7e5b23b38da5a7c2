"""A keypoint cell: saved answers against one test set's current points and groups."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from benchmarks.data.parts import Part, Parts
from benchmarks.keypoints import coco_ap, figures, results, runs
from benchmarks.keypoints.accuracy import ALPHA, Judged
from benchmarks.keypoints.coco_ap import Detections
from benchmarks.metrics.cells import SCORED, Cell, Measure, Scored, facts, rows_digest
from benchmarks.metrics.intervals import interval
from benchmarks.metrics.leaks import Exposure
from benchmarks.metrics.restored import groups_of
from benchmarks.training.runs import Run
from manifests import coco
from manifests.errors import MotorpoolError
from manifests.keypoint_arrays import Points, boxes
from manifests.keypoints import KeypointSchema


@dataclass(frozen=True, kw_only=True)
class PointCell(Cell):
    alpha: float
    test_points: int | None = None
    """How many of its schema's points the test rows have annotations of."""
    shared_points: int | None = None
    """Those that are scored, since the model learned them."""
    visible: int | None = None
    correct: int | None = None
    swapped: int | None = None
    """Of the misses, those that take left for right."""
    pck: float | None = None
    apk: float | None = None
    coco_ap: float | None = None
    pck_occluded: float | None = None
    pck_small: float | None = None
    pck_large: float | None = None
    error: float | None = None
    plate_error: float | None = None
    median_area: float | None = None
    mean_area: float | None = None
    """Of the boxes in every split of the test manifest, as Table 5.5 has them."""
    per_keypoint: dict[str, dict[str, float | None]] = field(default_factory=dict)
    with_leaks: dict[str, float] = field(default_factory=dict)
    """Only where the training or test set is a published form."""

    MEASURES: ClassVar[dict[str, Measure]] = {
        "pck": Measure("PCK"),
        "apk": Measure("APK"),
        "coco_ap": Measure("COCO AP"),
        "pck_occluded": Measure("PCK, occluded"),
        "pck_small": Measure("PCK, smallest third"),
        "pck_large": Measure("PCK, largest third"),
        "error": Measure("error (px)", share=False),
        "plate_error": Measure("corner error / plate width"),
        "median_area": Measure("median box (px²)", share=False),
        "mean_area": Measure("mean box (px²)", share=False),
    }

    def figures(self, with_leaks: bool = False) -> dict[str, float]:
        if with_leaks:
            return self.with_leaks
        return {key: value for key in self.MEASURES if (value := getattr(self, key)) is not None}

    def remarks(self) -> tuple[str, ...]:
        said = [f"{self.scored:,} vehicles"] if self.scored else []
        if self.shared_points and self.shared_points != self.test_points:
            said.append(f"{self.shared_points} of {self.test_points} points")
        return (*said, *[f"alpha {self.alpha:g}"] * (self.alpha != ALPHA))


@dataclass(frozen=True)
class Answered:
    """Test rows with their answers, in the points that are scored."""

    rows: pd.DataFrame
    judged: Judged
    schema: KeypointSchema
    detections: Detections | None = None
    """A file's own results, of which some may answer for no vehicle. `rows` then has `image`."""

    def take(self, kept: Any) -> "Answered":
        return replace(self, rows=self.rows[kept], judged=self.judged.take(kept))

    def measured(self) -> dict[str, float]:
        judged, found = self.judged, self.judged.found
        parts = figures.slices(self.rows, judged.box)
        image = self.rows["image"].to_numpy() if self.detections else coco.ids(self.rows)[1]
        answers = self.detections or Detections(image, found, coco_ap.scores(found[..., 2]))
        sigmas = self.schema.sigmas
        values = {
            "pck": judged.pck(),
            "apk": judged.apk(),
            "coco_ap": coco_ap.average_precision(image, judged.truth, judged.box, answers, sigmas),
            **{f"pck_{name}": judged.pck(at) for name, at in parts.items()},
            "error": figures.error(judged),
            "plate_error": figures.plate_error(judged, self.schema),
        }
        return {key: value for key, value in values.items() if value is not None}


def scorer(run: Run, train: Part, parts: Parts, alpha: float = ALPHA) -> Callable[[Part], Scored]:
    _check(alpha)

    def score(test: Part) -> Scored:
        known: dict[str, Any] = facts(run.id, train, test) | {"alpha": alpha}
        if (state := run.state) != "done":
            return Scored(PointCell(state=state, **known))
        shared = runs.shared_with(run.record(), test)
        if shared.schema is None:
            return Scored(PointCell(state="no shared points", **known))
        if (found := runs.found(run, test.test)) is None:
            return Scored(PointCell(state="not evaluated", **known))
        answered = Answered(test.test, runs.judged(found, shared, test, alpha), shared.schema)
        return _cell(answered, known, test, train, run.trained(), parts)

    return score


def score_file(
    path: Path, test: Part, train: Part | None, parts: Parts, alpha: float = ALPHA
) -> Scored:
    """A vehicle or a point that the file does not answer for is missed."""
    _check(alpha)
    every, schema = parts[test.header.name].rows, test.keypoint_schema
    detections, named = results.read(path, every, schema)
    at = pd.Index(every["id"]).get_indexer(test.test["id"])
    rows = test.test.assign(image=coco.ids(every)[1][at])
    given = results.assigned(detections, named, every, schema)[at]
    if (elsewhere := ~np.isin(detections.image, rows["image"])).all():
        raise MotorpoolError(
            f"{path} has no result for a test picture of {test.name}.\n"
            "Give results for the ids in annotations/test.json of today's COCO export."
        )
    found = np.where(given[:, None, None] < 0, np.nan, detections.found[given])
    judged = Judged(found, Points.of(rows["keypoints"], schema), boxes(rows), alpha)
    counts = {
        "test vehicles have no result, and all their points count as missed.": (
            (given < 0) & judged.truth.visible.any(axis=1)
        ).sum(),
        "results are for other pictures than the test rows', and were not used.": elsewhere.sum(),
    }
    notes = tuple(f"{count:,} {what}" for what, count in counts.items() if count)
    known = facts(None, train, test) | {"alpha": alpha, "notes": notes}
    answered = Answered(rows, judged, schema, detections)
    return _cell(answered, known, test, train, train.training if train else None, parts)


def _cell(
    answered: Answered,
    known: dict[str, Any],
    test: Part,
    train: Part | None,
    trained: pd.DataFrame | None,
    parts: Parts,
) -> Scored:
    annotated = answered.judged.truth.annotated
    whole = Points.of(test.test["keypoints"], test.keypoint_schema).annotated
    known |= {
        "test_points": int(whole.any(axis=0).sum()),
        "shared_points": int(annotated.any(axis=0).sum()),
    }
    if not answered.judged.truth.visible.any():
        return Scored(PointCell(state="no shared points", **known))
    answered = clean = answered.take(annotated.any(axis=1))
    if trained is not None:
        leaked = Exposure(trained, parts).leaked(answered.rows)
        known["leaked"] = int(leaked.sum())
        clean = answered.take(~leaked) if leaked.any() else answered
    judged = clean.judged
    area = boxes(test.rows)[:, 2:].prod(axis=1, dtype=float)
    sizes = {"median_area": float(np.median(area)), "mean_area": float(area.mean())}
    measured = clean.measured() | sizes if judged.truth.visible.any() else {}
    if train and (train.header.published or test.header.published):
        known["with_leaks"] = measured if clean is answered else answered.measured() | sizes
    if not measured:
        return Scored(PointCell(state="all leaked", **known))

    visible, table = judged.truth.visible, figures.per_point(judged, clean.schema)
    groups = pd.factorize(groups_of(clean.rows, parts))[0]
    low, high = interval(judged.correct[visible], pd.Series(groups.repeat(visible.sum(axis=1))))
    known |= measured | {"low": low, "high": high}
    known["per_keypoint"] = (
        table.astype(object).where(table.notna(), None).set_index("point").to_dict("index")
    )
    cell = PointCell(
        state=SCORED,
        scored=len(clean.rows),
        visible=int(visible.sum()),
        correct=int(judged.correct.sum()),
        swapped=int(table["swapped"].sum()),
        rows_digest=rows_digest(clean.rows),
        **known,
    )
    return Scored(cell, clean)


def _check(alpha: float) -> None:
    if not 0 < alpha <= 1:
        raise MotorpoolError(
            f"`--alpha` is {alpha}: it is a share of the box, above 0 and up to 1."
        )
