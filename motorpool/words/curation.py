"""What `ingest`, `dedupe` and `build` did."""

from __future__ import annotations

from typing import TYPE_CHECKING

from motorpool.words.layout import lines, partial, table

if TYPE_CHECKING:
    from curation.duplicates import Duplicates
    from curation.recipes.build import Built
    from curation.sources.ingest import Ingested


def ingested(result: Ingested) -> str:
    rows = [(s.name, s.kind, s.rows, s.rejects) for s in result.sources]
    if len(rows) > 1:
        rows.append(("in all", "", sum(r[2] for r in rows), sum(r[3] for r in rows)))
    notes = [f"{source.name}: {note}" for source in result.sources for note in source.notes]
    return lines(table(("source", "kind", "vehicles", "rejects"), rows), *notes, *result.notes)


def duplicates(result: Duplicates) -> str:
    return (
        f"Duplicates among {result.rows:,} pictures: {result.identical:,} identical to another, "
        f"{result.near:,} edited, {result.flagged:,} blank or placeholder."
    )


def built(result: Built) -> str:
    manifests = table(
        ("manifest", "classes", "train", "val", "test", "left out", ""),
        [
            (m.name, m.classes, *m.splits.values(), sum(m.left_out.values()), partial(m.partial))
            for m in result.manifests
        ],
    )
    moved = [
        f"{m.moved:,} rows of {m.name} changed split, with their groups, its recipe or the seed."
        for m in result.manifests
        if m.moved
    ]
    return lines(manifests, *moved, *result.notes)
