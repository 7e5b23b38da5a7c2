"""What a keypoint run says of a workspace's rows: their missing points, and their views."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data.parts import Part
from benchmarks.keypoints import claims, fitting, sharing
from benchmarks.training.weights import Weights
from manifests import parquet, proposals
from manifests.errors import MotorpoolError
from manifests.keypoint_arrays import Points
from manifests.workspace import Workspace

_COLUMNS = ("id", "source", "path", "digest", "width", "height", "box", "view")


@dataclass(frozen=True)
class Proposed:
    manifest: str
    file: Path
    unfinished: int
    """Vehicles with a point that nobody has annotated, and that the model knows."""
    vehicles: int
    points: int


@dataclass(frozen=True)
class Filled:
    file: Path
    lacking: int
    """Vehicles whose source gives no view."""
    views: dict[str, int]


def points(workspace: Workspace, saved: Weights, run: str, part: Part) -> Proposed:
    """Propose the points that are not yet annotated. They replace any earlier proposals."""
    network, theirs = fitting.trained(saved), part.header.keypoint_schema
    if theirs is None:
        raise MotorpoolError(f"{part.name} holds classes. Name a manifest of keypoints.")
    if part.name != part.header.name or part.header.published:
        raise MotorpoolError(
            f"Proposals are for a whole manifest that takes edits, not {part.name}."
        )
    shared = sharing.between(network.schema, saved.classes, theirs).schema
    known = np.isin(theirs.points, shared.points if shared else ())
    if not known.any():
        raise MotorpoolError(f"The model knows none of the points of {part.name} by its name.")
    missing = ~Points.of(part.rows["keypoints"], theirs).annotated & known
    rows, missing = part.rows[missing.any(axis=1)], missing[missing.any(axis=1)]
    said = Points.blank(*missing.shape)
    if len(rows):
        found = fitting.locate(workspace, network, rows)
        said[missing] = claims.claimed(found, network.schema, saved.classes, theirs)[missing]
    table = rows[["id", "digest"]].assign(proposal=said.column(), run=run)[said.visible.any(axis=1)]
    file = proposals.points_file(workspace, part.name)
    parquet.write(file, parquet.to_table(table, proposals.POINTS), theirs)
    return Proposed(part.name, file, len(rows), len(table), int(said.visible.sum()))


def fill_views(workspace: Workspace, saved: Weights, run: str) -> Filled:
    """Give a view to every source's rows that lack one. They replace any earlier model's."""
    network = fitting.trained(saved)
    if reason := claims.cannot_tell_views(network.config, network.schema, saved.classes):
        raise MotorpoolError(f"{run} {reason}")
    rows = workspace.vehicles(_COLUMNS)
    rows = rows[rows["view"].isna()]
    if len(rows):
        found = fitting.locate(workspace, network, rows)
        said = claims.told_views(found, network.schema, saved.classes)
        rows = rows.assign(view=pd.array(said, "str"), run=run)
    file, told = proposals.views_file(workspace), rows[rows["view"].notna()]
    parquet.write(file, parquet.to_table(told, proposals.VIEWS))
    return Filled(file, len(rows), told["view"].value_counts().to_dict())
