"""A restored manifest's two files, which `build` keeps in step with where its pictures are."""

import os
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from curation.publishing import bundle, checks
from curation.recipes import storing
from manifests import digests, parquet, restored, schema
from manifests.headers import ManifestHeader
from manifests.schema import TEXT
from manifests.workspace import Workspace

MISSING, CHANGED = "its picture is missing", "its picture has changed"
FOUND = ("file", "here", "lost")
STORED = pa.schema([*bundle.ROWS, *((name, TEXT) for name in FOUND)])
"""A bundle's rows, with each picture's `file` (null for a crop), its digest `here`, and else why
it is `lost`."""


def is_current(workspace: Workspace, name: str) -> bool:
    return storing.current(workspace, name, _inputs(workspace, name)) is not None


def place(workspace: Workspace, name: str) -> tuple[ManifestHeader, bool]:
    """The manifest's header, and whether it was up to date."""
    inputs = _inputs(workspace, name)
    if header := storing.current(workspace, name, inputs):
        return header, True
    published = restored.header(workspace, name).manifest
    table = parquet.read(restored.file(workspace, name), STORED)
    rows, lost = (table.filter(table[column].is_valid()) for column in ("here", "lost"))
    rows = _with(rows, "digest", rows["here"])
    edited = table.filter(pc.not_equal(table["reason"], checks.MATE))
    left_out = pa.concat_tables([edited, _with(lost, "reason", lost["lost"])])
    left_out = _with(left_out, "relabelled", left_out["lost"].is_null())
    shortfall = (
        f"{len(lost):,} of its {len(rows) + len(lost):,} published rows are left out, as their "
        f"pictures are missing or changed. Test rows among them: "
        f"{storing.tally(lost['split']).get('test', 0):,}."
    )
    changes = {
        "name": name,
        "inputs": inputs,
        "digest": digests.of_table(rows.select(schema.MANIFEST.names)),
        "classes": tuple(storing.tally(rows["label"])),
        "credits": {source: published.credits[source] for source in storing.tally(rows["source"])},
        "splits": dict.fromkeys(schema.SPLITS, 0) | storing.tally(rows["split"]),
        "left_out": published.left_out | storing.tally(lost["lost"]),
        "partial": (*published.partial, shortfall) if len(lost) else published.partial,
    }
    header = published.model_copy(update=changes)
    rows = _with(rows, "path", paths(workspace, name, rows))
    parquet.write(workspace.left_out_file(name), left_out.select(schema.LEFT_OUT.names), header)
    parquet.write(workspace.manifest_file(name), rows.select(schema.MANIFEST.names), header)
    return header, False


def paths(workspace: Workspace, name: str, rows: pa.Table) -> pa.ChunkedArray:
    """Each picture, relative to its source's root: the workspace's own, if it has that source."""
    to_files, to_crops = (
        pa.array([ways[at] for ways in _ways(workspace, name).values()], TEXT) for at in (0, 1)
    )
    at = pc.index_in(rows["source"], pa.array([*_ways(workspace, name)], TEXT))
    ending, nothing = pa.scalar(".jpg", TEXT), pa.scalar("", TEXT)
    return pc.coalesce(
        pc.binary_join_element_wise(to_files.take(at), rows["file"], nothing),
        pc.binary_join_element_wise(to_crops.take(at), rows["here"], ending, nothing),
    )


def _ways(workspace: Workspace, name: str) -> dict[str, tuple[str, str]]:
    """By source, what leads from its root to the downloads, and to the crops."""

    def way(start: Path, end: Path) -> str:
        # The system follows a link before it follows `..`.
        return f"{Path(os.path.relpath(end.resolve(), start.resolve())).as_posix()}/".removeprefix(
            "./"
        )

    stored, roots = restored.header(workspace, name), workspace.roots()
    return {
        source: (way(roots[source], stored.base), way(roots[source], restored.crops(workspace)))
        for source in stored.manifest.credits
    }


def _inputs(workspace: Workspace, name: str) -> str:
    stored = restored.header(workspace, name)
    ways = {
        source: ways if source in stored.cut else ways[0]
        for source, ways in _ways(workspace, name).items()
    }
    return digests.of_values(_code(), stored.inputs, stored.digest, ways)


def _with(table: pa.Table, name: str, values: pa.ChunkedArray) -> pa.Table:
    return table.set_column(table.column_names.index(name), name, values)


@cache
def _code() -> str:
    return digests.of_code(Path(__file__).parent)
