"""Applying people's decisions to the rows."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from curation.taxonomy import Taxonomy
from manifests import parquet, schema
from manifests.errors import MotorpoolError
from manifests.pictures import clip_box
from manifests.progress import log

Changes = dict[int, dict[str, Any]]
"""By row position, the fields to set."""


def apply(
    rows: pd.DataFrame, decisions: dict[str, dict[str, Any]], names: Taxonomy, where: Path
) -> pd.DataFrame:
    """`rows` as decided, with the columns `excluded` and `relabelled`."""
    edited = rows[rows["id"].isin(list(decisions))]
    if absent := sorted(decisions.keys() - set(edited["id"])):
        log.warning(
            "%s has edits to %d rows that are in no source, such as %s. They have no effect.",
            *(where, len(absent), absent[0]),
        )
    changes: Changes = {
        at: _canonical(row, decisions[row["id"]], names, where) for at, row in _records(edited)
    }
    _share_among_copies(rows, changes)
    relabelled = []
    for at, row in _records(rows.loc[list(changes)]):
        fields = changes[at]
        if fields.get("make", row["make"]) != row["make"]:
            fields.setdefault("model", None)  # The old model belongs to the old make.
        if any(fields.get(name, row[name]) != row[name] for name in ("make", "model")):
            relabelled.append(at)
    rows = rows.assign(
        excluded=rows.index.isin([at for at, fields in changes.items() if fields.get("excluded")]),
        relabelled=rows.index.isin(relabelled),
    )
    for column in ("make", "model", "year", "view", "box"):
        if values := {at: fields[column] for at, fields in changes.items() if column in fields}:
            rows[column] = _with(rows[column], values, schema.MANIFEST.field(column).type)
    return rows


def _records(rows: pd.DataFrame) -> list[tuple[int, dict[str, Any]]]:
    table = pa.Table.from_pandas(rows[["id", "make", "model", "width", "height"]], None, False)
    return list(zip(rows.index.tolist(), table.to_pylist(), strict=True))


def _canonical(
    row: dict[str, Any], decided: dict[str, Any], names: Taxonomy, where: Path
) -> dict[str, Any]:
    """The decision with its names as the taxonomy spells them, and its box inside the picture."""
    fields = dict(decided)

    def known(make: str | None) -> str | None:
        if make is not None and not names.is_make(make):
            raise MotorpoolError(
                f"{where}: {row['id']} is given the make {make!r}, which is not known.\n"
                "Correct it, or add the make to taxonomy.csv."
            )
        return make and names.resolve(make).make

    if "make" in fields or "model" in fields:
        make = fields["make"] = known(fields.get("make", row["make"]))
        if "model" in fields and (known(fields["model_is_of"]) or row["make"]) != make:
            del fields["model"]  # A later edit changed the make.
        elif fields.get("model"):
            if make is None:
                raise MotorpoolError(f"{where}: {row['id']} is given a model but no make.")
            name = names.resolve(f"{make}/{fields['model']}")
            fields |= {"make": name.make, "model": name.model}
    if fields.get("box") is not None:
        fields["box"] = clip_box(fields["box"], (row["width"], row["height"]))
        if fields["box"] is None:
            raise MotorpoolError(
                f"{where}: the box given to {row['id']} covers nothing of its picture.\n"
                "A box is x, y, width and height, in pixels."
            )
    return fields


def _share_among_copies(rows: pd.DataFrame, changes: Changes) -> None:
    """A person sees one copy of a picture, so what they say of it holds for the others."""
    copies = rows["copy_at"][rows["copy_at"].isin(rows["copy_at"].loc[list(changes)])]
    own = {at: dict(fields) for at, fields in changes.items()}
    for members in (
        copies[copies.duplicated(keep=False)].pipe(lambda c: c.groupby(c)).groups.values()
    ):
        for keys in (("make", "model"), ("excluded",)):
            decided = [own[at] for at in members if keys[0] in own.get(at, ())]
            for at in members if decided else ():
                if keys[0] not in own.get(at, ()):
                    shared: dict[str, Any] = {
                        key: decided[0][key] for key in keys if key in decided[0]
                    }
                    changes.setdefault(at, {}).update(shared)


def _with(column: pd.Series, values: dict[int, Any], kind: pa.DataType) -> pd.Series:
    old = parquet.to_table(column.to_frame("x"), pa.schema([("x", kind)]))
    new = pa.table({"x": pa.array(list(values.values()), kind)})
    order = np.arange(len(column))
    order[list(values)] = len(column) + np.arange(len(values))
    return parquet.to_frame(pa.concat_tables([old, new]).take(order))["x"]
