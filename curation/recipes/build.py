"""`build`: bring manifests up to date with the sources, aliases, duplicates and edits."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

import curation
from curation import duplicates, edits
from curation.keypoints import selection as keypoint_selection
from curation.keypoints.recipes import KeypointRecipe
from curation.recipes import fusion, published, selection
from curation.recipes.catalogue import AnyRecipe, catalogue
from curation.recipes.pool import Pool
from curation.recipes.recipe import PublishedForm, Recipe
from curation.sources.ingest import changed_tables, ingest
from manifests import digests, keypoints, parquet, schema
from manifests.documents import did_you_mean
from manifests.errors import MotorpoolError
from manifests.headers import DuplicatesHeader, ManifestHeader
from manifests.progress import bar
from manifests.workspace import Workspace


@dataclass(frozen=True)
class Manifest:
    name: str
    path: Path
    digest: str
    rows: int
    classes: int
    splits: dict[str, int]
    left_out: dict[str, int]
    partial: tuple[str, ...]
    moved: int
    """Rows that are in another split than before this build."""
    up_to_date: bool


@dataclass(frozen=True)
class Built:
    manifests: tuple[Manifest, ...]
    notes: tuple[str, ...]


def build(workspace: Workspace, names: Sequence[str] = ()) -> Built:
    """Build the named recipes, or every one that the sources allow."""
    if not workspace.sources():
        raise MotorpoolError(f"{workspace.root} has no sources. Run `motorpool ingest DOWNLOADS`.")
    with workspace.writing():
        if tables := changed_tables(workspace):
            ingest(workspace, tables)
        duplicates.dedupe(workspace)
        notes = [note] if (note := fusion.settle_members(workspace)) else []
        notes += edits.idle(workspace)
        recipes = catalogue(workspace)
        for name in names:
            if name not in recipes:
                raise MotorpoolError(
                    f"There is no recipe {name!r}. {did_you_mean(name, [*recipes])}"
                )
        pool, common = Pool(workspace), _common_inputs(workspace)
        manifests = []
        with bar("Building", len(names or recipes), "manifest") as progress:
            for name in names or recipes:
                outcome = _build(workspace, name, recipes[name], pool, common)
                if isinstance(outcome, Manifest):
                    manifests.append(outcome)
                elif names:
                    raise MotorpoolError(outcome)
                else:
                    notes.append(outcome)
                progress.update()
        if not names:
            for name in set(workspace.manifest_names()) - recipes.keys():
                _remove(workspace, name)
    return Built(tuple(manifests), tuple(notes))


def stale(workspace: Workspace) -> list[str]:
    """The manifests that `build` would make, change or remove. Writes nothing."""
    recipes, sources = catalogue(workspace), workspace.sources()
    buildable = {n: r for n, r in recipes.items() if set(r.every_source) <= sources.keys()}
    names = sorted({*buildable, *workspace.manifest_names()})
    if changed_tables(workspace) or not duplicates.is_current(workspace):
        return names
    common = _common_inputs(workspace)
    return [
        name
        for name in names
        if name not in buildable
        or not _current(workspace, name, _inputs(workspace, common, recipes[name]))
    ]


def _build(
    workspace: Workspace, name: str, recipe: AnyRecipe, pool: Pool, common: str
) -> Manifest | str:
    """The manifest, or a sentence on why there is none."""
    for source in recipe.every_source:
        if source not in pool.kinds:
            _remove(workspace, name)
            advice = did_you_mean(source, [*pool.kinds])
            return f"{name} was not built: there is no source {source!r}. {advice}"
    inputs = _inputs(workspace, common, recipe)
    header, moved = _current(workspace, name, inputs), 0
    up_to_date = header is not None
    if header is None:
        points = None
        if isinstance(recipe, KeypointRecipe):
            points = keypoint_selection.schema_for(name, recipe, workspace)
            chosen = keypoint_selection.select(recipe, points, pool)
        elif isinstance(recipe, Recipe):
            chosen = selection.select(name, recipe, pool)
        else:
            chosen = published.select(recipe, pool)
        header, moved = _write(workspace, name, recipe, chosen, inputs, points)
    if not header.classes:
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in header.left_out.items())
        return f"{name} was not built: it would have no rows ({reasons})."
    return Manifest(
        name=name,
        path=workspace.manifest_file(name),
        digest=header.digest,
        rows=sum(header.splits.values()),
        classes=len(header.classes),
        splits=header.splits,
        left_out=header.left_out,
        partial=header.partial,
        moved=moved,
        up_to_date=up_to_date,
    )


def _write(
    workspace: Workspace,
    name: str,
    recipe: AnyRecipe,
    chosen: selection.Selection,
    inputs: str,
    points: keypoints.KeypointSchema | None,
) -> tuple[ManifestHeader, int]:
    kept = pa.array(chosen.rows["reason"].isna())
    rows = parquet.to_table(chosen.rows, schema.MANIFEST).filter(kept)
    left_out = parquet.to_table(chosen.rows, schema.LEFT_OUT).filter(pc.invert(kept))
    sources = workspace.sources()
    header = ManifestHeader(
        name=name,
        inputs=inputs,
        digest=digests.of_table(rows),
        level=recipe.level,
        recipe=recipe.model_dump(mode="json"),
        classes=tuple(_tally(rows["label"])),
        credits={source: sources[source].credit for source in _tally(rows["source"])},
        splits=dict.fromkeys(schema.SPLITS, 0) | _tally(rows["split"]),
        left_out=_tally(left_out["reason"]),
        published=_is_published(recipe),
        partial=chosen.partial,
        published_counts=chosen.counts,
        keypoint_schema=points,
        labelling=getattr(chosen, "labelling", None),
        suggestions=getattr(chosen, "suggestions", 0),
        job=isinstance(recipe, KeypointRecipe) and bool(recipe.draw),
    )
    moved = _moved(workspace.manifest_file(name), rows)
    parquet.write(workspace.left_out_file(name), left_out, header)
    if len(rows):
        parquet.write(workspace.manifest_file(name), rows, header)
    else:
        workspace.manifest_file(name).unlink(missing_ok=True)
    return header, moved


def _tally(column: pa.ChunkedArray) -> dict[str, int]:
    return dict(sorted((c["values"], c["counts"]) for c in column.value_counts().to_pylist()))


def _moved(path: Path, rows: pa.Table) -> int:
    with suppress(MotorpoolError, FileNotFoundError):
        before = parquet.read(path, schema.MANIFEST, ["id", "split"])
        was = before["split"].take(pc.index_in(rows["id"], before["id"]))
        return pc.sum(pc.not_equal(was, rows["split"])).as_py() or 0
    return 0


def _current(workspace: Workspace, name: str, inputs: str) -> ManifestHeader | None:
    """The stored header, if it is up to date. A recipe with no rows has only its left-out file."""
    with suppress(MotorpoolError, FileNotFoundError):
        header = parquet.read_header(workspace.left_out_file(name), ManifestHeader)
        path = workspace.manifest_file(name)
        stored = parquet.read_header(path, ManifestHeader) if path.exists() else None
        if header.inputs == inputs and stored == (header if header.classes else None):
            return header
    return None


def _remove(workspace: Workspace, name: str) -> None:
    workspace.manifest_file(name).unlink(missing_ok=True)
    workspace.left_out_file(name).unlink(missing_ok=True)


def _is_published(recipe: AnyRecipe) -> bool:
    if isinstance(recipe, KeypointRecipe):
        return recipe.official is not None
    return isinstance(recipe, PublishedForm)


def _inputs(workspace: Workspace, common: str, recipe: AnyRecipe) -> str:
    own = [] if _is_published(recipe) else [workspace.taxonomy_file, workspace.edits_file]
    return digests.of_values(common, recipe.model_dump(mode="json"), digests.of_files(own))


def _common_inputs(workspace: Workspace) -> str:
    return digests.of_values(
        _code(),
        workspace.settings().seed,
        [
            (h.name, h.kind, h.digest, h.credit.title, repr(h.keypoint_schema))
            for h in workspace.sources().values()
        ],
        parquet.read_header(workspace.duplicates_file, DuplicatesHeader).digest,
    )


@cache
def _code() -> list[str]:
    return [digests.of_code(Path(file).parent) for file in (curation.__file__, keypoints.__file__)]
