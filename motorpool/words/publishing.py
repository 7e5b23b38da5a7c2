"""Publishing and restoring."""

from __future__ import annotations

from typing import TYPE_CHECKING

from motorpool.words.cleaning import size
from motorpool.words.layout import lines, paragraphs, table, tally

if TYPE_CHECKING:
    from curation.publishing.publish import Published
    from curation.publishing.restore import Restored

_MOST_LISTED = 10


def published(result: Published) -> str:
    return paragraphs(
        lines(
            f"Wrote {result.path} ({size(result.bytes)}).",
            f"{result.manifest}: {result.rows:,} rows ({tally(result.splits)}) in "
            f"{result.classes:,} classes.",
            f"Digest: {result.digest}",
            *(f"Partial: {why}" for why in result.partial),
        ),
        lines(
            "It holds these sources' labels, and none of their pictures. Their terms:",
            *(f"  {source}: {terms}" for source, terms in result.terms.items()),
        ),
        f"Others rebuild it with `motorpool restore {result.path.name} DOWNLOADS`.",
    )


def restored(result: Restored) -> str:
    shown = [
        (each.source, each.path, each.split, f"changed: {each.file}" if each.file else "missing")
        for each in (*result.changed[:_MOST_LISTED], *result.missing[:_MOST_LISTED])
    ]
    same = "as published" if result.digest == result.published_digest else "not the published one"
    lost = f"Missing: {len(result.missing):,}. Changed: {len(result.changed):,}."
    return paragraphs(
        lines(
            f"Restored {result.manifest}: {result.rows:,} of {result.published_rows:,} rows "
            f"({tally(result.splits)}).",
            f"Digest: {result.digest} ({same})",
            *(f"Partial: {why}" for why in result.partial),
        ),
        table(("source", "published path", "split", "picture"), shown),
        f"{lost} All are listed in {result.lost_file}." * bool(shown),
        lines(*result.notes),
    )
