"""Applying people's decisions to the rows."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from curation.edits import Edit
from curation.taxonomy import Taxonomy
from manifests import parquet, schema
from manifests.errors import MotorpoolError
from manifests.pictures import clip_box

Row = dict[str, Any]
_COLUMNS = ("make", "model", "year", "view", "box")


def apply(rows: pd.DataFrame, edits: list[Edit], names: Taxonomy, where: Path) -> pd.DataFrame:
    """`rows` after each edit in turn, with the columns `excluded` and `relabelled`.

    A person sees one copy of a picture, so all that they say of it, but its box, holds for the
    other copies too.
    """
    edited = rows["copy_at"][rows["id"].isin([edit.id for edit in edits])]
    touched = rows.loc[
        rows["copy_at"].isin(edited), ["id", "copy_at", "width", "height", *_COLUMNS]
    ]
    before = pa.Table.from_pandas(touched, preserve_index=False).to_pylist()
    after = {row["id"]: row | {"excluded": None} for row in before}
    copies = defaultdict(list)
    for row in after.values():
        copies[row["copy_at"]].append(row)

    classes = cache(lambda: set(rows[["make", "model"]].drop_duplicates().itertuples(index=False)))
    for edit in (edit for edit in edits if edit.id in after):
        row, fields = after[edit.id], edit.to.model_dump(exclude_unset=True)
        about = f"{where}: {edit.id} is given"
        if "make" in fields or "model" in fields:
            fields |= _name(row, fields, names, classes, about)
        if "box" in fields:
            row["box"] = _box(row, fields.pop("box"), about)
        for copy in copies[row["copy_at"]]:
            if fields.get("make", copy["make"]) != copy["make"]:
                copy["model"] = None  # The old model belongs to the old make.
            copy.update(fields)

    pairs = list(zip(touched.index, before, after.values(), strict=True))
    changes = {c: {at: new[c] for at, old, new in pairs if new[c] != old[c]} for c in _COLUMNS}
    return rows.assign(
        excluded=rows.index.isin([at for at, _, new in pairs if new["excluded"]]),
        relabelled=rows.index.isin([*changes["make"], *changes["model"]]),
        **{
            column: _with(rows[column], values, schema.MANIFEST.field(column).type)
            for column, values in changes.items()
            if values
        },
    )


def _name(row: Row, fields: Row, names: Taxonomy, classes: Callable[[], set], about: str) -> Row:
    """The edit's make and model as the taxonomy spells them. A slip never becomes a class."""
    make, model = fields.get("make", row["make"]), fields.get("model")
    advice = "which is not known.\nCorrect that line, or add the name to taxonomy.csv."
    if make is None:
        if model:
            raise MotorpoolError(f"{about} a model but has no make. Set both.")
        return {"make": None}
    if not names.is_make(make):
        raise MotorpoolError(f"{about} the make {make!r}, {advice}")
    if not model:
        return {"make": names.resolve(make).make}
    name = names.resolve(f"{make}/{model}", year=fields.get("year", row["year"]))
    if not name.listed and (name.make, name.model) not in classes():
        raise MotorpoolError(f"{about} the {make} model {model!r}, {advice}")
    return {"make": name.make, "model": name.model}


def _box(row: Row, box: schema.Box | None, about: str) -> schema.Box | None:
    inside = box and clip_box(box, (row["width"], row["height"]))
    if box and not inside:
        raise MotorpoolError(
            f"{about} a box that covers nothing of its picture.\n"
            "A box is x, y, width and height, in pixels."
        )
    return inside


def _with(column: pd.Series, values: dict[int, Any], kind: pa.DataType) -> pd.Series:
    old = parquet.to_table(column.to_frame("x"), pa.schema([("x", kind)]))
    new = pa.table({"x": pa.array(list(values.values()), kind)})
    order = np.arange(len(column))
    order[list(values)] = len(column) + np.arange(len(values))
    return parquet.to_frame(pa.concat_tables([old, new]).take(order))["x"]
