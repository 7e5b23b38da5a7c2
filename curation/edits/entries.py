"""From what a file says of each row, to the changes that it amounts to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from curation.edits import outcome, sheets
from curation.edits.writing import Change
from curation.recipes.pool import Pool
from manifests.cells import Row
from manifests.errors import MotorpoolError

_SHOWN = ("id", "make", "model", "year", "view", "box", "excluded_for", "frame", "copy_at")
_HISTORY = ("make_before", "model_before", "view_run")
_SAME_BOX = 0.01  # Pixels: a box comes back from a spreadsheet with fewer digits.
_NAME = {"make", "model"}


@dataclass(frozen=True, slots=True)
class Entry:
    where: str
    at: int
    to: dict[str, Any]
    cells: Row


def is_export(cells: Row) -> bool:
    """Most cells of a manifest's own table are nobody's decision: only those that were changed."""
    return "group" in cells


def changes(pool: Pool, entries: list[Entry], faults: list[str]) -> Iterator[tuple[Entry, Change]]:
    """What each entry says that is not so already. What is wrong with one goes to `faults`."""
    pool = pool.about(pool.named["id"].take([entry.at for entry in entries]).tolist())
    part = pool.corrected[[*_SHOWN, *_HISTORY]].take([entry.at for entry in entries])
    shown = pa.Table.from_pandas(part, preserve_index=False).to_pylist()
    disputed = {row.at: verdict.disputed for row, verdict in pool.verdicts if verdict.disputed}
    conflicts = _conflicts(pool.corrected, part["copy_at"])
    first: dict[tuple[int, str | None, str], tuple[Any, str]] = {}
    for entry, now in zip(entries, shown, strict=True):
        to, who, now["excluded"] = dict(entry.to), entry.cells.get("who"), now["excluded_for"]
        naming, filmed = bool(_NAME & to.keys()), now["frame"] is not None
        try:
            if "make" in to or (naming and not filmed):
                _spell(to, now, entry.cells, pool)
        except MotorpoolError as error:
            faults.append(f"{entry.where}: {error}")
            continue
        for name, value in to.items():
            said, where = first.setdefault((entry.at, who, name), (value, entry.where))
            if not outcome.same(name, said, value) and name != "not_the_same_as":
                faults.append(f"{entry.where} gives {now['id']} another {name} than {where} does.")
        new = {name for name in to if not is_so(name, to[name], now)}
        answer = filmed and not is_export(entry.cells)
        if not is_export(entry.cells):
            # To repeat a value is to take a side in a dispute, a conflict or a labellers' vote,
            # or to accept a model's view.
            new |= {*disputed.get(entry.at, ()), *(["view"] if now["view_run"] else [])}
            new |= _NAME if answer or now["copy_at"] in conflicts else set()
        if naming and _NAME & new:
            new |= _NAME
            to = {"model": None, **to} if filmed else to
        if to := {name: value for name, value in to.items() if name in new}:
            before = {name: now[name] for name in to if name in now and not answer}
            yield entry, Change(now["id"], to, before, "imported", who=who, where=entry.where)


def is_so(name: str, value: Any, row: dict[str, Any]) -> bool:
    if name == "box" and value and row.get("box"):
        return all(abs(a - b) <= _SAME_BOX for a, b in zip(value, row["box"], strict=True))
    return name in row and outcome.same(name, value, row[name])


def _conflicts(rows: pd.DataFrame, copies: pd.Series) -> set[int]:
    """Those of `copies` whose rows have different names."""
    names = rows.loc[np.isin(rows["copy_at"], copies), ["copy_at", "make", "model"]]
    copy_at = names.drop_duplicates()["copy_at"]
    return set(copy_at[copy_at.duplicated()].tolist())


def _spell(to: dict[str, Any], now: dict[str, Any], cells: Row, pool: Pool) -> None:
    year = to.get("year", now["year"])
    make, model = pool.judge.values.name(to.get("make", now["make"]), to.get("model"), year)
    to |= {"make": make, "model": model} if "model" in to else {"make": make}
    # An exported table has the class twice. One of them left as it was is no second opinion.
    if "label" in cells and (other := sheets.resolved(pool.names, cells["label"]))[0]:
        known = [
            (make, model),
            (now["make"], now["model"]),
            (now["make_before"], now["model_before"]),
        ]
        words = [" ".join(filter(None, name)) for name in known]
        if cells["label"] not in words and not any(
            other in (name, (name[0], None)) for name in known
        ):
            raise MotorpoolError(
                f"its label {cells['label']!r} is not its make and model. Change those too."
            )
