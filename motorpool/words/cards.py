"""What `audit` and `export` found."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

from motorpool.words.layout import lines, paragraphs, records, table, tally, word

if TYPE_CHECKING:
    from curation.export import Exported
    from manifests.card import Card


def card(result: Card) -> str:
    sources = [source.name for source in result.sources]
    classes = [
        (c.name, c.rows, *c.splits.values(), *(c.sources[s] for s in sources if len(sources) > 1))
        for c in result.classes
    ]
    facts = [
        f"{result.name}: {result.rows:,} vehicles in {len(result.classes):,} classes",
        *(f"Partial: {why}" for why in result.partial),
        f"Splits: {tally(result.splits)}",
        f"Views: {tally(result.views)}",
        *(
            f"{name}: {sizes.smallest:,} to {sizes.largest:,} pixels, median {sizes.median:,.0f}"
            for name, sizes in (("Widths", result.widths), ("Heights", result.heights))
            if sizes
        ),
        f"Left out: {tally(result.left_out)}",
        f"Imbalance: the largest class is {result.imbalance:.1f} times the smallest",
        *(f"Classes with no {s} row: {len(n):,}" for s, n in result.missing.items() if s != "val"),
        f"Leaks: {result.leaks:,} test rows share a group with the training side",
        f"Label conflicts: {len(result.conflicts):,}",
        *(f"  {' | '.join(dict.fromkeys(c.labels))}: {c.ids[0]}" for c in result.conflicts[:10]),
        *(f"Terms of {source.name}: {source.terms}" for source in result.sources),
        *(f"Cite for {s.name}: {s.citation}" for s in result.sources if s.citation),
    ]
    heading = ("class", "rows", *result.splits, *(sources if len(sources) > 1 else ()))
    return paragraphs(table(heading, classes), lines(*facts), records(result.published_counts))


def exported(result: Exported) -> str:
    return lines(*(f"{name}: {word(value)}" for name, value in asdict(result).items()))
