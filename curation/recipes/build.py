"""`build`: bring manifests up to date with the sources, aliases, duplicates and edits."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from curation import duplicates, edits
from curation.keypoints import selection as keypoint_selection
from curation.keypoints.recipes import KeypointRecipe
from curation.publishing import families, placing
from curation.recipes import fusion, published, selection, storing
from curation.recipes.catalogue import AnyRecipe, catalogue
from curation.recipes.inputs import Inputs
from curation.recipes.pool import Pool
from curation.recipes.recipe import Recipe
from curation.sources.ingest import changed_tables, ingest
from manifests import restored
from manifests.documents import did_you_mean
from manifests.errors import MotorpoolError
from manifests.headers import ManifestHeader
from manifests.progress import bar
from manifests.workspace import Workspace

_WRITERS = 3
"""Threads that write manifests while the next is chosen. Each holds one in memory."""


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
    if not workspace.sources() and not restored.names(workspace):
        raise MotorpoolError(f"{workspace.root} has no sources. Run `motorpool ingest DOWNLOADS`.")
    with workspace.writing():
        if tables := changed_tables(workspace):
            ingest(workspace, tables)
        duplicates.dedupe(workspace)
        notes = [note] if (note := fusion.settle_members(workspace)) else []
        notes += edits.idle(workspace)
        recipes, theirs = catalogue(workspace), restored.names(workspace)
        notes += [_hidden(workspace, name) for name in theirs if recipes.pop(name, None)]
        known = [*recipes, *theirs]
        for name in names:
            if name not in known:
                raise MotorpoolError(f"There is no recipe {name!r}. {did_you_mean(name, known)}")
        wanted = {name: recipes[name] for name in names or recipes if name in recipes}
        outcomes = _build_each(workspace, wanted)
        for name in theirs:
            header, up_to_date = placing.place(workspace, name)
            if name in (names or theirs):
                outcomes.append(_outcome(workspace, name, header, 0, up_to_date))
        families.update(workspace)
        manifests = []
        for outcome in outcomes:
            if isinstance(outcome, Manifest):
                manifests.append(outcome)
            elif names:
                raise MotorpoolError(outcome)
            else:
                notes.append(outcome)
        if not names:
            for name in set(workspace.manifest_names()) - set(known):
                storing.remove(workspace, name)
    return Built(tuple(manifests), tuple(notes))


def stale(workspace: Workspace) -> list[str]:
    """The manifests that `build` would make, change or remove. Writes nothing."""
    recipes, sources = catalogue(workspace), workspace.sources()
    buildable = {n: r for n, r in recipes.items() if set(r.every_source) <= sources.keys()}
    theirs = restored.names(workspace)
    names = sorted({*buildable, *theirs, *workspace.manifest_names()})
    if changed_tables(workspace) or not duplicates.is_current(workspace):
        return names
    inputs = Inputs(workspace)

    def is_current(name: str) -> bool:
        if name in theirs:
            return placing.is_current(workspace, name) and families.is_current(workspace)
        recipe = buildable.get(name)
        return bool(recipe and storing.current(workspace, name, inputs.of(recipe)))

    return [name for name in names if not is_current(name)]


def _hidden(workspace: Workspace, name: str) -> str:
    return (
        f"The recipe {name} was not built, as a restored manifest has its name. To have both, "
        f"rename {restored.file(workspace, name)}."
    )


def _build_each(workspace: Workspace, recipes: dict[str, AnyRecipe]) -> list[Manifest | str]:
    pool, inputs = Pool(workspace), Inputs(workspace)
    outcomes: list[Future[Manifest | str]] = []
    with ThreadPoolExecutor(_WRITERS) as writers, bar("Building", len(recipes), "manifest") as done:
        for name, recipe in recipes.items():
            wait(outcomes[:-_WRITERS])
            outcomes.append(writers.submit(_begin(name, recipe, pool, inputs.of(recipe))))
            done.update()
        return [outcome.result() for outcome in outcomes]


def _begin(name: str, recipe: AnyRecipe, pool: Pool, inputs: str) -> Callable[[], Manifest | str]:
    """Choose the rows. What is left to do gives the manifest, or a sentence on why it has none."""
    workspace = pool.workspace
    if absent := [source for source in recipe.every_source if source not in pool.kinds]:
        storing.remove(workspace, name)
        advice = did_you_mean(absent[0], [*pool.kinds])
        return lambda: f"{name} was not built: there is no source {absent[0]!r}. {advice}"
    if header := storing.current(workspace, name, inputs):
        return lambda: _outcome(workspace, name, header, 0, up_to_date=True)
    points = None
    if isinstance(recipe, KeypointRecipe):
        points = keypoint_selection.schema_for(name, recipe, workspace)
        chosen = keypoint_selection.select(recipe, points, pool)
    elif isinstance(recipe, Recipe):
        chosen = selection.select(name, recipe, pool)
    else:
        chosen = published.select(recipe, pool)
    write = storing.writer(workspace, name, recipe, chosen, inputs, points)
    return lambda: _outcome(workspace, name, *write(), up_to_date=False)


def _outcome(
    workspace: Workspace, name: str, header: ManifestHeader, moved: int, up_to_date: bool
) -> Manifest | str:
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
