"""What curation found in the downloads: rejects, unknown labels and duplicates."""

from dataclasses import dataclass

import pandas as pd

from manifests.schema import LEVEL_NAMES, UNKNOWN
from manifests.workspace import Workspace

_GROUPS_SHOWN = 8


@dataclass(frozen=True)
class Findings:
    sources: pd.DataFrame
    rejects: pd.DataFrame
    unknown: pd.DataFrame
    twins: pd.DataFrame
    """`duplicates.parquet`, with each row's picture and label."""
    overlap: pd.DataFrame
    """Pictures of the row's source that have a copy in the column's."""
    groups: dict[str, list[pd.DataFrame]]
    """Some examples, by the kind of thing that they show."""


def gather(workspace: Workspace) -> Findings:
    headers = workspace.sources()
    none = pd.DataFrame(columns=["source", "path", "reason"])  # If all manifests are restored.
    rejects = pd.concat([workspace.rejects(name).assign(source=name) for name in headers] or [none])
    pictures = workspace.vehicles(["id", "source", "path", "digest", "raw_label"])
    twins = workspace.duplicates().merge(pictures, on="id")
    sources = pd.DataFrame(
        {
            "source": header.name,
            "title": header.credit.title,
            "rows": header.rows,
            "rejects": header.rejects,
            "metadata_files": header.metadata_files,
            "notes": " ".join(header.notes),
        }
        for header in headers.values()
    )
    return Findings(
        sources=sources,
        rejects=rejects[["source", "path", "reason"]],
        unknown=_unknown(workspace),
        twins=twins,
        overlap=overlap(twins[twins["flag"].isna()], list(headers)),
        groups=_examples(twins),
    )


def overlap(twins: pd.DataFrame, sources: list[str]) -> pd.DataFrame:
    """Off the diagonal, rows with a copy in the other source; on it, with another in their own."""
    counts = twins.groupby(["copy", "source"]).size().unstack(fill_value=0)
    counts = counts.reindex(columns=sources, fill_value=0).astype(int)
    table = counts.T @ (counts > 0).astype(int) if sources else pd.DataFrame()
    for source in sources:
        table.loc[source, source] = counts[source][counts[source] > 1].sum()
    return table.rename_axis(index="source", columns=None)


def _unknown(workspace: Workspace) -> pd.DataFrame:
    names = (f"{source}-{LEVEL_NAMES['make']}" for source in workspace.roots())
    tables = [workspace.left_out(name) for name in names if workspace.left_out_file(name).exists()]
    rows = pd.concat(tables) if tables else pd.DataFrame(columns=["source", "raw_label", "reason"])
    rows = rows[rows["reason"] == UNKNOWN]
    counts = rows.groupby(["source", "raw_label"]).size().reset_index(name="rows")
    return counts.sort_values("rows", ascending=False, kind="stable")


def _examples(twins: pd.DataFrame) -> dict[str, list[pd.DataFrame]]:
    flagged, cars = twins[twins["flag"].notna()], twins[twins["flag"].isna()]
    copies = cars.groupby("copy").agg(
        rows=("id", "size"),
        sources=("source", "nunique"),
        labels=("raw_label", "nunique"),
        files=("digest", "nunique"),
    )
    copies = copies[copies["rows"] > 1].sort_values("rows", ascending=False, kind="stable")
    within = copies[copies["sources"] == 1]
    agreed = within[within["labels"] <= 1]
    photographs = cars.groupby("group")["copy"].nunique()
    kinds = {
        "In more than one source": (cars, "copy", copies.index[copies["sources"] > 1]),
        "Under more than one label of a source": (cars, "copy", within.index[within["labels"] > 1]),
        "Edited or saved again": (cars, "copy", agreed.index[agreed["files"] > 1]),
        "Identical files": (cars, "copy", agreed.index[agreed["files"] == 1]),
        "One vehicle in several photographs": (cars, "group", photographs.index[photographs > 1]),
        "Blank pictures and placeholders": (flagged, "copy", flagged["copy"].value_counts().index),
    }
    return {
        kind: [rows[rows[column] == key] for key in keys[:_GROUPS_SHOWN]]
        for kind, (rows, column, keys) in kinds.items()
        if len(keys)
    }
