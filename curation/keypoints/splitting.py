"""Splits for keypoints: a source's own where it has both sides, else ours. No group straddles."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from curation.keypoints.recipes import KeypointRecipe
from curation.recipes import splits, trips
from curation.recipes.pool import Pool
from manifests import parquet, schema

# What a row asks for. Its group goes where the highest of them asks.
_NOTHING, _TRAIN_OR_VAL, _TRAIN, _VAL, _TEST = range(5)


def assign(recipe: KeypointRecipe, pool: Pool) -> tuple[pd.Series, NDArray[np.bool_]]:
    """For each row of the pool: its split, and whether its source trains on a group of test.

    All keypoint sources count, so that a group's split is the same in every manifest.
    """
    rows = pool.corrected
    asks = np.full(len(rows), _NOTHING)
    with_points = rows["keypoints"].notna().to_numpy()
    for source in rows["source"][with_points].unique() if recipe.keep_splits else ():
        inside = (rows["source"] == source).to_numpy()
        own = official(rows[inside], "official")
        if (own == "train").any() and (own == "test").any():
            train = _TRAIN if (own == "val").any() else _TRAIN_OR_VAL
            asks[inside] = own.map({"train": train, "val": _VAL, "test": _TEST}).fillna(_NOTHING)
    asks[rows["source"].isin(recipe.test_only)] = _TEST

    group_at = rows["group_at"].to_numpy()
    highest = np.zeros(len(rows), int)
    np.maximum.at(highest, group_at, asks)
    asked = highest[group_at]

    # A source of keypoints that names its drives shows the same cars all through each one.
    # So does PREVENTION, whose tracks are not joined across its two cameras or a long gap.
    filmed = rows["source"].isin([s for s, kind in pool.kinds.items() if kind == "prevention"])
    by = recipe.split.by
    unit = rows["drive"].where(with_points | filmed) if by == "group" else rows[by]
    unit, trip = rows["source"] + "/" + unit, trips.of(rows, pool.kinds)
    first = splits.first_of_unit(group_at, unit.fillna(trip) if by == "group" else unit)
    keys = rows["key"].to_numpy()[first]
    split, no_test = (
        splits.assign(keys, pool.seed, rule).set_axis(rows.index)
        for rule in (recipe.split, recipe.split.model_copy(update={"test": 0.0}))
    )
    split = split.mask(trips.always_trained(trip, rows["source"], first, recipe.split), "train")
    split = split.mask(asked == _TRAIN_OR_VAL, no_test)
    for wish, name in ((_TRAIN, "train"), (_VAL, "val"), (_TEST, "test")):
        split = split.mask(asked == wish, name)
    return split, (asked == _TEST) & (asks != _TEST) & (asks != _NOTHING)


def official(rows: pd.DataFrame, name: str) -> pd.Series:
    """Each row's side of a published split, or null. With no test side, its val is the test."""
    column = pa.schema([schema.SOURCE.field("official")])
    lists = parquet.to_table(rows, column)["official"].combine_chunks()
    names, sides, _ = lists.flatten().flatten()
    wanted = pc.equal(names, name)
    at = pc.list_parent_indices(lists).filter(wanted).to_numpy()
    found = pd.Series(sides.filter(wanted), rows.index[at], "str").reindex(rows.index)
    return found if (found == "test").any() else found.replace("val", "test")
