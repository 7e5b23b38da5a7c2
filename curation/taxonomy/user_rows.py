"""Reading the user's `taxonomy.csv`."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path

from curation.taxonomy.spelling import key_of
from manifests.errors import MotorpoolError


@dataclass(frozen=True)
class UserRow:
    path: Path
    line: int
    label: str
    make: str
    model: str | None
    source: str | None
    """As `source_key` gives it."""


def source_key(name: str | None) -> str | None:
    """`Stanford Cars` in a cell means the source `stanford_cars`."""
    if not name:
        return None
    return unicodedata.normalize("NFKC", name).casefold().replace(" ", "_")


def read(path: Path) -> list[UserRow]:
    from manifests import spreadsheets

    if path.is_file() and path.stat().st_size == 0:
        return []
    table = spreadsheets.read(path, ["label", "make", "model"], ["source"])
    for column in ("label", "model"):
        spreadsheets.refuse_dates(table, column, path)
    rows = []
    for line, *cells in table.fillna("").itertuples():
        label, make, model, source = (" ".join(cell.split()) for cell in cells)
        if not key_of(make):
            raise MotorpoolError(
                f"{path}, line {line}: the row has no make.\nFill it in, or delete the row."
            )
        if model and not key_of(model):
            raise MotorpoolError(
                f"{path}, line {line}: the model {model!r} has no letter or digit.\n"
                "Leave the cell empty if the label names only a make."
            )
        label = label or f"{make} {model}".strip()
        rows.append(UserRow(path, line, label, make, model or None, source_key(source)))
    return rows
