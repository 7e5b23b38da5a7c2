"""Which rows are one person's share of the work, and which a model may speak on."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from curation.recipes import splits
from curation.recipes.pool import Pool
from curation.review.shown import Shown, labels
from manifests import proposals
from manifests.errors import MotorpoolError
from manifests.keypoint_arrays import UNANNOTATED, Points
from manifests.workspace import Workspace

_EXAMPLES = 20
"""Of each class, from other sources, for a probe to name a video's vehicles by."""


def parse_part(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise MotorpoolError(f"{text!r} is not a part. The first of three is 1/3.")
    return int(found[1]), int(found[2])


def share(shown: Shown, part: tuple[int, int]) -> Shown:
    """By group, so that copies stay together and no label changes whose share a row is."""
    number, parts = part
    rows = shown.rows[splits.id_keys(shown.rows["group"]) % parts == number - 1]
    if rows.empty:
        which = f"Part {number}/{parts} of " if len(shown.rows) else ""
        raise MotorpoolError(f"{which}{shown.task.manifest} has no rows to review.")
    return replace(shown, rows=rows.reset_index(drop=True))


def proposed(workspace: Workspace, shown: Shown) -> pd.DataFrame:
    """By id, a model's `proposal` of the points that nobody has annotated, the fullest first."""
    schema, rows = shown.task.keypoint_schema, shown.rows[~shown.rows["excluded"]]
    assert schema
    found = proposals.points(workspace, shown.task.manifest, schema, rows)
    points = Points.of(found["proposal"], schema)
    known = Points.of(rows.set_index("id")["keypoints"][found.index], schema)
    points.state[known.annotated] = UNANNOTATED
    count = points.visible.sum(axis=1)
    order = np.argsort(-count, kind="stable")[: np.count_nonzero(count)]
    return pd.DataFrame({"proposal": points[order].column()}, found.index[order])


def for_probe(workspace: Workspace, shown: Shown, with_video: bool) -> pd.DataFrame:
    """The rows for a probe to learn from and judge, each with the `label` that it may know."""
    rows = shown.rows[~shown.rows["excluded"] & (with_video | ~shown.rows["filmed"])]
    if not rows["filmed"].any():
        return rows
    others = Pool(workspace).corrected
    others = others[others["frame"].isna() & ~others["excluded"] & ~others["id"].isin(rows["id"])]
    others = others.assign(label=labels(others, shown.task.level)).dropna(subset="label")
    return pd.concat([rows, others.sort_values("key").groupby("label").head(_EXAMPLES)])
