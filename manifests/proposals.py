"""What keypoint models say of rows that lack it: points for people to accept, and views.

`benchmarks` writes these files and `curation` reads them. Deleting one takes back what it said.
"""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from manifests import parquet
from manifests.keypoints import KeypointSchema
from manifests.schema import KEYPOINTS, TEXT
from manifests.workspace import Workspace

POINTS = pa.schema([("id", TEXT), ("digest", TEXT), ("proposal", KEYPOINTS), ("run", TEXT)])
VIEWS = pa.schema([("id", TEXT), ("digest", TEXT), ("view", TEXT), ("run", TEXT)])


def points_file(workspace: Workspace, manifest: str) -> Path:
    """Its header is the schema that its points are in."""
    return workspace.root / "proposals" / f"{manifest}.parquet"


def views_file(workspace: Workspace) -> Path:
    return workspace.root / "views.parquet"


def points(
    workspace: Workspace, manifest: str, schema: KeypointSchema, rows: pd.DataFrame
) -> pd.DataFrame:
    """By id, the `proposal` for each of `rows` that has one for today's picture."""
    path = points_file(workspace, manifest)
    current = path.exists() and parquet.read_header(path, KeypointSchema).points == schema.points
    table = parquet.read(path, POINTS) if current else POINTS.empty_table()
    found = parquet.to_frame(table.take(_places(table, rows).drop_null()))
    return found.set_index("id")[["proposal"]]


def with_views(workspace: Workspace, rows: pd.DataFrame) -> pd.DataFrame:
    """`rows` with a model's `view` where they have none, and then that model in `view_run`."""
    if not views_file(workspace).exists():
        return rows
    table = parquet.read(views_file(workspace), VIEWS)
    said = parquet.to_frame(table.take(_places(table, rows))).set_axis(rows.index)
    filled = rows["view"].isna() & said["view"].notna()
    return rows.assign(
        view=rows["view"].mask(filled, said["view"]), view_run=said["run"].where(filled)
    )


def _places(table: pa.Table, rows: pd.DataFrame) -> pa.Array:
    at = pc.index_in(pa.array(rows["id"], TEXT), table["id"])
    same = pc.equal(table["digest"].take(at), pa.array(rows["digest"], TEXT))
    return pc.if_else(same, at, pa.scalar(None, at.type))
