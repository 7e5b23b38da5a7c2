"""The `dedupe` step: what it depends on, and the table that it writes."""

from dataclasses import dataclass
from pathlib import Path

from curation import edits
from manifests import digests, parquet, schema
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


def is_current(workspace: Workspace) -> bool:
    """Whether `duplicates.parquet` was made from today's sources, decisions and code."""
    path = workspace.duplicates_file
    return path.exists() and parquet.read_header(path, DuplicatesHeader).inputs == _inputs(
        workspace
    )


def dedupe(workspace: Workspace) -> Duplicates:
    """Find copies and groups in all sources, and write `duplicates.parquet`."""
    with workspace.writing():
        current = is_current(workspace)
        if not current:
            rows = workspace.vehicles(["id", "digest", "phash"]).sort_values("id")
            rows = rows[rows.duplicated("phash", keep=False)]
            rows["copy"] = rows["group"] = rows.groupby("phash")["id"].transform("first")
            last = rows.groupby("phash")["id"].transform("last")
            rows["twin"] = rows["copy"].where(rows["copy"] != rows["id"], last)
            rows["evidence"], rows["score"] = "same picture, edited", 1.0
            rows.loc[rows.duplicated("digest", keep=False), "evidence"] = "identical bytes"
            table = parquet.to_table(rows, schema.DUPLICATES)
            header = DuplicatesHeader(inputs=_inputs(workspace), digest=digests.of_table(table))
            parquet.write(workspace.duplicates_file, table, header)
        found = workspace.duplicates()
        spare = found[found["id"] != found["copy"]]
        identical = int((spare["evidence"] == "identical bytes").sum())
        return Duplicates(
            rows=sum(header.rows for header in workspace.sources().values()),
            identical=identical,
            near=len(spare) - identical,
            groups=found["group"].nunique(),
            flagged=int(found["flag"].count()),
            up_to_date=current,
        )


def _inputs(workspace: Workspace) -> str:
    sources = {name: (header.kind, header.digest) for name, header in workspace.sources().items()}
    here = Path(__file__).parent
    code = [digests.of_code(folder) for folder in (here, here.with_name("scan"))]
    return digests.of_values(sources, edits.not_the_same(workspace), code)
