"""Applying people's decisions to the rows."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from curation.edits.agreement import Agreement
from curation.edits.history import POINT
from curation.edits.outcome import Row, Verdict
from manifests import parquet, schema
from manifests.keypoints import Point

_SET = ("make", "model", "year", "view", "box")
_FLAGS = ("edited", "excluded", "disputed", "checked", "suggested", "reframed")
_WORDS = ("excluded_for", "no_make", "no_model", "prompt_queue", "prompt_run")


def apply(
    rows: pd.DataFrame, verdicts: list[tuple[Row, Verdict]], agreement: Agreement
) -> pd.DataFrame:
    """`rows` as edited. A disputed field keeps the value that it had before any edit.

    | new column | says |
    | --- | --- |
    | `make_before`, `model_before` | its name with no edits |
    | `edited`, `excluded`, `excluded_for`, `disputed` | what edits did to it |
    | `checked`, `suggested` | that a person gave its class, and took it from a model |
    | `reframed` | that a run's mistake led someone to change its box or its view |
    | `view_run` | the model that gave its view, unless a person has since |
    | `no_make`, `no_model` | why its labellers' answers give none |
    | `prompt_queue`, `prompt_run` | what led someone to give its class, reframe it or exclude it |
    """
    columns: dict[str, dict[int, Any]] = defaultdict(dict)
    for row, verdict in verdicts:
        for name, value in _fields(row, verdict, agreement).items():
            columns[name][row.at] = value
    added: dict[str, Any] = {"make_before": rows["make"], "model_before": rows["model"]}
    for name in _FLAGS:
        added[name] = np.zeros(len(rows), bool)
        added[name][list(columns[name])] = list(columns[name].values())
    nothing = pa.nulls(len(rows), schema.TEXT)
    for name in _WORDS:
        added[name] = _with(nothing, columns[name])
    for name in _SET:
        if columns[name]:
            old = parquet.to_table(rows, pa.schema([schema.MANIFEST.field(name)]))[name]
            added[name] = _with(old, columns[name])
    by_model = pa.array(rows["view_run"], schema.TEXT) if "view_run" in rows else nothing
    added["view_run"] = _with(by_model, dict.fromkeys(columns["view"]))
    return rows.assign(**added)


def points(verdicts: list[tuple[Row, Verdict]]) -> dict[str, dict[str, Point]]:
    found: dict[str, dict[str, Point]] = defaultdict(dict)
    for row, verdict in verdicts:
        for name, point in verdict.values.items():
            if point and name.startswith(POINT):
                origin = None if point["state"] == "unannotated" else point["origin"]
                placed = Point(point.get("x"), point.get("y"), point["state"], origin)
                found[row.id][name.removeprefix(POINT)] = placed
    return dict(found)


def _fields(row: Row, verdict: Verdict, agreement: Agreement) -> dict[str, Any]:
    fields = dict(verdict.values)
    fields["edited"] = True
    causes = verdict.causes
    if verdict.ballot:
        (fields["make"], fields["model"]), level, why = verdict.ballot.count(agreement)
        if level:
            fields[f"no_{level}"] = why
        if make := fields["make"]:  # An answer that was outvoted caused nothing.
            causes = [edit for edit in causes if edit.to.get("make", make) == make] or causes
    elif "model" not in fields and fields.get("make", row.make) != row.make:
        fields["model"] = None  # The old model belongs to the old make.
    if "make" in fields or "model" in fields:
        fields["checked"] = True
    if "excluded" in fields:
        fields["excluded_for"] = fields["excluded"]
        fields["excluded"] = fields["excluded"] is not None
    if verdict.disputed:
        fields["disputed"] = True
    if any(edit.how == "suggestion" for edit in causes):
        fields["suggested"] = True
    if "box" in fields or "view" in fields:
        framing = [*verdict.edits.get("box", ()), *verdict.edits.get("view", ())]
        if steered := [edit for edit in framing if edit.run and edit.how != "confirmed"]:
            fields["reframed"], causes = True, [*causes, *steered]
    if causes:
        # A later confirmation must not hide that a run's mistake led to the label.
        cause = causes[0]
        if len(causes) > 1:
            cause = min(causes, key=lambda e: (e.how == "confirmed", not e.run, not e.queue, e.key))
        if cause.queue or cause.run:
            fields["prompt_queue"], fields["prompt_run"] = cause.queue, cause.run
    return fields


def _with(old: pa.Array | pa.ChunkedArray, values: dict[int, Any]) -> pd.Series:
    order = np.arange(len(old))
    order[list(values)] = len(old) + np.arange(len(values))
    chunks = old.chunks if isinstance(old, pa.ChunkedArray) else [old]
    both = pa.concat_arrays([*chunks, pa.array(list(values.values()), old.type)])
    return parquet.to_frame(pa.table({"x": both.take(order)}))["x"]
