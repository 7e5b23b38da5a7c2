"""Tables, lines and paragraphs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    pass


def records(results: Sequence[Any]) -> str:
    """Dataclasses of one kind, as a table."""
    rows = [asdict(result) for result in results]
    heading = [name.replace("_", " ") for name in rows[0]] if rows else []
    return table(
        heading, [[str(v) if k == "year" and v else v for k, v in row.items()] for row in rows]
    )


def table(heading: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    if not rows:
        return ""
    text = [list(heading), *([word(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*text, strict=True)]
    pads = [str.rjust if type(value) is int else str.ljust for value in rows[0]]
    return "\n".join(
        "  ".join(pad(w, n) for pad, w, n in zip(pads, row, widths, strict=True)).rstrip()
        for row in text
    )


def word(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return tally(value)
    if isinstance(value, tuple | list):
        return "; ".join(map(word, value))
    return f"{value:,}" if isinstance(value, int) else str(value)


def tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items()) or "none"


def partial(reasons: object) -> str:
    return "partial" if reasons else ""


def lines(*texts: str) -> str:
    return joined("\n", texts)


def paragraphs(*texts: str) -> str:
    return joined("\n\n", texts)


def joined(separator: str, parts: Iterable[str]) -> str:
    return separator.join(filter(None, parts))
