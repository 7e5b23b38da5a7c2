"""A file does not say when it was filled in. What it repeats must not undo the fixes made since."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from curation.edits import history, outcome
from curation.edits.entries import is_so
from curation.edits.history import POINT, said, same_person, standing
from curation.edits.lines import Edit
from curation.edits.outcome import SHARED
from curation.edits.writing import Change, author
from curation.recipes.pool import Pool

_NAME = ("make", "model")
_EXPORTED = (*_NAME, "year", "view", "box")

Said = dict[str, Any]


def without_old_values(
    pool: Pool, who: str | None, changes: Sequence[Change], exported: Collection[str]
) -> tuple[list[Change], int]:
    """The changes less the values that later decisions overtook, and how many had any.

    Such a value is what its author's last import said, if another edit has replaced that. For the
    rows that are `exported`, it is any value that the row once had.
    """
    by_copy = outcome.touched(pool.named, [change.id for change in changes])
    rows = {row.id: row for copies in by_copy.values() for row in copies}
    unedited = _unedited(pool, [rows[row].at for row in exported])
    left, count, signed = [], 0, author(who)
    for change in changes:
        held = pool.judge.holding(by_copy[rows[change.id].copy_at])
        if not held and change.id not in unedited:
            left.append(change)
            continue
        old: set[str] = set()
        for part in _parts(said(change.to)):
            name = next(iter(part))
            rivals = [
                e for e in held if name in said(e.to) and (name in SHARED or e.id == change.id)
            ]
            if change.id in unedited:
                past = [*unedited[change.id], *(said(edit.to) for edit in rivals)]
            else:
                past = _last_imported(rivals, change.who or signed)
            if any(_repeats(part, earlier) for earlier in past):
                old |= part.keys()
        count += bool(old)
        left.append(_without(change, old))
    return [change for change in left if change.to], count


def _parts(fields: Said) -> Iterator[Said]:
    """Each field apart, but for a make and its model."""
    if name := {key: fields[key] for key in _NAME if key in fields}:
        yield name
    yield from ({key: value} for key, value in fields.items() if key not in _NAME)


def _last_imported(rivals: list[Edit], who: str) -> list[Said]:
    """What this person last imported, if an edit has come after it."""
    own = [e for e in rivals if e.how == "imported" and same_person(e.who, who)]
    return [said(e.to) for e in standing(own) if any(history.follows(r, e) for r in rivals)]


def _repeats(part: Said, earlier: Said) -> bool:
    return all(is_so(name, value, earlier) for name, value in part.items())


def _unedited(pool: Pool, at: list[int]) -> dict[str, list[Said]]:
    """By id, each row as its source gives it: with the user's aliases, and as published."""
    if not at:
        return {}
    forms = [
        pa.Table.from_pandas(rows[["id", *_EXPORTED]].take(at), preserve_index=False).to_pylist()
        for rows in (pool.named, pool.as_published)
    ]
    return {named["id"]: [named, published] for named, published in zip(*forms, strict=True)}


def _without(change: Change, names: set[str]) -> Change:
    to = {name: value for name, value in change.to.items() if name not in names}
    points = {k: v for k, v in to.pop("keypoints", {}).items() if POINT + k not in names}
    before = {name: value for name, value in change.before.items() if name in to}
    return replace(change, to=to | ({"keypoints": points} if points else {}), before=before)
