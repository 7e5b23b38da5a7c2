"""`edits import`: a spreadsheet, crops in class folders, points from CVAT, or someone's log."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from curation.edits import lines, outcome, overview, sheets
from curation.edits.finding import Finder
from curation.edits.lines import Edit
from curation.edits.writing import Change, append, refusal
from curation.recipes.pool import Pool
from curation.sources import folders, listing
from manifests import digests, pictures
from manifests.cells import BadCell, Row
from manifests.documents import read_text
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace

_SHOWN = ("id", "make", "model", "year", "view", "box", "excluded_for", "frame", "copy_at")
_SAME_BOX = 0.01  # Pixels: a box comes back from a spreadsheet with fewer digits.


@dataclass(frozen=True)
class Imported:
    edits: int
    unchanged: int
    """Entries that said nothing new."""
    fields: dict[str, int]
    """How many of the edits set each."""
    replacing: int
    """Edits that take the place of earlier ones."""
    disputed: int
    """Rows of the whole workspace that are now disputed, or whose labellers disagree."""


@dataclass(frozen=True, slots=True)
class _Entry:
    where: str
    at: int
    to: dict[str, Any]
    cells: Row


def import_edits(workspace: Workspace, path: Path, who: str | None, settle: bool) -> Imported:
    """Add all that `path` says, or nothing. With `settle` it overrules other people's edits."""
    if not path.exists():
        raise MotorpoolError(f"{path} is not there.")
    with workspace.writing():
        pool = Pool(workspace)
        if path.suffix.lower() == ".jsonl":
            given, added = _merge(pool, path)
        else:
            given, changes = _changes(pool, path)
            if settle:
                seen = overview.seen(pool)
                changes = [replace(c, seen=seen.get(c.id), settles=True) for c in changes]
            added = append(workspace, who, changes, pool=pool).edits
        return Imported(
            edits=len(added),
            unchanged=given - len(added),
            fields=dict(Counter(name for edit in added for name in edit.to)),
            replacing=sum(bool(edit.after) for edit in added),
            disputed=overview.disputes(pool.again() if added else pool)["id"].nunique(),
        )


def _merge(pool: Pool, file: Path) -> tuple[int, Sequence[Edit]]:
    """Add the lines of another log, as they are written."""
    ours = {lines.as_line(edit) for edit in lines.read(pool.workspace)}
    theirs = lines.read_file(file)
    judge = outcome.Judge(theirs, pool.judge.values, file)
    for copies in outcome.touched(pool.named, [*judge.lines]).values():
        judge.verdicts(copies)  # Refuses a name that only their taxonomy.csv has.
    new = [edit for edit in theirs if lines.as_line(edit) not in ours]
    text = read_text(file).split("\n")
    lines.add(pool.workspace, [text[edit.line - 1].strip() for edit in new])
    return len(theirs), new


def _changes(pool: Pool, path: Path) -> tuple[int, list[Change]]:
    if path.suffix.lower() in (".xml", ".zip"):
        from curation.keypoints import cvat_import

        moved, seen = cvat_import.changes(pool.workspace, path), overview.seen(pool)
        return len(moved), [
            Change(
                row,
                {"keypoints": _points(points)},
                how="imported",
                queue="cvat",
                seen=seen.get(row),
            )
            for row, points in moved.items()
        ]
    faults: list[str] = []
    entries = list((_folder if path.is_dir() else _sheet)(pool, path, faults))
    changes = list(_differences(pool, entries, faults))
    if faults:
        raise refusal(faults)
    return len(entries), changes


def _points(points: dict[str, Any]) -> dict[str, Any]:
    return {
        name: {key: value for key, value in point._asdict().items() if value is not None}
        for name, point in points.items()
    }


def _sheet(pool: Pool, file: Path, faults: list[str]) -> Iterator[_Entry]:
    finder = Finder(pool.named)
    for line, row in sheets.read(file):
        try:
            to = sheets.fields(row, pool.names)
            for other in to.get("not_the_same_as") or ():
                finder.find({"id": other})
            yield _Entry(f"{file}, line {line}", finder.find(row), to, row)
        except BadCell as error:
            column, cause = error.args
            faults.append(f"{file}, line {line}, column {column}: {cause}".replace("\n", " "))


