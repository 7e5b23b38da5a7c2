"""Edits, in words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from motorpool.words.layout import joined, lines, paragraphs, table, tally

if TYPE_CHECKING:
    from curation.edits.importing import Imported
    from curation.edits.listing import Entry

_UNDONE_SHOWN = 20


def listed(entries: Sequence[Entry]) -> str:
    rows = [
        (e.key, e.when[:16].replace("T", " "), e.who, e.id, e.state, _how(e), _change(e))
        for e in entries
    ]
    printable = [[_printable(cell) for cell in row] for row in rows]
    return table(("key", "when", "who", "id", "state", "how", "change"), printable) or "No edits."


def undone(entries: Sequence[Entry]) -> str:
    shown = listed(entries[:_UNDONE_SHOWN]) if entries else ""
    return paragraphs(shown, f"Undid {_count(len(entries), 'edit')}.")


def imported(result: Imported) -> str:
    fields = f" ({tally(result.fields)})" if result.fields else ""
    return lines(
        f"Added {_count(result.edits, 'edit')}{fields}.",
        f"Already so: {result.unchanged:,}." if result.unchanged else "",
        f"Passed over, since later fixes replaced what they say: {result.overtaken:,}. To go back "
        "to it all the same, add `--settle`."
        if result.overtaken
        else "",
        f"Replacing earlier edits: {result.replacing:,}." if result.replacing else "",
        f"In dispute: {_count(result.disputed, 'row')}. See `motorpool edits list "
        "--disputed`, and settle them in `motorpool review` or with `edits import --settle`."
        if result.disputed
        else "",
    )


def _printable(text: str) -> str:
    """Someone else's words must not break the table, or steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def _how(entry: Entry) -> str:
    return joined(", ", (entry.how, entry.queue or "", entry.run or ""))


def _change(entry: Entry) -> str:
    parts = list(entry.undoes)
    for name, value in entry.to.items():
        was = _value(entry.before[name]) if name in entry.before else _value(value)
        parts.append(
            f"{name} {was} -> {_value(value)}" if was != _value(value) else f"{name} {was}"
        )
    return "; ".join(parts)


def _value(value: Any) -> str:
    if isinstance(value, list | tuple | dict):
        return " ".join(map(_value, value))
    return "none" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"
