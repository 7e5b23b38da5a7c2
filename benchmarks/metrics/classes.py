"""What a cell's rows say about each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import pandas as pd

from benchmarks.metrics.answers import NO_ANSWER

MARGIN = 0.025
"""Two recalls this close are alike, as in Figure 5.10 of Corrales Sánchez (2021)."""


@dataclass(frozen=True, slots=True)
class ClassScore:
    """Precision and recall are None, not zero, where there is nothing to divide by."""

    label: str
    training_rows: int | None
    rows: int
    predicted: int
    correct: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class Band:
    """The tested classes that have from `least` to `most` training rows."""

    least: int
    most: int
    classes: int
    precision: float
    recall: float


@dataclass(frozen=True, slots=True)
class Change:
    label: str
    training_rows: int | None
    rows: int
    recall: float
    other_recall: float
    difference: float


@dataclass(frozen=True)
class Difference:
    """Each class's recall, less another run's on the same rows."""

    other: str
    better: int
    similar: int
    worse: int
    mean_gain: float | None
    """Of the classes that are better; `mean_loss` is of those that are worse."""
    mean_loss: float | None
    classes: tuple[Change, ...]


def per_class(rows: pd.DataFrame, sizes: pd.Series | None = None) -> tuple[ClassScore, ...]:
    """`sizes` is each class's number of training rows."""
    codes, names = pd.factorize(pd.concat([rows["label"], rows["predicted"]]), sort=True)
    truth, said = codes.reshape(2, -1)
    counts = (np.bincount(c, minlength=len(names)) for c in (truth, said, truth[truth == said]))
    size = {} if sizes is None else sizes.to_dict()
    return tuple(
        ClassScore(label, size.get(label), n, named, right, _over(right, named), _over(right, n))
        for label, n, named, right in zip(names, *(c.tolist() for c in counts), strict=True)
        if label != NO_ANSWER
    )


def averages(classes: Sequence[ClassScore]) -> dict[str, float]:
    """Over the classes that have test rows. One that was never answered has a precision of 0."""
    tested = [each for each in classes if each.rows]
    weights = [each.rows for each in tested]
    precision, recall = [c.precision or 0 for c in tested], [c.recall or 0 for c in tested]
    return {
        "precision": fmean(precision),
        "recall": fmean(recall),
        "weighted_precision": fmean(precision, weights),
        "weighted_recall": fmean(recall, weights),
    }


def by_size(classes: Sequence[ClassScore]) -> tuple[Band, ...]:
    """In bands of 1-9, 10-29, 30-99, 100-299... training rows."""
    edges = [1, *(step * 10**power for power in range(1, 9) for step in (1, 3))]
    bands: dict[int, list[ClassScore]] = {}
    for each in classes:
        if each.rows and each.training_rows:
            at = int(np.searchsorted(edges, each.training_rows, side="right"))
            bands.setdefault(at, []).append(each)
    return tuple(
        Band(edges[at - 1], edges[at] - 1, len(members), mean["precision"], mean["recall"])
        for at, members in sorted(bands.items())
        for mean in [averages(members)]
    )


def difference(ours: Sequence[ClassScore], theirs: Sequence[ClassScore], other: str) -> Difference:
    """Both must have scored the same rows."""
    right = {each.label: each.correct for each in theirs}
    changes = tuple(
        # Subtracting the counts first keeps one picture in forty at exactly the margin.
        Change(c.label, c.training_rows, c.rows, c.correct / c.rows, was / c.rows, gap / c.rows)
        for c in ours
        if c.rows
        for was in [right[c.label]]
        for gap in [c.correct - was]
    )
    gains = [c.difference for c in changes if c.difference > MARGIN]
    losses = [-c.difference for c in changes if c.difference < -MARGIN]
    means = (fmean(values) if values else None for values in (gains, losses))
    similar = len(changes) - len(gains) - len(losses)
    return Difference(other, len(gains), similar, len(losses), next(means), next(means), changes)


def confusions(rows: pd.DataFrame) -> pd.DataFrame:
    """How often each class got each answer, commonest first."""
    pairs = rows.groupby(["label", "predicted"]).size().reset_index(name="rows")
    return pairs.sort_values("rows", ascending=False, kind="stable", ignore_index=True)


def worst_mistakes(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    """The wrong answers that the model was surest of."""
    wrong = np.flatnonzero(~rows["correct"].to_numpy())
    surest = np.argsort(-rows["confidence"].to_numpy()[wrong], kind="stable")[:count]
    return rows.iloc[wrong[surest]]


def _over(count: int, total: int) -> float | None:
    return count / total if total else None