def _folder(pool: Pool, root: Path, faults: list[str]) -> Iterator[_Entry]:
    """A picture is known by its name if it is a video's crop, and else by its bytes."""
    finder, top = Finder(pool.named), listing.list_folder(root)
    if not top.picture_folders:
        raise MotorpoolError(f"{root} has no class folders, such as Ford/Focus, with pictures.")
    for prefix, folder in top.walk():
        label = "/".join(name for name in prefix.split("/")[:-1] if not folders.split_of(name))
        for file in (folder.path / name for name in folder.pictures):
            found = finder.named(file.name)
            if len(found) != 1:
                found = finder.with_digest(digests.of_bytes(pictures.read_file(file)))
            if not found or pool.named["copy_at"].take(found).nunique() > 1:
                faults.append(
                    f"{file} is not the picture of one row. "
                    "Pictures that are new here are added by `motorpool ingest`."
                )
                continue
            try:
                yield _Entry(str(file), found[0], sheets.fields({"label": label}, pool.names), {})
            except BadCell as error:
                faults.append(f"{file}: its folder {error.args[1]}")


def _differences(pool: Pool, entries: list[_Entry], faults: list[str]) -> Iterator[Change]:
    """What each entry says that is not so already."""
    at, rows = [entry.at for entry in entries], pool.corrected
    part = rows[[*_SHOWN, "make_before", "model_before"]].take(at)
    shown = pa.Table.from_pandas(part, preserve_index=False).to_pylist()
    disputed = {row.at: verdict.disputed for row, verdict in pool.verdicts if verdict.disputed}
    twins = rows[np.isin(rows["copy_at"], part["copy_at"])].drop_duplicates(
        ["copy_at", "make", "model"]
    )
    conflicts = set(twins["copy_at"][twins["copy_at"].duplicated()].tolist())
    first: dict[tuple[int, str | None, str], tuple[Any, str]] = {}
    for entry, now in zip(entries, shown, strict=True):
        to, who, now["excluded"] = dict(entry.to), entry.cells.get("who"), now["excluded_for"]
        naming, filmed = "make" in to or "model" in to, now["frame"] is not None
        try:
            if "make" in to or (naming and not filmed):
                _spell(to, now, entry.cells, pool)
        except MotorpoolError as error:
            faults.append(f"{entry.where}: {error}")
            continue
        for name, value in to.items():
            said, where = first.setdefault((entry.at, who, name), (value, entry.where))
            if not outcome.same(name, said, value) and name != "not_the_same_as":
                faults.append(f"{entry.where} gives {now['id']} another {name} than {where} does.")
        open_ = disputed.get(entry.at, ())
        new = {name for name in to if name in open_ or not _is_so(name, to[name], now)}
        # A labeller's answer counts even if it agrees. A manifest's own cells are nobody's answer.
        answer = filmed and "group" not in entry.cells
        if naming and (answer or now["copy_at"] in conflicts or {"make", "model"} & {*new, *open_}):
            new |= {"make", "model"}
            to = {"model": None, **to} if filmed else to
        if to := {name: value for name, value in to.items() if name in new}:
            before = {name: now[name] for name in to if name in now and not answer}
            yield Change(now["id"], to, before, "imported", who=who, where=entry.where)


def _spell(to: dict[str, Any], now: dict[str, Any], cells: Row, pool: Pool) -> None:
    year = to.get("year", now["year"])
    make, model = pool.judge.values.name(to.get("make", now["make"]), to.get("model"), year)
    to |= {"make": make, "model": model} if "model" in to else {"make": make}
    # An exported table has the class twice. One of them left as it was is no second opinion.
    if "label" in cells and (other := sheets.resolved(pool.names, cells["label"]))[0]:
        known = [
            (make, model),
            (now["make"], now["model"]),
            (now["make_before"], now["model_before"]),
        ]
        words = [" ".join(filter(None, name)) for name in known]
        if cells["label"] not in words and not any(
            other in (name, (name[0], None)) for name in known
        ):
            raise MotorpoolError(
                f"its label {cells['label']!r} is not its make and model. Change those too."
            )


def _is_so(name: str, value: Any, now: dict[str, Any]) -> bool:
    if name == "box" and value and now["box"]:
        return all(abs(a - b) <= _SAME_BOX for a, b in zip(value, now["box"], strict=True))
    return name in now and outcome.same(name, value, now[name])
