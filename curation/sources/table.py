"""Anyone's own data: a CSV or Parquet table with a row per vehicle."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from curation import taxonomy
from curation.sources import folders
from curation.sources.records import Note, Official, Record, Vehicle
from manifests import spreadsheets
from manifests.errors import MotorpoolError
from manifests.headers import Credit
from manifests.schema import VIEWS, Box, View

if TYPE_CHECKING:
    import pandas as pd

CREDIT = Credit(title="A table of the user's own", terms="Not stated.")

_NAMES = ("make", "model", "label")
_SIZED = ("x", "y", "width", "height")
_PREFIXED = tuple(f"box_{name}" for name in _SIZED)
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_FACTS = (
    "year",
    "view",
    "body",
    "track",
    "drive",
    "camera",
    "split",
    "box",
    *_SIZED,
    *_PREFIXED,
    *_CORNERS,
)
_BLANKS = ("na", "n/a", "#n/a", "nan", "none", "null", "unknown", "-", "?")
_BLANK_NAMES = tuple(word for word in _BLANKS if word not in ("na", "none"))  # NA is a Mazda.
_VIEWS: dict[str, View] = {view: view for view in VIEWS} | {"frontal": "front", "back": "rear"}

Row = dict[str, str]
"""The cells of a row that are not blank."""
T = TypeVar("T")


class _BadCell(Exception):
    """Has the column's name, and what is wrong with it."""


def read_file(file: Path) -> Iterator[Record]:
    """The table's vehicles, with paths relative to its folder."""
    is_parquet = file.suffix.lower() == ".parquet"
    frame = _read_parquet(file) if is_parquet else _read_csv(file)
    if frame.empty:
        raise MotorpoolError(f"{file} has no rows.\nGive it one row for each vehicle.")
    frame = frame.dropna(axis="columns", how="all")
    for column in frame.columns.intersection(_FACTS):
        frame[column] = frame[column].mask(frame[column].str.lower().isin(_BLANKS))
    for column in frame.columns.intersection(_NAMES):
        names = frame[column].mask(frame[column].str.lower().isin(_BLANK_NAMES))
        # pandas writes a column of numbers that has a blank as 308.0.
        frame[column] = names.str.replace(r"^(\d+)[.,]0$", r"\1", regex=True)

    vehicles: dict[Vehicle, None] = {}
    odd_years = []
    unit, columns = "row" if is_parquet else "line", list(frame.columns)
    for number, *cells in frame.astype(object).itertuples(name=None):
        row = {name: cell for name, cell in zip(columns, cells, strict=True) if type(cell) is str}
        try:
            vehicle = _vehicle(row, file.parent)
        except _BadCell as error:
            column, cause = error.args
            raise MotorpoolError(f"{file}, {unit} {number}, column {column}: {cause}") from None
        vehicles[vehicle] = None
        if "year" in row and vehicle.year is None:
            odd_years.append(f"{row['year']!r} on {unit} {number}")
    yield from vehicles
    if odd_years:
        yield Note(f"{len(odd_years):,} years are not years and are left blank: {odd_years[0]}.")
    if repeats := len(frame) - len(vehicles):
        yield Note(f"{repeats:,} rows repeat an earlier row, and are read once.")
    if unlabelled := sum(vehicle.raw_label is None for vehicle in vehicles):
        yield Note(f"{unlabelled:,} rows are unlabelled: they have no make, model or label.")


def _read_csv(file: Path) -> "pd.DataFrame":
    frame = spreadsheets.read(file, ["path"], _NAMES + _FACTS)
    for column in _NAMES:
        spreadsheets.refuse_dates(frame, column, file)
    # 1.234 is a fraction only if another cell shows that the point is the decimal mark.
    numbers = frame[[*_SIZED, *_PREFIXED, *_CORNERS]].dropna(axis="columns", how="all")
    cells = numbers.stack().dropna().astype("str")
    for mark in ".,":
        marked = cells[cells.str.contains(mark, regex=False)]
        if len(marked) and marked.str.fullmatch(rf"-?[1-9]\d?[{mark}]\d{{3}}").all():
            line, column = marked.index[0]
            raise MotorpoolError(
                f"{file}, line {line}, column {column}: {marked.iloc[0]!r} may have a thousands "
                "mark or a decimal one.\nSave it with no thousands mark, or with two decimals."
            )
    return frame


