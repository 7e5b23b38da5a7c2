"""The published forms, which keep every row and their authors' split."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curation.recipes import splits, thesis
from curation.recipes.pool import Pool
from curation.recipes.recipe import PublishedForm, SplitRule
from curation.recipes.selection import Selection
from manifests import parquet, schema


def select(form: PublishedForm, pool: Pool) -> Selection:
    rows = pool.as_published[pool.as_published["source"].isin(form.sources)]
    return _official(form.name, rows) if form.form == "official" else _thesis(form.name, rows, pool)


def _official(name: str, rows: pd.DataFrame) -> Selection:
    column = pa.schema([schema.SOURCE.field("official")])
    lists = parquet.to_table(rows, column)["official"].combine_chunks()
    places = pa.Table.from_struct_array(lists.flatten()).to_pandas()
    places.index = rows.index[pc.list_parent_indices(lists).to_numpy()]
    places = places[places["name"] == name]
    rows = _with_classes(rows, places["label"], places["split"])
    absent = [split for split in ("train", "test") if not (places["split"] == split).any()]
    return Selection(rows, tuple(f"The download has no labelled {s} rows." for s in absent))


def _thesis(name: str, rows: pd.DataFrame, pool: Pool) -> Selection:
    chosen = thesis.select(name, rows.assign(kind=rows["source"].map(pool.kinds)))
    # The thesis drew its 30% picture by picture, so groups straddle this split as they did there.
    split = splits.assign(rows["key"].to_numpy(), pool.seed, SplitRule()).set_axis(rows.index)
    if chosen.splits is not None:
        split = chosen.splits.astype("str").fillna(split)
    return Selection(_with_classes(rows, chosen.labels, split), chosen.partial, chosen.counts)


def _with_classes(rows: pd.DataFrame, labels: pd.Series, split: pd.Series) -> pd.DataFrame:
    rows = rows.assign(label=labels.astype("str"), split=split)
    reason = pd.array(["not in the published form"], dtype="str")
    return rows.assign(reason=reason.take(np.where(rows["label"].isna(), 0, -1), allow_fill=True))
