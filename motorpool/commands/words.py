"""Results as text for a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from benchmarks.metrics.cells import Cell
    from benchmarks.studies.matrix import Matrix
    from benchmarks.studies.single import Trained
    from curation.duplicates import Duplicates
    from curation.export import Exported
    from curation.recipes.build import Built
    from curation.sources.ingest import Ingested
    from manifests.card import Card
    from motorpool.api import Job
    from motorpool.overview import Status


def job(result: Job) -> str:
    steps = ingested(result.ingest), duplicates(result.dedupe), built(result.build)
    return _paragraphs(*steps, matrix(result.matrix), f"Report: {result.report.path}")


def ingested(result: Ingested) -> str:
    rows = [(s.name, s.kind, s.rows, s.rejects) for s in result.sources]
    if len(rows) > 1:
        rows.append(("in all", "", sum(r[2] for r in rows), sum(r[3] for r in rows)))
    notes = [f"{source.name}: {note}" for source in result.sources for note in source.notes]
    return _lines(_table(("source", "kind", "vehicles", "rejects"), rows), *notes, *result.notes)


def duplicates(result: Duplicates) -> str:
    return (
        f"Duplicates among {result.rows:,} pictures: {result.identical:,} identical to another, "
        f"{result.near:,} edited, {result.flagged:,} blank or placeholder."
    )


def built(result: Built) -> str:
    table = _table(
        ("manifest", "classes", "train", "val", "test", "left out", ""),
        [
            (m.name, m.classes, *m.splits.values(), sum(m.left_out.values()), _partial(m.partial))
            for m in result.manifests
        ],
    )
    moved = [
        f"{m.moved:,} rows of {m.name} changed split, with their groups, its recipe or the seed."
        for m in result.manifests
        if m.moved
    ]
    return _lines(table, *moved, *result.notes)


def card(result: Card) -> str:
    sources = [source.name for source in result.sources]
    classes = [
        (c.name, c.rows, *c.splits.values(), *(c.sources[s] for s in sources if len(sources) > 1))
        for c in result.classes
    ]
    facts = [
        f"{result.name}: {result.rows:,} vehicles in {len(result.classes):,} classes",
        *(f"Partial: {why}" for why in result.partial),
        f"Splits: {_tally(result.splits)}",
        f"Views: {_tally(result.views)}",
        *(
            f"{name}: {sizes.smallest:,} to {sizes.largest:,} pixels, median {sizes.median:,.0f}"
            for name, sizes in (("Widths", result.widths), ("Heights", result.heights))
            if sizes
        ),
        f"Left out: {_tally(result.left_out)}",
        f"Imbalance: the largest class is {result.imbalance:.1f} times the smallest",
        *(f"Classes with no {s} row: {len(n):,}" for s, n in result.missing.items() if s != "val"),
        f"Leaks: {result.leaks:,} test rows share a group with the training side",
        f"Label conflicts: {len(result.conflicts):,}",
        *(f"  {' | '.join(dict.fromkeys(c.labels))}: {c.ids[0]}" for c in result.conflicts[:10]),
        *(f"Terms of {source.name}: {source.terms}" for source in result.sources),
        *(f"Cite for {s.name}: {s.citation}" for s in result.sources if s.citation),
    ]
    heading = ("class", "rows", *result.splits, *(sources if len(sources) > 1 else ()))
    return _paragraphs(_table(heading, classes), _lines(*facts), records(result.published_counts))


def exported(result: Exported) -> str:
    return _lines(*(f"{name}: {_word(value)}" for name, value in asdict(result).items()))


def trained(result: Trained) -> str:
    state = "was up to date" if result.up_to_date else "is trained"
    score = cell(result.cell) if result.cell else ""
    return _lines(f"Run {result.run} {state}: {result.model}", f"Weights: {result.folder}", score)


def cell(result: Cell) -> str:
    start = f"Run {result.run}, trained on {result.train}, tested on {result.test}:"
    if result.top1 is None:
        return f"{start} {result.state}."
    with_leaks, mean = result.top1_with_leaks, result.mean_over_sources
    return _lines(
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
    for table in result.tables:
        # Turned on its side from the report's, since a terminal has more lines than columns.
        trains = list(dict.fromkeys(c.train for c in table.cells))
        tests = dict.fromkeys(c.test for c in table.cells)
        rows = [(test, *(_score(c) for c in table.cells if c.test == test)) for test in tests]
        short = [
            name[name.index(":") :] if name.split(":")[0] in trains[:at] else name
            for at, name in enumerate(trains)
        ]
        tables.append(_table(("tested on \\ trained on", *short), rows))
    key = (
        f"Top-1 accuracy: {result.model}\n"
        "In brackets: the pictures scored and, if not all, the classes that the model knows."
    )
    runs = len({c.run for table in result.tables for c in table.cells})
    count = f"Trained {len(result.trained)} of {runs} runs now." if tables else ""
    return _paragraphs(
        key if tables else "", *tables, _lines(count, *result.notes, *result.failures)
    )


def _score(c: Cell) -> str:
    if c.top1 is None:
        return "-" if c.state == "no shared classes" else c.state
    remarks = (
        f"{c.scored:,}",
        f"{c.shared_classes}/{c.test_classes}" if c.shared_classes != c.test_classes else "",
        f"{c.leaked:,} leaked" if c.leaked else "",
        f"{c.top1_with_leaks:.1%} with them" if c.leaked and c.top1_with_leaks is not None else "",
        _partial(c.partial),
    )
    return f"{c.top1:.1%} ({_joined(', ', remarks)})"


def status(result: Status) -> str:
    sources = [
        (s.name, s.rows, s.rejects, f"{s.root}{'' if s.present else ' (missing)'}")
        for s in result.sources
    ]
    manifests = [
        (m.name, m.rows, m.classes, "stale" if m.stale else "current", _partial(m.partial))
        for m in result.manifests
    ]
    runs = [(run.id, run.trained_on, run.state, run.model) for run in result.runs]
    report = f"Report: {result.report}{' (stale)' if result.report_stale else ''}"
    return _paragraphs(
        f"Workspace: {result.workspace}",
        _table(("source", "vehicles", "rejects", "folder"), sources),
        _table(("manifest", "rows", "classes", "state", ""), manifests),
        _table(("run", "trained on", "state", "model"), runs),
        _lines(*(f"Run {r.id} failed. {r.error}" for r in result.runs if r.state == "failed")),
        _lines(
            report if result.report else "",
            f"Next: {result.next}" if result.next else "Everything is up to date.",
        ),
    )


def records(results: Sequence[Any]) -> str:
    """Dataclasses of one kind, as a table."""
    rows = [asdict(result) for result in results]
    heading = [name.replace("_", " ") for name in rows[0]] if rows else []
    return _table(
        heading, [[str(v) if k == "year" and v else v for k, v in row.items()] for row in rows]
    )


def _table(heading: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    if not rows:
        return ""
    text = [list(heading), *([_word(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*text, strict=True)]
    pads = [str.rjust if type(value) is int else str.ljust for value in rows[0]]
    return "\n".join(
        "  ".join(pad(w, n) for pad, w, n in zip(pads, row, widths, strict=True)).rstrip()
        for row in text
    )


def _word(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return _tally(value)
    if isinstance(value, tuple | list):
        return "; ".join(map(_word, value))
    return f"{value:,}" if isinstance(value, int) else str(value)


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items()) or "none"


def _partial(partial: object) -> str:
    return "partial" if partial else ""


def _lines(*lines: str) -> str:
    return _joined("\n", lines)


def _paragraphs(*paragraphs: str) -> str:
    return _joined("\n\n", paragraphs)


def _joined(separator: str, parts: Iterable[str]) -> str:
    return separator.join(filter(None, parts))