def _read_parquet(file: Path) -> "pd.DataFrame":
    """The columns as `spreadsheets.read` gives them: as text, here indexed by row from 1."""
    import pandas as pd
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    wanted = ("path", *_NAMES, *_FACTS)
    try:
        names = [name for name in pq.read_schema(file).names if name.lower() in wanted]
        table = pq.read_table(file, columns=names)
    except (OSError, pa.ArrowException) as error:
        raise MotorpoolError(f"{file} cannot be read as Parquet: {error}") from error
    if "path" not in map(str.lower, names):
        raise MotorpoolError(f"{file} has no column named path.\nName the pictures' column so.")
    frame = pd.DataFrame(index=pd.RangeIndex(1, len(table) + 1))
    for name in names:
        column = table[name]
        try:
            if name.lower() == "box" and pa.types.is_nested(column.type):
                column = pc.binary_join(column.cast(pa.list_(pa.string())), " ")
            text = pd.Series(pc.utf8_trim_whitespace(column.cast(pa.string())), dtype="str")
        except pa.ArrowException as error:
            raise MotorpoolError(
                f"{file}, column {name}: its type {column.type} cannot be read.\n"
                "Save it as text or numbers, and a box as a list of x, y, width and height."
            ) from error
        frame[name.lower()] = text.mask(text == "").array
    return frame


def _vehicle(row: Row, folder: Path) -> Vehicle:
    label = _label(row)
    split = folders.split_of(row.get("split", "")) or _choice(row, "split", folders.SPLITS)
    return Vehicle(
        _path(row, folder),
        label,
        box=_box(row),
        year=taxonomy.valid_year(row.get("year")),
        view=_choice(row, "view", _VIEWS),
        body=row.get("body"),
        track=row.get("track"),
        drive=row.get("drive"),
        camera=row.get("camera"),
        official=(Official("official", split, label),) if split and label else (),
    )


def _label(row: Row) -> str | None:
    if "model" in row and "make" not in row and "label" in row:
        return row["label"]  # A model alone names no car.
    return "/".join(row[name] for name in ("make", "model") if name in row) or row.get("label")


def _path(row: Row, folder: Path) -> str:
    if "path" not in row:
        raise _BadCell("path", "it is blank.\nName the picture, or delete the row.")
    path = posixpath.normpath(row["path"].replace("\\", "/"))
    if Path(path).is_absolute():
        # ".." from a folder that is a link leads out of the link's target.
        start = folder if Path(path).is_relative_to(folder) else folder.resolve()
        return Path(os.path.relpath(path, start)).as_posix()
    if re.match(r"[A-Za-z]+:/", path):
        cause = f"{row['path']!r} is not on this computer.\nGive its path from the table's folder."
        raise _BadCell("path", cause)
    return path


def _choice(row: Row, column: str, choices: Mapping[str, T]) -> T | None:
    if column not in row:
        return None
    key = re.sub(r"[-_ ]+", "-", row[column].lower())
    if key not in choices:
        names = ", ".join(dict.fromkeys(map(str, choices.values())))
        raise _BadCell(column, f"{row[column]!r} is not a {column}.\nUse one of {names}, or none.")
    return choices[key]


def _box(row: Row) -> Box | None:
    if "box" in row:
        column, cells = "box", re.findall(r"[^\s,;()\[\]]+", row["box"])
        if len(cells) not in (0, 4):
            raise _BadCell(column, f"{row['box']!r} is not a box.\nWrite it as x y width height.")
        numbers = [_number(cell, column) for cell in cells]
    elif any(name in row for name in _CORNERS):
        column, (left, top, right, bottom) = "xmax", _numbers(row, _CORNERS)
        numbers = [left, top, right - left, bottom - top]
    elif any(name in row for name in _PREFIXED):
        column, numbers = "box_width", _numbers(row, _PREFIXED)
    elif "x" in row or "y" in row:  # Without these, width and height are the picture's.
        column, numbers = "width", _numbers(row, _SIZED)
    else:
        return None
    if not numbers:
        return None
    x, y, width, height = numbers
    if width < 0 or height < 0:
        raise _BadCell(column, "the box has a negative size.\nCheck the order of its numbers.")
    if max(numbers) <= 1 and any(number % 1 for number in numbers):
        raise _BadCell(column, "the box is in fractions of the picture.\nGive it in pixels.")
    return (x, y, width, height)


def _numbers(row: Row, columns: tuple[str, ...]) -> list[float]:
    for column in columns:
        if column not in row:
            raise _BadCell(column, f"it is blank.\nA box needs all of {', '.join(columns)}.")
    return [_number(row[column], column) for column in columns]


def _number(text: str, column: str) -> float:
    if not re.fullmatch(r"[-+]?(\d{1,9}([.,]\d*)?|[.,]\d+)([eE](-\d+|\+?0*\d))?", text):
        raise _BadCell(column, f"{text!r} is not a number.\nGive the box in pixels, as digits.")
    return float(text.replace(",", "."))
