"""The `dedupe` step: what it depends on, and the table that it writes."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from curation import edits
from curation.scan.cache import recipe
from curation.scan.fingerprints import fingerprints
from manifests import digests, parquet, schema
from manifests.errors import MotorpoolError
from manifests.headers import DuplicatesHeader
from manifests.workspace import Workspace


@dataclass(frozen=True)
class Duplicates:
    """Counts of rows, but for `groups`."""

    rows: int
    """In all sources."""
    identical: int
    """Spare copies with the same bytes as another row."""
    near: int
    """Spare copies that were saved again or edited."""
    groups: int
    """Groups of two rows or more."""
    flagged: int
    up_to_date: bool


class _Header(DuplicatesHeader):
    counts: dict[str, int] | None = None


def is_current(workspace: Workspace) -> bool:
    """Whether `duplicates.parquet` was made from today's sources, decisions and code."""
    return _stored_counts(workspace, _inputs(workspace)) is not None


def dedupe(workspace: Workspace) -> Duplicates:
    """Find copies and groups within and across all sources, and write `duplicates.parquet`."""
    with workspace.writing():
        inputs = _inputs(workspace)
        if counts := _stored_counts(workspace, inputs):
            return Duplicates(**counts, up_to_date=True)
        rows, found = _find(workspace)
        table, counts = parquet.to_table(found, schema.DUPLICATES), _count(rows, found)
        header = _Header(inputs=inputs, digest=digests.of_table(table), counts=counts)
        parquet.write(workspace.duplicates_file, table, header)
        return Duplicates(**counts, up_to_date=False)


def _inputs(workspace: Workspace) -> str:
    sources = {name: (header.kind, header.digest) for name, header in workspace.sources().items()}
    code = [recipe(), digests.of_code(Path(__file__).parent)]
    return digests.of_values(sources, edits.not_the_same(workspace), code)


def _stored_counts(workspace: Workspace, inputs: str) -> dict[str, int] | None:
    try:
        header = parquet.read_header(workspace.duplicates_file, _Header)
    except (FileNotFoundError, MotorpoolError):
        return None
    return header.counts if header.inputs == inputs else None


def _find(workspace: Workspace) -> tuple[pd.DataFrame, pd.DataFrame]:
    """All rows, and the table of duplicates."""
    from curation.duplicates.grouping import COLUMNS, find_duplicates  # numba is slow to import.

    rows = workspace.vehicles(COLUMNS).sort_values("id", ignore_index=True)
    if rows.empty:
        return rows, parquet.to_frame(schema.DUPLICATES.empty_table())
    kinds = {name: header.kind for name, header in workspace.sources().items()}
    prints = fingerprints(workspace, rows)
    return rows, find_duplicates(rows, prints, kinds, edits.not_the_same(workspace))


def _count(rows: pd.DataFrame, found: pd.DataFrame) -> dict[str, int]:
    copies = found[["id", "copy"]].merge(rows[["id", "digest"]])
    identical = int(copies.duplicated(["copy", "digest"]).sum())
    return {
        "rows": len(rows),
        "identical": identical,
        "near": int(copies.duplicated("copy").sum()) - identical,
        "groups": int((found["group"].value_counts() > 1).sum()),
        "flagged": int(found["flag"].count()),
    }
