"""Which edits count. It follows from what each line says, never from the lines' order or clocks.

An edit *holds* unless it was undone. Of those that hold and set one field, an edit *stands* unless
another came after it: that is, its author had seen it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from curation.edits import lines
from curation.edits.lines import Edit
from manifests import schema
from manifests.workspace import Workspace

PROGRAM = "motorpool"
"""The author of the lines that no person asked for."""
POINT = "keypoints."
REPLACED = "the picture was replaced"


def holding(workspace: Workspace) -> list[Edit]:
    """The edits that set something and were not undone."""
    log = lines.read(workspace)
    gone = undone(log)
    return [edit for edit in log if edit.to and edit.key not in gone]


def undone(log: Sequence[Edit]) -> set[str]:
    """The keys of the lines that were undone or withdrawn, by a line that was not."""
    enders = defaultdict(list)
    for edit in log:
        for key in edit.undoes:
            enders[key].append(edit.key)
    if typed := [edit for edit in log if edit.withdraws and not edit.undoes]:
        rows = by_row(log)
        for edit in typed:
            for earlier in rows[edit.id]:
                if earlier.to and earlier.when < edit.when:
                    enders[earlier.key].append(edit.key)
    # Each round decides the lines whose enders are all decided. An undo can itself be undone.
    gone: set[str] = set()
    while ready := [key for key, by in enders.items() if not any(e in enders for e in by)]:
        gone |= {key for key in ready if not gone.issuperset(enders.pop(key))}
    return gone


def by_row(edits: Iterable[Edit]) -> defaultdict[str, list[Edit]]:
    rows = defaultdict(list)
    for edit in edits:
        rows[edit.id].append(edit)
    return rows


def source_of(row: str) -> str:
    return row.rpartition("-")[0]


def same_person(a: str, b: str) -> bool:
    """Ana must not agree with ana, as if they were two labellers."""
    return a.casefold() == b.casefold()


def follows(later: Edit, earlier: Edit) -> bool:
    """A typed line does not say what its author saw, so it follows their own older ones."""
    return earlier.key in later.after or (
        later.typed
        and same_person(later.who, earlier.who)
        and later.when > earlier.when
        and later.key not in earlier.after
    )


def standing(edits: list[Edit]) -> list[Edit]:
    """Those of `edits`, which set one thing, that no other follows. Sorted by key."""
    if len(edits) < 2:
        return edits
    seen = {key for edit in edits for key in edit.after if key != edit.key}
    typed = [edit for edit in edits if edit.typed]
    last = [e for e in edits if e.key not in seen and not any(follows(t, e) for t in typed)]
    return sorted(last or edits, key=lambda edit: (edit.key, lines.as_line(edit)))


def said(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields, with each keypoint as one of its own: `keypoints.NAME`."""
    flat = dict(fields)
    for name, point in flat.pop("keypoints", {}).items():
        flat[POINT + name] = point
    return flat


def not_the_same(workspace: Workspace) -> list[tuple[str, str]]:
    """The pairs of ids that a person said are not duplicates."""
    rows = by_row(edit for edit in holding(workspace) if "not_the_same_as" in edit.to)
    return sorted({pair for row, edits in rows.items() for pair in apart(row, edits)})


def apart(row: str, edits: list[Edit]) -> set[tuple[str, str]]:
    """Each list of rows that are not `row` adds to the others, and a null ends those it saw."""
    cleared = [edit for edit in edits if not edit.to["not_the_same_as"]]
    return {
        (min(row, other), max(row, other))
        for edit in edits
        if not any(follows(clearing, edit) for clearing in cleared)
        for other in edit.to["not_the_same_as"] or ()
    }


def withdraw(workspace: Workspace, ids: Collection[str], why: str) -> int:
    """Add a line that ends the edits so far to each of `ids`. Returns how many had any."""
    with workspace.writing():
        rows, now = by_row(e for e in holding(workspace) if e.id in ids), datetime.now(UTC)
        lines.add(workspace, [lines.as_line(withdrawal(own, why, now)) for own in rows.values()])
    return len(rows)


def withdrawal(edits: Sequence[Edit], why: str, when: datetime) -> Edit:
    """The line that ends `edits`, which are to one row."""
    keys = tuple(edit.key for edit in edits)
    return lines.named(Edit(id=edits[0].id, who=PROGRAM, when=when, withdraws=why, undoes=keys))


def idle(workspace: Workspace) -> list[str]:
    """A sentence on the edits whose rows are in no source, and one on those of other pictures."""
    if not (edits := holding(workspace)):
        return []
    ids = pa.array([edit.id for edit in edits], schema.TEXT)
    sources = {source_of(edit.id) for edit in edits} & workspace.sources().keys()
    rows = pa.Table.from_pandas(workspace.vehicles(["id", "digest"], sorted(sources)))
    rows = rows.filter(pc.is_in(rows["id"], ids))
    digests = rows["digest"].take(pc.index_in(ids, rows["id"])).to_pylist()
    same = vouched(lines.read(workspace))
    gone = {edit.id for edit, digest in zip(edits, digests, strict=True) if digest is None}
    other = {e.id for e, d in zip(edits, digests, strict=True) if d and outdated(e, d, same)}
    return [
        f"{workspace.edits_file} has edits to {len(found):,} rows {why}, such as {min(found)}. "
        "They are kept, and have no effect."
        for found, why in (
            (gone, "that are in no source"),
            (other, "that were other pictures then"),
        )
        if found
    ]


def vouched(log: Sequence[Edit]) -> set[str]:
    """Edits that `ingest` withdrew. To undo that is to say that the picture is still the same."""
    return {key for edit in log if edit.withdraws for key in edit.undoes}


def outdated(edit: Edit, digest: str, vouched: set[str]) -> bool:
    """Whether it was made on another picture than the row now has."""
    return not (digest.startswith(edit.picture or "") or edit.key in vouched)
