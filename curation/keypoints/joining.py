"""Bringing the points of any rows into one schema, with people's edits on top."""

import numpy as np
import pandas as pd

from curation.recipes.pool import Pool
from manifests.keypoint_arrays import NO_ORIGIN, ORIGINS, STATES, Points
from manifests.keypoints import KeypointSchema, Point


def points_of(
    pool: Pool,
    rows: pd.DataFrame,
    schema: KeypointSchema,
    approximate: bool = False,
    edited: bool = True,
) -> Points:
    """For rows of the pool. A point that neither its source nor an edit gives is unannotated."""
    points = Points.blank(len(rows), len(schema.points))
    edits = pool.point_edits if edited else {}
    for name, header in pool.workspace.sources().items():
        own = header.keypoint_schema
        if own and (inside := (rows["source"] == name).to_numpy()).any():
            native = Points.of(rows["keypoints"][inside], own)
            _edit(native, own, rows["id"][inside], edits)
            points[inside] = native.converted(own, schema, approximate)
    _edit(points, schema, rows["id"], edits)
    return points


def _edit(
    points: Points, schema: KeypointSchema, ids: pd.Series, edits: dict[str, dict[str, Point]]
) -> None:
    """An edit to one of the 19 also holds for a source's own point, if just one is that point."""
    places = {name: own[0] for name in schema.matches if len(own := schema.giving(name)) == 1}
    places |= {name: at for at, name in enumerate(schema.points)}
    touched = np.flatnonzero(ids.isin(list(edits)))
    for row, key in zip(touched, ids.iloc[touched], strict=True):
        said = edits[key]
        for name, at in places.items():
            if point := said.get(name):
                points.xy[row, at] = np.array(point[:2], float)
                points.state[row, at] = STATES.index(point.state)
                points.origin[row, at] = ORIGINS.index(point.origin) if point.origin else NO_ORIGIN
