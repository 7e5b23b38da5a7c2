"""`restore`: find a bundle's pictures, and record in `restored/` where they are."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curation.publishing import bundle, finding, placing
from curation.publishing.placing import CHANGED, MISSING
from curation.recipes import build, fusion
from curation.recipes.catalogue import catalogue
from manifests import digests, parquet, restored, spreadsheets
from manifests.errors import MotorpoolError
from manifests.headers import ManifestHeader
from manifests.schema import TEXT
from manifests.workspace import NAME_PATTERN, Workspace


@dataclass(frozen=True)
class Lost:
    """A published row whose picture was not found."""

    id: str
    source: str
    path: str
    """As it was published."""
    split: str
    label: str
    reason: str
    file: str | None
    """For a changed picture, the file that has its name and other bytes."""


@dataclass(frozen=True)
class Restored:
    manifest: str
    published_as: str
    digest: str
    """The published one, if every picture was found byte for byte."""
    published_digest: str
    rows: int
    published_rows: int
    splits: dict[str, int]
    partial: tuple[str, ...]
    missing: tuple[Lost, ...]
    changed: tuple[Lost, ...]
    lost_file: Path | None
    """Both lists, as CSV."""
    notes: tuple[str, ...]


def restore(
    workspace: Workspace, path: Path, downloads: Sequence[Path], name: str | None = None
) -> Restored:
    """Make the bundle at `path` a manifest of the workspace. Nothing is split or named again."""
    contents, table, digest = bundle.read(path.expanduser())
    if not downloads:
        raise MotorpoolError("Name the folder that holds the downloads.")
    folders = [Path(os.path.abspath(each.expanduser())) for each in downloads]  # noqa: PTH100
    sizes, notes = finding.listed(workspace, folders)
    published, rows = contents.manifest, table.filter(table["reason"].is_null())
    with workspace.writing():
        name = _choose_name(workspace, published.name, digest, name)
        found = _find(workspace, contents, rows, sizes)
        if found["here"].isna().all():
            wanted = ", ".join(f"{s} ({c.title})" for s, c in published.credits.items())
            places = ", ".join(map(str, folders))
            said = f"None of the {len(rows):,} pictures of {published.name} is in {places}."
            advice = f"It needs the files of {wanted}, neither resized nor saved again."
            raise MotorpoolError("\n".join([said, advice, *notes]))
        _store(workspace, name, published, digest, folders, table, found)
        lost, lost_file = _list_lost(workspace, name, found)
        notes += build.build(workspace, [name]).notes
        header = workspace.manifest_header(name)
    if name != published.name:
        notes.insert(0, f"{published.name} is called {name} here.")
    if unlike := int((found["here"].notna() & (found["here"] != found["digest"])).sum()):
        notes.append(
            f"{unlike:,} crops have the published frame and box and look the same, but this "
            "machine's decoder gives them other bytes. Scores on them may differ slightly."
        )
    return Restored(
        manifest=name,
        published_as=published.name,
        digest=header.digest,
        published_digest=published.digest,
        rows=sum(header.splits.values()),
        published_rows=len(rows),
        splits=header.splits,
        partial=header.partial,
        missing=tuple(each for each in lost if each.reason == MISSING),
        changed=tuple(each for each in lost if each.reason == CHANGED),
        lost_file=lost_file,
        notes=tuple(notes),
    )


def _choose_name(workspace: Workspace, published: str, digest: str, asked: str | None) -> str:
    """The name that this bundle already has; else its own, unless something else has that."""
    if asked is not None and not re.fullmatch(NAME_PATTERN, asked):
        raise MotorpoolError(
            f"A manifest cannot be called {asked!r}. Use up to 80 letters, digits, '_' and '-'."
        )
    others = restored.names(workspace)
    own = [name for name in others if restored.header(workspace, name).inputs == digest]
    if own and asked in (None, *own):
        return asked or own[0]
    fusion.settle_members(workspace)  # The workspace's own Fusion has first claim to its name.
    taken = {name.casefold() for name in (*catalogue(workspace), *others)}
    wishes = [published, f"restored-{published}"[:80], f"restored-{digest[:6]}-{published}"[:80]]
    for name in [asked] if asked else wishes:
        if name.casefold() not in taken:
            return name
    raise MotorpoolError(
        f"{workspace.root} already has a manifest {name}. Choose another name with `--name`."
    )


def _find(
    workspace: Workspace, contents: bundle.Contents, table: pa.Table, sizes: dict[str, int]
) -> pd.DataFrame:
    """Each row's `file`, the digest that its picture has `here`, and else its `reason`."""
    rows = parquet.to_frame(table.select(["id", "source", "path", "digest", "split", "label"]))
    wanted = list(zip(rows["digest"].tolist(), rows["path"].tolist(), strict=True))
    files = finding.by_digest(sizes, set(table["bytes"].unique().to_pylist()))
    chosen = finding.matched(wanted, files)
    rows["file"] = pd.array([chosen.get(each) for each in wanted], "str")
    rows["here"] = rows["digest"].where(rows["file"].notna())
    uncut = table.filter(pc.and_(table["frame"].is_valid(), pa.array(rows["file"].isna())))
    if len(uncut):
        from curation.publishing.recutting import recut  # FFmpeg is slow to load.

        cut = recut(uncut.to_pylist(), contents.videos, sizes, restored.crops(workspace))
        rows["here"] = rows["here"].fillna(rows["id"].map(cut).astype("str"))
    lost = rows["here"].isna()
    rows["namesake"] = None
    if lost.any():
        claimed = {file for digest, _ in chosen for file in files[digest]}
        strays = (file for file in sizes if file not in claimed)
        paths = rows["path"][lost].tolist(), rows["path"].tolist()
        rows["namesake"] = rows["path"][lost].map(dict(finding.namesakes(*paths, strays)))
    rows["reason"] = rows["namesake"].notna().map({True: CHANGED, False: MISSING}).where(lost)
    return rows


def _store(
    workspace: Workspace,
    name: str,
    published: ManifestHeader,
    digest: str,
    folders: list[Path],
    table: pa.Table,
    found: pd.DataFrame,
) -> None:
    base = os.path.commonpath(folders).rstrip("/")
    added = found[["here"]].assign(file=found["file"].str[len(base) + 1 :], lost=found["reason"])
    others = table.filter(table["reason"].is_valid())
    stored = pa.concat_tables([table.filter(table["reason"].is_null()), others])
    for column in placing.FOUND:
        values = pa.chunked_array([pa.array(added[column], TEXT), pa.nulls(len(others), TEXT)])
        stored = stored.append_column(column, values)
    cut = found["source"][found["here"].notna() & found["file"].isna()]
    header = restored.RestoredHeader(
        inputs=digest,
        digest=digests.of_table(stored),
        manifest=published,
        downloads=tuple(map(str, folders)),
        cut=tuple(sorted(cut.unique())),
    )
    parquet.write(restored.file(workspace, name), stored, header)


def _list_lost(
    workspace: Workspace, name: str, found: pd.DataFrame
) -> tuple[list[Lost], Path | None]:
    file = restored.folder(workspace) / f"{name}.lost.csv"
    rows = found.assign(file=found["namesake"].astype("str"))[found["here"].isna()]
    if rows.empty:
        file.unlink(missing_ok=True)
        return [], None
    rows = rows[[*Lost.__annotations__]]
    spreadsheets.write(file, rows)
    listed = pa.Table.from_pandas(rows, preserve_index=False).to_pylist()
    return [Lost(**row) for row in listed], file
