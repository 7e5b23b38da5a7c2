"""One run, and one cell."""

from __future__ import annotations

from typing import TYPE_CHECKING

from motorpool.words.layout import joined, lines, paragraphs, table

if TYPE_CHECKING:
    from benchmarks.metrics.cells import Cell
    from benchmarks.metrics.classes import Difference
    from benchmarks.metrics.classifiers import ClassCell
    from benchmarks.studies.single import Trained

_CHANGES_SHOWN = 5


def trained(result: Trained) -> str:
    state = "was up to date" if result.up_to_date else "is trained"
    score = cell(result.cell) if result.cell else ""
    return lines(f"Run {result.run} {state}: {result.model}", f"Weights: {result.folder}", score)


def cell(result: Cell) -> str:
    who = f"Run {result.run}" if result.run else "The predictions"
    start = joined(", ", (who, (result.train and f"trained on {result.train}") or ""))
    start += f", tested on {result.test}:"
    measure, score, leaky = result.headline()[1], result.score(), result.score(with_leaks=True)
    if score is None:
        return lines(f"{start} {result.state}.", *result.notes)
    first = f"{measure.title} {measure.text(score)}"
    if result.low is not None and result.high is not None:
        first += f" (95% interval {measure.text(result.low)} to {measure.text(result.high)})"
    leaks = "" if result.leaked is None else f"{result.leaked:,} left out as leaks"
    missing = getattr(result, "missing", 0)
    return lines(
        start,
        first,
        joined("; ", (*result.remarks(), leaks)),
        "" if leaky is None else f"{measure.title} with the leaks {measure.text(leaky)}",
        f"{missing:,} test rows have no answer, and count as wrong." if missing else "",
        result.edits.words() if result.edits else "",
        "A manifest here is partial, so this is not comparable with a paper." * result.partial,
        *result.notes,
    )


def evaluated(result: Cell) -> str:
    from benchmarks.metrics.classifiers import ClassCell

    leaky = result.figures(with_leaks=True) if result.leaked else {}
    figures = [
        (measure.title, measure.text(value), measure.text(leaky[key]) if key in leaky else "")
        for key, value in result.figures().items()
        for measure in [result.MEASURES[key]]
    ]
    return paragraphs(
        cell(result),
        table(("measure", "score", "with leaks" if leaky else ""), figures),
        *(_of_classes(result) if isinstance(result, ClassCell) else ()),
    )


def _of_classes(result: ClassCell) -> list[str]:
    sources = result.by_source if len(result.by_source) > 1 else {}
    slices = [
        table((by, "pictures", "top-1"), [(n, s.rows, f"{s.top1:.1%}") for n, s in found.items()])
        for by, found in (("source", sources), ("view", result.by_view))
    ]
    sizes = [
        (f"{b.least:,} to {b.most:,}", b.classes, f"{b.precision:.1%}", f"{b.recall:.1%}")
        for b in result.by_class_size
    ]
    steps = [
        (f"{c.threshold:g}", c.rows, f"{c.coverage:.1%}", f"{c.top1:.1%}" if c.rows else None)
        for c in result.coverage
    ]
    return [
        *slices,
        table(("training pictures", "classes", "precision", "recall"), sizes),
        table(("least confidence", "pictures", "coverage", "top-1"), steps),
        *(_difference(result.against) if result.against else ()),
    ]


def _difference(found: Difference) -> tuple[str, str]:
    largest = sorted(found.classes, key=lambda change: -abs(change.difference))[:_CHANGES_SHOWN]
    rows = [
        (c.label, c.rows, f"{c.recall:.1%}", f"{c.other_recall:.1%}", f"{100 * c.difference:+.1f}")
        for c in largest
        if c.difference
    ]
    return against(found), table(("class", "pictures", "recall", found.other, "points"), rows)


def against(found: Difference) -> str:
    return (
        f"Against {found.other}, recall is over 2.5 points better in {found.better:,} classes, "
        f"worse in {found.worse:,} and alike in {found.similar:,}."
    )
