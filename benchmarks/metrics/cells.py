"""A cell: one run's saved predictions against one test set's current labels and groups."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.data.parts import Part, Parts
from benchmarks.metrics.intervals import interval
from benchmarks.training.runs import Record, Run, find_predictions
from manifests import digests
from manifests.schema import TEXT

SCORED = "scored"


@dataclass(frozen=True)
class Cell:
    run: str
    train: str
    test: str
    state: str
    """`scored`, or why there is no score: `failed`, `not trained`, `no shared classes`..."""
    test_rows: int
    test_classes: int
    partial: bool
    """Whether either side is a published form of which only a part could be built."""
    shared_classes: int | None = None
    """The test set's classes that the model knows. Rows of the others are not scored."""
    leaked: int | None = None
    """Rows of those classes that are left out because the run trained on their group."""
    scored: int | None = None
    correct: int | None = None
    top1: float | None = None
    low: float | None = None
    high: float | None = None
    """With `low`, the 95% interval of `top1`."""
    top5: float | None = None
    top1_with_leaks: float | None = None
    """Only where the training or test set is a published form."""
    by_source: dict[str, float] = field(default_factory=dict)
    mean_over_sources: float | None = None
    """Only where the scored rows come from several."""
    rows_digest: str | None = None
    """Equal in two cells that score the same rows."""


@dataclass
class Scorer:
    """Scores one run."""

    run: Run
    train: str
    parts: Parts

    def cell(self, test: Part) -> tuple[Cell, pd.DataFrame | None]:
        """The cell and, if it has a score, the rows behind it."""
        headers = test.header, self.parts[self.train].header
        facts: dict = {
            "run": self.run.id,
            "train": self.train,
            "test": test.name,
            "test_rows": len(test.test),
            "test_classes": test.test["label"].nunique(),
            "partial": any(header.partial for header in headers),
        }
        if (state := self.run.state) != "done":
            return Cell(state=state, **facts), None
        rows = self._record.of_its_classes(test.test)
        facts["shared_classes"] = rows["label"].nunique()
        if rows.empty:
            return Cell(state="no shared classes", **facts), None
        at = find_predictions(self._predictions, rows)
        if at.null_count:
            return Cell(state="not evaluated", **facts), None

        rows = _answered(rows, self._predictions.take(at))
        rows["group"] = self.parts.groups_of(rows["id"])
        leaked = self._leaked(rows)
        facts["leaked"] = int(leaked.sum())
        if any(header.published for header in headers):
            facts["top1_with_leaks"] = float(rows["correct"].mean())
        if leaked.all():
            return Cell(state="all leaked", **facts), None
        rows = rows[~leaked]
        by_source = rows.groupby("source")["correct"].mean()
        facts["low"], facts["high"] = interval(rows["correct"].to_numpy(), rows["group"])
        cell = Cell(
            state=SCORED,
            scored=len(rows),
            correct=int(rows["correct"].sum()),
            top1=float(rows["correct"].mean()),
            top5=float(rows["in_top5"].mean()),
            by_source=by_source.to_dict(),
            mean_over_sources=float(by_source.mean()) if len(by_source) > 1 else None,
            rows_digest=digests.of_table(pa.table({"id": pa.array(rows["id"])}))[:12],
            **facts,
        )
        return cell, rows

    def _leaked(self, rows: pd.DataFrame) -> np.ndarray:
        groups, pictures = self._seen
        same_group = pc.is_in(pa.array(rows["group"], TEXT), groups)
        same_bytes = pc.is_in(pa.array(rows["digest"], TEXT), pictures)
        return np.asarray(pc.or_(same_group, same_bytes))

    @cached_property
    def _record(self) -> Record:
        return self.run.record()

    @cached_property
    def _predictions(self) -> pa.Table:
        return self.run.predictions()

    @cached_property
    def _seen(self) -> tuple[pa.Array, pa.Array]:
        """Today's groups of the rows that it trained on, and their digests."""
        trained = self.run.trained()
        groups = self.parts.groups_of(trained["id"])
        return pa.array(groups, TEXT), pa.array(trained["digest"], TEXT)


def _answered(rows: pd.DataFrame, predictions: pa.Table) -> pd.DataFrame:
    """`rows` with the model's answers, which are class names and never indices."""
    ranked = predictions["labels"].combine_chunks()
    owner = pc.list_parent_indices(ranked).to_numpy()
    hits = np.asarray(pc.equal(ranked.flatten(), pa.array(rows["label"], TEXT).take(owner)))
    rows = rows.assign(
        predicted=pc.list_element(ranked, 0).to_pandas().array,
        confidence=pc.list_element(predictions["confidences"], 0).to_numpy(),
        in_top5=np.bincount(owner, hits, len(rows)) > 0,
    )
    return rows.assign(correct=rows["predicted"] == rows["label"])
