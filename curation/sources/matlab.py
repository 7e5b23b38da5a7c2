"""MATLAB's files and conventions, in which Stanford Cars and CompCars are annotated."""

from pathlib import Path
from typing import Any

from curation.sources.layouts import altered
from manifests.schema import Box


def _load(path: Path, variable: str) -> Any:
    from scipy.io import loadmat

    try:
        found = loadmat(path, variable_names=[variable])
    except Exception as error:  # scipy raises many kinds on damaged files.
        raise altered(path, f"cannot be read as a MATLAB file: {error}") from error
    if variable not in found:
        raise altered(path, f"has no variable `{variable}`")
    return found[variable]


def cells(path: Path, variable: str) -> list[Any]:
    """A cell array's values, row by row. An empty cell is None."""
    array = _load(path, variable)
    if array.dtype != object:
        raise altered(path, f"does not hold `{variable}` as a cell array")
    return [_plain(cell) for cell in array.flat]


def structs(path: Path, variable: str, required: tuple[str, ...]) -> list[dict[str, Any]]:
    """A struct array's elements, each by field name."""
    array = _load(path, variable)
    fields = array.dtype.names or ()
    for field in required:
        if field not in fields:
            raise altered(path, f"has no field `{field}` in `{variable}`")
    return [{field: _plain(struct[field]) for field in fields} for struct in array.flat]


def box(x1: float, y1: float, x2: float, y2: float) -> Box:
    """A box from corners that are 1-based and inclusive."""
    return (x1 - 1, y1 - 1, x2 - x1 + 1, y2 - y1 + 1)


def _plain(cell: Any) -> Any:
    # item() gives Python's own numbers: arithmetic on a uint8 corner would wrap round.
    return cell.item() if cell.size == 1 else None
