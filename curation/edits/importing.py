"""`edits import`: a spreadsheet, crops in class folders, points from CVAT, or someone's log."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from curation.edits import entries, lines, outcome, overview, sheets
from curation.edits.entries import Entry
from curation.edits.finding import Finder
from curation.edits.lines import Edit
from curation.edits.overtaken import without_old_values
from curation.edits.writing import Change, append, refusal
from curation.recipes.pool import Pool
from curation.sources import folders, listing
from manifests import digests, pictures
from manifests.cells import BadCell
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace


@dataclass(frozen=True)
class Imported:
    edits: int
    unchanged: int
    """Entries that said nothing new."""
    overtaken: int
    """Entries with a value that a later decision has replaced. That value was passed over."""
    fields: dict[str, int]
    """How many of the edits set each."""
    replacing: int
    """Edits that take the place of earlier ones."""
    disputed: int
    """Of the rows that it edited, those now disputed or whose labellers disagree."""


def import_edits(workspace: Workspace, path: Path, who: str | None, settle: bool) -> Imported:
    """Add all that `path` says, or nothing. With `settle` it overrules other people's edits."""
    if not path.exists():
        raise MotorpoolError(f"{path} is not there.")
    with workspace.writing():
        pool, overtaken = Pool(workspace), 0
        if path.suffix.lower() == ".jsonl":
            if settle:
                raise MotorpoolError(f"{path} is a log, which is merged as it is. Omit --settle.")
            given, added = _merge(pool, path)
        else:
            given, changes, exported = _changes(pool, path)
            if settle:
                seen = overview.seen(pool)
                changes = [replace(c, seen=seen.get(c.id), settles=True) for c in changes]
            else:
                fresh, overtaken = without_old_values(pool, who, changes, exported)
                given, changes = given - len(changes) + len(fresh), fresh
            added = append(workspace, who, changes, pool=pool).edits
        now = pool.about({edit.id for edit in added})
        return Imported(
            edits=len(added),
            unchanged=given - len(added),
            overtaken=overtaken,
            fields=dict(Counter(name for edit in added for name in edit.to)),
            replacing=sum(bool(edit.after) for edit in added),
            disputed=overview.disputes(now)["id"].nunique(),
        )


def _merge(pool: Pool, file: Path) -> tuple[int, Sequence[Edit]]:
    """Add the lines of another log, as they are written."""
    ours = {lines.as_line(edit) for edit in lines.read(pool.workspace)}
    theirs = lines.read_file(file)
    judge = outcome.Judge(theirs, pool.judge.values, file)
    for copies in outcome.touched(pool.named, [*judge.lines]).values():
        judge.verdicts(copies)  # Refuses a name that only their taxonomy.csv has.
    new = [edit for edit in theirs if lines.as_line(edit) not in ours]
    lines.add(pool.workspace, [edit.text for edit in new])
    return len(theirs), new


def _changes(pool: Pool, path: Path) -> tuple[int, list[Change], set[str]]:
    """How many entries it has, their changes, and the rows that come from an exported table."""
    if path.suffix.lower() in (".xml", ".zip"):
        from curation.keypoints import cvat_import

        changes = cvat_import.changes(pool, path)
        return len(changes), changes, set()
    faults: list[str] = []
    given = list((_folder if path.is_dir() else _sheet)(pool, path, faults))
    found = list(entries.changes(pool, given, faults))
    if faults:
        raise refusal(faults)
    exported = {change.id for entry, change in found if entries.is_export(entry.cells)}
    return len(given), [change for _, change in found], exported


def _sheet(pool: Pool, file: Path, faults: list[str]) -> Iterator[Entry]:
    finder = Finder(pool.named)
    for line, row in sheets.read(file):
        try:
            to = sheets.fields(row, pool.names)
            for other in to.get("not_the_same_as") or ():
                finder.find({"id": other})
            yield Entry(f"{file}, line {line}", finder.find(row), to, row)
        except BadCell as error:
            column, cause = error.args
            faults.append(f"{file}, line {line}, column {column}: {cause}".replace("\n", " "))


def _folder(pool: Pool, root: Path, faults: list[str]) -> Iterator[Entry]:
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
                yield Entry(str(file), found[0], sheets.fields({"label": label}, pool.names), {})
            except BadCell as error:
                faults.append(f"{file}: its folder {error.args[1]}")
