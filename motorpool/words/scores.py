"""Runs and their scores."""

from __future__ import annotations

from typing import TYPE_CHECKING

from motorpool.words.layout import joined, lines, paragraphs, partial, table

if TYPE_CHECKING:
    from benchmarks.metrics.cells import Cell
    from benchmarks.studies.matrix import Matrix
    from benchmarks.studies.single import Trained


def trained(result: Trained) -> str:
    state = "was up to date" if result.up_to_date else "is trained"
    score = cell(result.cell) if result.cell else ""
    return lines(f"Run {result.run} {state}: {result.model}", f"Weights: {result.folder}", score)


def cell(result: Cell) -> str:
    start = f"Run {result.run}, trained on {result.train}, tested on {result.test}:"
    if result.top1 is None:
        return f"{start} {result.state}."
    with_leaks, mean = result.top1_with_leaks, result.mean_over_sources
    return lines(
        start,
        f"top-1 {result.top1:.1%} (95% interval {result.low:.1%} to {result.high:.1%}), "
        f"top-5 {result.top5:.1%}",
        f"{result.correct:,} of {result.scored:,} pictures, in {result.shared_classes:,} of the "
        f"{result.test_classes:,} classes; {result.leaked:,} left out as leaks",
        "" if with_leaks is None else f"top-1 with the leaks {with_leaks:.1%}",
        "A manifest here is partial, so this is not comparable with a paper." * result.partial,
        "" if mean is None else f"mean over sources {mean:.1%}",
    )


def matrix(result: Matrix) -> str:
    tables = []
    for grid in result.tables:
        # Turned on its side from the report's, since a terminal has more lines than columns.
        trains = list(dict.fromkeys(c.train for c in grid.cells))
        tests = dict.fromkeys(c.test for c in grid.cells)
        rows = [(test, *(_score(c) for c in grid.cells if c.test == test)) for test in tests]
        short = [
            name[name.index(":") :] if name.split(":")[0] in trains[:at] else name
            for at, name in enumerate(trains)
        ]
        tables.append(table(("tested on \\ trained on", *short), rows))
    key = (
        f"Top-1 accuracy: {result.model}\n"
        "In brackets: the pictures scored and, if not all, the classes that the model knows."
    )
    runs = len({c.run for grid in result.tables for c in grid.cells})
    count = f"Trained {len(result.trained)} of {runs} runs now." if tables else ""
    return paragraphs(key if tables else "", *tables, lines(count, *result.notes, *result.failures))


def _score(c: Cell) -> str:
    if c.top1 is None:
        return "-" if c.state == "no shared classes" else c.state
    remarks = (
        f"{c.scored:,}",
        f"{c.shared_classes}/{c.test_classes}" if c.shared_classes != c.test_classes else "",
        f"{c.leaked:,} leaked" if c.leaked else "",
        f"{c.top1_with_leaks:.1%} with them" if c.leaked and c.top1_with_leaks is not None else "",
        partial(c.partial),
    )
    return f"{c.top1:.1%} ({joined(', ', remarks)})"
