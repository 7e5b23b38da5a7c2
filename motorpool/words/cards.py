"""What `audit` and `export` found."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

from motorpool.words.layout import lines, paragraphs, records, table, tally, word

if TYPE_CHECKING:
    from curation.export import Exported
    from manifests.card import Card
    from manifests.keypoint_card import KeypointCard

_SHOWN = 10


def card(result: Card) -> str:
    sources = [source.name for source in result.sources]
    classes = [
        (c.name, c.rows, *c.splits.values(), *(c.sources[s] for s in sources if len(sources) > 1))
        for c in result.classes
    ]
    points = result.keypoints
    holds = f"with {len(points.points)} points" if points else f"in {len(result.classes):,} classes"
    facts = [
        f"{result.name}: {result.rows:,} vehicles {holds}",
        *(f"Partial: {why}" for why in result.partial),
        f"Splits: {tally(result.splits)}",
        f"Views: {tally(result.views)}",
        f"  {result.model_views:,} of them are model-labelled." if result.model_views else "",
        *(
            f"{name}: {sizes.smallest:,} to {sizes.largest:,} pixels, median {sizes.median:,.0f}"
            for name, sizes in (("Widths", result.widths), ("Heights", result.heights))
            if sizes
        ),
        f"Left out: {tally(result.left_out)}",
        f"Leaks: {result.leaks:,} test rows share a group with the training side",
        *(_of_points(result, points) if points else _of_classes(result)),
        *(f"Terms of {source.name}: {source.terms}" for source in result.sources),
        *(f"Cite for {s.name}: {s.citation}" for s in result.sources if s.citation),
    ]
    if points:
        areas = "Box areas, in square pixels:\n" + records(points.areas)
        return paragraphs(_counts(points), areas, lines(*facts), records(result.published_counts))
    heading = ("class", "rows", *result.splits, *(sources if len(sources) > 1 else ()))
    return paragraphs(table(heading, classes), lines(*facts), records(result.published_counts))


def _of_classes(result: Card) -> list[str]:
    return [
        f"Imbalance: the largest class is {result.imbalance:.1f} times the smallest",
        *(f"Classes with no {s} row: {len(n):,}" for s, n in result.missing.items() if s != "val"),
        f"Label conflicts: {len(result.conflicts):,}",
        *(
            f"  {' | '.join(dict.fromkeys(c.labels))}: {c.ids[0]}"
            for c in result.conflicts[:_SHOWN]
        ),
        *(f"Labels: {sentence}" for sentence in result.on_labels),
    ]


def _of_points(result: Card, points: KeypointCard) -> list[str]:
    doubted = len({suspect.id for suspect in points.suspects})
    return [
        f"Points by origin: {tally(points.origins)}",
        f"Fully annotated: {points.complete:,} vehicles. Edited: {points.edited:,}",
        f"Flagged by their source: {tally(points.flags)}" if points.flags else "",
        f"Likely mistakes: {doubted:,} vehicles"
        + (f" ({tally(points.checks)})" if doubted else ""),
        *(f"  {suspect.id}: {suspect.check}" for suspect in points.suspects[:_SHOWN]),
        f"  See the queue Geometry in `motorpool review {result.name}`." if doubted else "",
    ]


def _counts(card: KeypointCard) -> str:
    sources = [*card.points[0].sources] if len(card.points[0].sources) > 1 else []
    heading = ("point", "visible", "hidden", "absent", "not yet annotated")
    rows = [
        (p.name, p.visible, p.hidden, p.absent, p.unannotated, *(p.sources[s] for s in sources))
        for p in card.points
    ]
    return table((*heading, *(f"visible in {source}" for source in sources)), rows)


def exported(result: Exported) -> str:
    facts = (f"{name}: {word(value)}" for name, value in asdict(result).items() if name != "notes")
    return lines(*facts, *result.notes)
