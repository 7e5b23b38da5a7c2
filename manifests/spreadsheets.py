"""CSV files that people write or open in a spreadsheet."""

import csv
import difflib
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from manifests.errors import MotorpoolError
from manifests.files import replacing

MAX_BYTES = 2**30
SEPARATORS = ",;\t|"
HEADER_LINES = 50
"""The header is among this many first lines."""

_FORMULA = r"'*[=+\-@\t\r]"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mär|mrz|mai|okt|dez)"
_DATE = (
    rf"(?i)(?:\d{{1,2}}[-./ ]+{_MONTH}[a-z]*\.?(?:[-./ ]+\d{{2,4}})?"
    rf"|{_MONTH}t?\.?[-./ ]+\d{{1,2}}(?:,? \d{{4}})?"
    r"|\d{1,2}[-./]\d{1,2}[-./]\d{2}(?:\d{2})?"
    r"|\d{4}[-./]\d{1,2}[-./]\d{1,2}"
    r"|\d{1,2}月\d{1,2}日)"
    r"(?:[ T]\d{1,2}:\d{2}.*)?"
)


def read(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> pd.DataFrame:
    """The named columns as text, indexed by line number.

    Blank cells are null, as is an optional column that the file lacks. Other columns, empty rows
    and whatever stands above the header are passed over.
    """
    wanted = [*required, *optional]
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise MotorpoolError(
                f"{path} has {size:,} bytes, and the limit for a CSV file is {MAX_BYTES:,}.\n"
                "Split it into smaller files."
            )
        with path.open(encoding="utf-8-sig", newline="") as file:
            top = list(islice(file, HEADER_LINES))
            line, separator, header = _find_header(top, required, wanted, path)
            _check_header(header, wanted, f"{path}, line {line}")
            file.seek(0)
            lines, cells = _rows(islice(file, line, None), separator, len(header), line, path)
    except UnicodeDecodeError:
        raise MotorpoolError(f'{path} is not UTF-8 text.\nSave it as "CSV UTF-8".') from None
    except OSError as error:
        raise MotorpoolError(f"{path} cannot be read: {error.strerror}.") from None

    index = pd.Index(np.asarray(lines), name="line")
    frame = pd.DataFrame(index=index)
    for name in wanted:
        values = cells[header.index(name) :: len(header)] if name in header else None
        text = pd.Series(values, index=index, dtype="str").str.strip()
        if (escaped := text.str.match("'" + _FORMULA)).any():
            text = text.mask(escaped, text.str[1:])
        frame[name] = text.mask(text == "")
    return frame.dropna(how="all")


def refuse_dates(frame: pd.DataFrame, column: str, path: Path) -> None:
    """Stop at a name that a spreadsheet turned into a date, as it does with Saab's 9-3."""
    dates = frame[column][frame[column].str.fullmatch(_DATE)]
    if len(dates):
        raise MotorpoolError(
            f"{path}, line {dates.index[0]}, column {column}: {dates.iloc[0]!r} is a date. "
            "A spreadsheet does this to names such as 9-3.\n"
            "Format the column as text, type the name again and save."
        )


def write(path: Path, frame: pd.DataFrame) -> None:
    """Write the columns. Text that a spreadsheet would run gets a `'`, which `read` takes off."""
    safe = frame.set_axis(_as_text(frame.columns.to_series()), axis="columns")
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, _as_text(frame.iloc[:, position]))
    with replacing(path) as draft:
        safe.to_csv(draft, index=False, encoding="utf-8", lineterminator="\r\n")


def _as_text(cells: pd.Series) -> pd.Series:
    if isinstance(cells.dtype, pd.StringDtype):
        return cells.mask(cells.str.match(_FORMULA, na=False), "'" + cells)
    escaped = [
        f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell for cell in cells
    ]
    return pd.Series(escaped, index=cells.index, dtype=object)


def _find_header(
    lines: list[str], required: Sequence[str], wanted: Sequence[str], path: Path
) -> tuple[int, str, list[str]]:
    """The line number, separator and names of the first line that names the most columns."""
    known = {_column_key(name): name for name in wanted}
    best: tuple[int, str, list[str]] = (0, ",", [])
    most = (False, 0)
    for number, line in enumerate(lines, 1):
        for separator in SEPARATORS:
            short = line[: csv.field_size_limit()]
            cells = next(csv.reader([short], delimiter=separator, skipinitialspace=True), [])
            header = [known.get(_column_key(cell), cell.strip()) for cell in cells]
            found = set(header) & set(wanted)
            if (score := (found.issuperset(required), len(found))) > most:
                best, most = (number, separator, header), score
    number, _, header = best
    if missing := [name for name in required if name not in header]:
        where = f"{path}, line {number}," if number else path
        raise MotorpoolError(
            f"{where} has no column named {' or '.join(missing)}.\n"
            f"Give it a header row such as: {','.join(wanted)}"
        )
    return best


def _column_key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _check_header(header: list[str], wanted: Sequence[str], where: str) -> None:
    others = {_column_key(name): name for name in header if name not in wanted}
    for name in wanted:
        if header.count(name) > 1:
            raise MotorpoolError(f"{where}: two columns are named {name}.\nRename or delete one.")
        if name not in header and (near := difflib.get_close_matches(name, others, 1, 0.85)):
            raise MotorpoolError(
                f"{where}: the column {others[near[0]]!r} would be passed over.\n"
                f"Name it {name} if that is what it holds, or else something less like it."
            )


def _rows(
    lines: Iterable[str], separator: str, width: int, header_line: int, path: Path
) -> tuple["array[int]", list[str]]:
    """The line on which each row starts, and all cells in one list, `width` to a row."""
    numbers = array("q")
    cells: list[str] = []
    for number, row in _numbered(lines, separator, header_line, path):
        if len(row) != width:
            if any(cell.strip() for cell in row[width:]):
                raise MotorpoolError(
                    f"{path}, line {number}: {len(row)} cells stand under {width} column names.\n"
                    f"Put a cell that contains {separator!r} in double quotes."
                )
            row = (row + [""] * width)[:width]
        numbers.append(number)
        cells += row
    return numbers, cells


def _numbered(
    lines: Iterable[str], separator: str, header_line: int, path: Path
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = header_line + 1
    try:
        for row in reader:
            yield number, row
            number = header_line + reader.line_num + 1
    except csv.Error as error:
        raise MotorpoolError(
            f"{path}, line {number}: the row cannot be read ({error}).\nCheck its double quotes."
        ) from None
