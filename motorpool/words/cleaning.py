"""Room on disk, and what `clean` freed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from motorpool.words.layout import lines, paragraphs, table

if TYPE_CHECKING:
    from motorpool.cleaning import Cleaned


def size(count: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if count < 999.95:
            return f"{count:,.{unit != 'bytes':d}f} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"


def cleaned(result: Cleaned) -> str:
    """Each run has a line, and the rest one for each kind and reason."""
    sizes: dict[tuple[str, str], list[int]] = {}
    for each in result.removed:
        what = f"run {each.path.name}" if each.kind == "run" else each.kind
        sizes.setdefault((what, each.why), []).append(each.bytes)
    rows = [(what, len(found), size(sum(found)), why) for (what, why), found in sizes.items()]
    done = "Without --dry-run, this would free" if result.dry_run else "Freed"
    return paragraphs(
        table(("would remove" if result.dry_run else "removed", "count", "size", "why"), rows),
        lines(*(f"Kept {each.path}: {each.why}." for each in result.kept)),
        f"{done} {size(result.bytes)}." if rows else "There is nothing to remove.",
    )
