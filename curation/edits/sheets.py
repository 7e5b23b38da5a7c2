"""Reading edits from a CSV file that a person made in a spreadsheet."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from curation import taxonomy
from curation.edits import finding
from curation.edits.values import Name
from manifests import cells, spreadsheets
from manifests.cells import BadCell, Row
from manifests.errors import MotorpoolError

_NAMES = ("make", "model", "label")
_FIELDS = (*_NAMES, "year", "view", "excluded", "not_the_same_as", *cells.BOX_COLUMNS)
_OTHERS = ("who", "reason", "group")
_BLANKS = ("na", "n/a", "#n/a", "nan", "null")
_CLEARS = ("-", "?", "none", "unknown", "can't tell", "can\u2019t tell", "cannot tell")
# Any other text is a reason to exclude, and a spreadsheet writes FALSE in its own language.
_FALSE = ("false", "falsch", "faux", "falso", "onwaar", "falskt", "fałsz", "ложь")
_NO = ("no", "n", "f", "0", "keep", "ok", "nein", "non", "нет", "否", *_FALSE, *_CLEARS)
_YES = ("yes", "y", "t", "true", "1", "x")


def read(file: Path) -> Iterator[tuple[int, Row]]:
    """Each row's line and cells. A blank cell, as any program writes one, is absent."""
    frame = spreadsheets.read(file, [], [*finding.COLUMNS, *_FIELDS, *_OTHERS])
    for column in _NAMES:
        spreadsheets.refuse_dates(frame, column, file)
    cells.refuse_thousands(frame, file)
    frame = frame.dropna(axis="columns", how="all")
    settable = frame.columns.intersection(_FIELDS).difference(["width", "height"])
    if settable.empty or frame.columns.intersection(["id", "path", "track"]).empty:
        raise MotorpoolError(
            f"{file} has no edits.\nGive it the column id, or source and path, and then some of "
            "make, model, year, view, box and excluded."
        )
    for column in frame.columns.intersection([*_FIELDS, "reason", "camera", "track"]):
        blanks = _BLANKS[1:] if column == "model" else _BLANKS  # NA is a Mazda.
        frame[column] = cells.whole(frame[column].mask(frame[column].str.lower().isin(blanks)))
    return cells.rows(pd.DataFrame(frame[frame[settable].notna().any(axis="columns")]))


def fields(row: Row, names: taxonomy.Taxonomy) -> dict[str, Any]:
    """What a row's cells set. A dash clears a field."""
    to: dict[str, Any] = {
        column: None
        for column in ("make", "model", "year", "view", "box", "not_the_same_as")
        if column in row and row[column].lower() in _CLEARS
    }
    row = {column: cell for column, cell in row.items() if column not in to}
    to |= {column: row[column] for column in ("make", "model") if column in row}
    if "label" in row and "make" not in to and "model" not in to:
        to["make"], model = (None, None) if row["label"].lower() in _CLEARS else label(row, names)
        to |= {"model": model} if model else {}
    if "year" in row:
        to["year"] = taxonomy.valid_year(row["year"])
        if to["year"] is None:
            raise BadCell("year", f"{row['year']!r} is not a model year.")
    if view := cells.choice(row, "view", cells.VIEW_WORDS):
        to["view"] = view
    if box := cells.box(row):
        to["box"] = box
    if why := row.get("excluded"):
        if re.fullmatch(r"#[A-Z/0]+[!?]", why):
            raise BadCell("excluded", f"{why} is an error in a formula.")
        why = row.get("reason", "no reason given") if why.lower() in _YES else why
        to["excluded"] = None if row["excluded"].lower() in _NO else why
    if "not_the_same_as" in row:
        to["not_the_same_as"] = tuple(re.findall(r"[\w-]+", row["not_the_same_as"]))
    return to


def label(row: Row, names: taxonomy.Taxonomy) -> Name:
    if (name := resolved(names, row["label"]))[0] is None:
        raise BadCell(
            "label", f"{row['label']!r} names no known make. New names go in taxonomy.csv."
        )
    return name


@lru_cache(maxsize=2**14)
def resolved(names: taxonomy.Taxonomy, label: str) -> Name:
    found = names.resolve(label)
    return found.make, found.model
