"""A cell: one model's saved predictions against one test set's current labels and groups."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import pandas as pd
import pyarrow as pa

from benchmarks.data.parts import Part
from benchmarks.metrics.edits import Edited
from manifests import digests

SCORED = "scored"


@dataclass(frozen=True)
class Measure:
    title: str
    share: bool = True
    """Whether it is a fraction, which people read and publish as a percentage."""

    def number(self, value: float, digits: int = 2) -> str:
        return f"{value * (100 if self.share else 1):.{digits}f}"

    def text(self, value: float) -> str:
        return f"{value:.1%}" if self.share else f"{value:.2f}"


@dataclass(frozen=True, kw_only=True)
class Cell:
    """What the cells of every task have."""

    MEASURES: ClassVar[dict[str, Measure]]
    """The keys of `figures`. The first is the one that a matrix shows."""

    run: str | None
    """None for a file of someone else's predictions."""
    train: str | None
    test: str
    variant: str = ""
    seed: int | None = None
    """Only in a study of several."""
    state: str
    """`scored`, or why there is no score: `failed`, `not trained`, `no shared classes`..."""
    test_rows: int
    partial: bool
    """Whether either side is a published form of which only a part could be built."""
    leaked: int | None = None
    """Rows that are left out because the model trained on their group. None if not checked."""
    scored: int | None = None
    low: float | None = None
    high: float | None = None
    """With `low`, the 95% interval of the first measure."""
    rows_digest: str | None = None
    """Equal in two cells that score the same rows."""
    edits: Edited | None = None
    notes: tuple[str, ...] = ()

    def figures(self, with_leaks: bool = False) -> dict[str, float]:
        """Those that are known. With leaks there are none, unless a side is a published form."""
        raise NotImplementedError

    def remarks(self) -> tuple[str, ...]:
        """How much was scored, in a few words."""
        raise NotImplementedError

    @classmethod
    def headline(cls) -> tuple[str, Measure]:
        return next(iter(cls.MEASURES.items()))

    def score(self, with_leaks: bool = False) -> float | None:
        return self.figures(with_leaks).get(self.headline()[0])


@dataclass(frozen=True)
class Scored:
    cell: Cell
    rows: Any = None
    """What lies behind its score, in its task's own form."""


@dataclass(frozen=True)
class Details:
    """What the report shows of one cell."""

    tables: dict[str, pd.DataFrame]
    """Each is also written to the CSV file of its name."""
    shown: dict[str, Any] = field(default_factory=dict)


def facts(run: str | None, train: Part | None, test: Part) -> dict[str, Any]:
    """The fields of a cell that are known before anything is scored."""
    return {
        "run": run,
        "train": train.name if train else None,
        "test": test.name,
        "test_rows": len(test.test),
        "partial": bool(test.header.partial or (train and train.header.partial)),
    }


def rows_digest(rows: pd.DataFrame) -> str:
    return digests.of_table(pa.table({"id": pa.array(rows["id"])}))[:12]
