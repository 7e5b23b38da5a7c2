"""Anyone's own data: a CSV or Parquet table with a row per vehicle."""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from curation import taxonomy
from curation.sources import folders
from curation.sources.records import Note, Official, Record, Vehicle
from manifests import cells, spreadsheets
from manifests.cells import BadCell, Row
from manifests.errors import MotorpoolError
from manifests.headers import Credit

if TYPE_CHECKING:
    import pandas as pd

CREDIT = Credit(title="A table of the user's own", terms="Not stated.")

_NAMES = ("make", "model", "label")
_FACTS = ("year", "view", "body", "track", "drive", "camera", "split", *cells.BOX_COLUMNS)
_BLANKS = ("na", "n/a", "#n/a", "nan", "none", "null", "unknown", "-", "?")
_BLANK_NAMES = tuple(word for word in _BLANKS if word not in ("na", "none"))  # NA is a Mazda.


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
        frame[column] = cells.whole(names)

    vehicles: dict[Vehicle, None] = {}
    odd_years = []
    unit = "row" if is_parquet else "line"
    for number, row in cells.rows(frame):
        try:
            vehicle = _vehicle(row, file.parent)
        except BadCell as error:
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
    cells.refuse_thousands(frame, file)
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
    split = folders.split_of(row.get("split", "")) or cells.choice(row, "split", folders.SPLITS)
    return Vehicle(
        _path(row, folder),
        label,
        box=cells.box(row),
        year=taxonomy.valid_year(row.get("year")),
        view=cells.choice(row, "view", cells.VIEW_WORDS),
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
        raise BadCell("path", "it is blank.\nName the picture, or delete the row.")
    path = posixpath.normpath(row["path"].replace("\\", "/"))
    if Path(path).is_absolute():
        # ".." from a folder that is a link leads out of the link's target.
        start = folder if Path(path).is_relative_to(folder) else folder.resolve()
        return Path(os.path.relpath(path, start)).as_posix()
    if re.match(r"[A-Za-z]+:/", path):
        cause = f"{row['path']!r} is not on this computer.\nGive its path from the table's folder."
        raise BadCell("path", cause)
    return path
