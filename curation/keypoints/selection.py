"""Following a recipe for keypoints, with a reason for each row that is left out."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from curation.keypoints import jobs, splitting
from curation.keypoints.joining import points_of
from curation.keypoints.recipes import OWN, PUBLISHED_SIZES, KeypointRecipe
from curation.recipes.pool import Pool
from curation.recipes.selection import DISPUTED, Selection, Sieve, apply_filter, with_edit_columns
from manifests.errors import MotorpoolError
from manifests.headers import PublishedCount
from manifests.keypoint_arrays import Points
from manifests.keypoints import SCHEMAS, KeypointSchema
from manifests.schema import VEHICLE
from manifests.workspace import Workspace


def schema_for(name: str, recipe: KeypointRecipe, workspace: Workspace) -> KeypointSchema:
    if recipe.points != OWN:
        return SCHEMAS[recipe.points]
    sources = workspace.sources()
    first, *others = (sources[source].keypoint_schema for source in recipe.every_source)
    if first is None or any(other != first for other in others):
        raise MotorpoolError(
            f"The recipe {name} asks for its sources' own points, but they do not all have the "
            'same ones.\nSet `points = "vehicle-19"`, or give each its own recipe.'
        )
    return first


def select(recipe: KeypointRecipe, schema: KeypointSchema, pool: Pool) -> Selection:
    if recipe.official:
        return _published(recipe, recipe.official, schema, pool)
    everything = pool.corrected
    jobs.check(recipe, pool)
    begun = everything["id"].isin(list(pool.point_edits)).to_numpy()
    inside = everything["source"].isin(recipe.every_source).to_numpy()
    if not recipe.draw:
        said = everything["keypoints"].notna() | everything["disputed"]
        inside = inside & (begun | said.to_numpy())
    rows, begun = everything[inside], begun[inside]
    split, leaking = (each[inside] for each in splitting.assign(recipe, pool))

    sieve = Sieve(len(rows))
    sieve.drop(rows["excluded"], "excluded by an edit")
    _filter(sieve, rows, recipe)
    partial: tuple[str, ...] = ()
    if recipe.draw:
        # Points are made only for those drawn, since the sources may have a million rows.
        sieve.drop(leaking, "grouped with a test row")
        sieve.drop(_lesser_copies(rows, sieve.kept, begun), "a better copy is kept")
        unedited, fit = pool.as_published.loc[rows.index], Sieve(len(rows))
        _filter(fit, unedited, recipe)
        order = jobs.spread(unedited, fit.kept & ~leaking, pool.seed)
        drawn, partial = jobs.draw(recipe.draw, pool.kinds, rows, order[sieve.kept[order]], begun)
        sieve.drop(~drawn, "not drawn")
    sieve.drop(rows["disputed"], DISPUTED)
    at = np.flatnonzero(sieve.kept)
    points = points_of(pool, rows.iloc[at], schema, recipe.approximate)
    if not recipe.draw:
        visible, annotated = np.zeros((2, len(rows)), int)
        visible[at], annotated[at] = points.visible.sum(axis=1), points.annotated.sum(axis=1)
        sieve.drop(visible < recipe.min_visible, "too few visible points")
        sieve.drop(leaking, "grouped with a test row")
        sieve.drop(_lesser_copies(rows, sieve.kept, begun, annotated), "a better copy is kept")
    rows = rows.assign(
        keypoints=_spread_out(points, at, len(rows)),
        label=VEHICLE,
        split=split,
        reason=sieve.column(),
    )
    return Selection(with_edit_columns(rows), partial)


def _filter(sieve: Sieve, rows: pd.DataFrame, recipe: KeypointRecipe) -> None:
    sieve.drop_each(rows["flag"])
    for source, folder in recipe.folders.items():
        elsewhere = ~rows["path"].str.startswith(f"{folder.strip('/')}/")
        sieve.drop((rows["source"] == source) & elsewhere, "filtered by folder")
    apply_filter(sieve, rows, recipe.filter)


def _published(recipe: KeypointRecipe, name: str, schema: KeypointSchema, pool: Pool) -> Selection:
    rows = pool.as_published[pool.as_published["source"].isin(recipe.every_source)]
    split, sieve = splitting.official(rows, name), Sieve(len(rows))
    sieve.drop(split.isna(), "not in the published form")
    points = points_of(pool, rows, schema, recipe.approximate, edited=False)
    rows = rows.assign(keypoints=points.column(), label=VEHICLE, split=split, reason=sieve.column())
    absent = [side for side in ("train", "test") if not (split == side).any()]
    partial = tuple(f"The download has no {side} rows." for side in absent)
    known = (PUBLISHED_SIZES.get((pool.kinds[source], name)) for source in recipe.every_source)
    counts = (PublishedCount(what="vehicles", published=n, ours=split.count()) for n in known if n)
    return Selection(rows, partial, tuple(counts))


def _spread_out(
    points: Points, at: NDArray[np.intp], size: int
) -> pd.api.extensions.ExtensionArray:
    """A column of `size` rows, which are null but for those `at`."""
    places = np.full(size, -1)
    places[at] = np.arange(len(at))
    return points.column().take(places, allow_fill=True)


def _lesser_copies(rows: pd.DataFrame, kept: NDArray[np.bool_], *merits: NDArray) -> NDArray:
    """All but the best of each copy: by each of `merits`, then most pixels, then first id."""
    pixels = rows["width"].to_numpy(np.int64) * rows["height"].to_numpy()
    at = np.flatnonzero(kept)
    ranked = at[np.lexsort([-key[at].astype(np.int64) for key in (pixels, *merits[::-1])])]
    lesser = np.zeros(len(rows), bool)
    lesser[ranked] = pd.Index(rows["copy_at"].to_numpy()[ranked]).duplicated()
    return lesser
