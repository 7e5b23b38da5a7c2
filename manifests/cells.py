"""Boxes, views and numbers as people type them into the cells of a table."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from manifests.errors import MotorpoolError
from manifests.schema import VIEWS, Box, View

if TYPE_CHECKING:
    import pandas as pd

_SIZED = ("x", "y", "width", "height")
_PREFIXED = tuple(f"box_{name}" for name in _SIZED)
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
BOX_COLUMNS = ("box", *_SIZED, *_PREFIXED, *_CORNERS)
VIEW_WORDS: dict[str, View] = {view: view for view in VIEWS} | {"frontal": "front", "back": "rear"}

Row = dict[str, str]
"""The cells of a row that are not blank."""
T = TypeVar("T")


class BadCell(Exception):
    """Has the column's name, and what is wrong with it."""


def rows(frame: "pd.DataFrame") -> Iterator[tuple[int, Row]]:
    """Each row of a table of text, with its number."""
    columns = list(frame.columns)
    for number, *cells in frame.astype(object).itertuples(name=None):
        yield number, {n: cell for n, cell in zip(columns, cells, strict=True) if type(cell) is str}


def whole(names: "pd.Series") -> "pd.Series":
    """pandas writes a column of numbers that has a blank as 308.0."""
    return names.str.replace(r"^(-?\d+)[.,]0$", r"\1", regex=True)


def refuse_thousands(frame: "pd.DataFrame", file: Path) -> None:
    """In a box, 1.234 is a fraction only if another cell shows that the point is a decimal one."""
    numbers = frame[[*BOX_COLUMNS[1:]]].dropna(axis="columns", how="all")
    cells = numbers.stack().dropna().astype("str")
    for mark in ".,":
        marked = cells[cells.str.contains(mark, regex=False)]
        if len(marked) and marked.str.fullmatch(rf"-?[1-9]\d?[{mark}]\d{{3}}").all():
            line, column = marked.index[0]
            raise MotorpoolError(
                f"{file}, line {line}, column {column}: {marked.iloc[0]!r} may have a thousands "
                "mark or a decimal one.\nSave it with no thousands mark, or with two decimals."
            )


def choice(row: Row, column: str, choices: Mapping[str, T]) -> T | None:
    if column not in row:
        return None
    key = re.sub(r"[-_ ]+", "-", row[column].lower())
    if key not in choices:
        names = ", ".join(dict.fromkeys(map(str, choices.values())))
        raise BadCell(column, f"{row[column]!r} is not a {column}.\nUse one of {names}, or none.")
    return choices[key]


def box(row: Row) -> Box | None:
    if "box" in row:
        column, cells = "box", re.findall(r"[^\s,;()\[\]]+", row["box"])
        if len(cells) not in (0, 4):
            raise BadCell(column, f"{row['box']!r} is not a box.\nWrite it as x y width height.")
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
        raise BadCell(column, "the box has a negative size.\nCheck the order of its numbers.")
    if max(numbers) <= 1 and any(number % 1 for number in numbers):
        raise BadCell(column, "the box is in fractions of the picture.\nGive it in pixels.")
    return (x, y, width, height)


def _numbers(row: Row, columns: tuple[str, ...]) -> list[float]:
    for column in columns:
        if column not in row:
            raise BadCell(column, f"it is blank.\nA box needs all of {', '.join(columns)}.")
    return [_number(row[column], column) for column in columns]


def _number(text: str, column: str) -> float:
    if not re.fullmatch(r"[-+]?(\d{1,9}([.,]\d*)?|[.,]\d+)([eE](-\d+|\+?0*\d))?", text):
        raise BadCell(column, f"{text!r} is not a number.\nGive the box in pixels, as digits.")
    return float(text.replace(",", "."))
