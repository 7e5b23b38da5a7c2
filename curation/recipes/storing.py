"""A manifest's two files: its rows, and those that it leaves out."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from curation.keypoints.recipes import KeypointRecipe
from curation.recipes.catalogue import AnyRecipe, is_published
from curation.recipes.inputs import same_splits
from curation.recipes.selection import Selection
from manifests import digests, parquet, schema
from manifests.errors import MotorpoolError
from manifests.headers import ManifestHeader
from manifests.keypoints import KeypointSchema
from manifests.workspace import Workspace


def writer(
    workspace: Workspace,
    name: str,
    recipe: AnyRecipe,
    chosen: Selection,
    inputs: str,
    points: KeypointSchema | None,
) -> Callable[[], tuple[ManifestHeader, int]]:
    """A function that writes both files, and returns the header and how many rows changed split.

    It does not touch pandas, so it may run in another thread.
    """
    every = parquet.to_table(chosen.rows, schema.MANIFEST)
    reasons = parquet.to_table(chosen.rows, schema.LEFT_OUT)

    def write() -> tuple[ManifestHeader, int]:
        rows = every.filter(reasons["reason"].is_null())
        left_out = reasons.filter(reasons["reason"].is_valid())
        sources = workspace.sources()
        header = ManifestHeader(
            name=name,
            inputs=inputs,
            digest=digests.of_table(rows),
            level=recipe.level,
            recipe=recipe.model_dump(mode="json"),
            classes=tuple(tally(rows["label"])),
            credits={source: sources[source].credit for source in tally(rows["source"])},
            splits=dict.fromkeys(schema.SPLITS, 0) | tally(rows["split"]),
            left_out=tally(left_out["reason"]),
            published=is_published(recipe),
            partial=chosen.partial,
            published_counts=chosen.counts,
            keypoint_schema=points,
            labelling=chosen.labelling,
            suggestions=chosen.suggestions,
            job=isinstance(recipe, KeypointRecipe) and bool(recipe.draw),
        )
        moved = _moved(workspace.manifest_file(name), rows, inputs)
        parquet.write(workspace.left_out_file(name), left_out, header)
        if len(rows):
            parquet.write(workspace.manifest_file(name), rows, header)
        else:
            workspace.manifest_file(name).unlink(missing_ok=True)
        return header, moved

    return write


def current(workspace: Workspace, name: str, inputs: str) -> ManifestHeader | None:
    """The stored header, if it is up to date. A recipe with no rows has only its left-out file."""
    with suppress(MotorpoolError, FileNotFoundError):
        header = parquet.read_header(workspace.left_out_file(name), ManifestHeader)
        path = workspace.manifest_file(name)
        stored = parquet.read_header(path, ManifestHeader) if path.exists() else None
        if header.inputs == inputs and stored == (header if header.classes else None):
            return header
    return None


def remove(workspace: Workspace, name: str) -> None:
    workspace.manifest_file(name).unlink(missing_ok=True)
    workspace.left_out_file(name).unlink(missing_ok=True)


def tally(column: pa.ChunkedArray) -> dict[str, int]:
    return dict(sorted((c["values"], c["counts"]) for c in column.value_counts().to_pylist()))


def _moved(path: Path, rows: pa.Table, inputs: str) -> int:
    with suppress(MotorpoolError, FileNotFoundError):
        if not same_splits(parquet.read_header(path, ManifestHeader).inputs, inputs):
            before = parquet.read(path, schema.MANIFEST, ["id", "split"])
            was = before["split"].take(pc.index_in(rows["id"], before["id"]))
            return pc.sum(pc.not_equal(was, rows["split"])).as_py() or 0
    return 0
