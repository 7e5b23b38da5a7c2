"""The part of a data card that is about keypoints."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from manifests import keypoint_audit
from manifests.keypoint_arrays import HUMAN, MODEL, ORIGINS, STATES, Points, boxes
from manifests.keypoints import KeypointSchema


@dataclass(frozen=True)
class PointCount:
    name: str
    visible: int
    hidden: int
    absent: int
    unannotated: int
    sources: dict[str, int]
    """Those that are visible, by source."""


@dataclass(frozen=True)
class BoxAreas:
    """In square pixels. A vehicle with no box counts as its whole picture."""

    source: str
    smallest: int
    lower_quartile: int
    median: int
    upper_quartile: int
    largest: int
    mean: int


@dataclass(frozen=True)
class Suspect:
    id: str
    check: str
    points: tuple[str, ...]
    score: float


@dataclass(frozen=True)
class KeypointCard:
    schema: str
    points: tuple[PointCount, ...]
    origins: dict[str, int]
    """The points that are annotated, by origin."""
    complete: int
    """Vehicles with no point still to annotate."""
    edited: int
    """Vehicles with a point that a person set or accepted."""
    flags: dict[str, int]
    """Vehicles that their source calls occluded, truncated or difficult."""
    areas: tuple[BoxAreas, ...]
    checks: dict[str, int]
    """How many vehicles fail each check of their geometry."""
    suspects: tuple[Suspect, ...]


FLAGS = ("occluded", "truncated", "difficult")
ALL_SOURCES = "all sources"


def keypoint_card(rows: pd.DataFrame, schema: KeypointSchema) -> KeypointCard:
    points = Points.of(rows["keypoints"], schema)
    # PASCAL3D+'s two subsets differ so much in size and difficulty that they are shown apart.
    part_of = rows["source"]
    for subset in ("imagenet", "pascal"):
        inside = rows["path"].str.startswith(f"Images/car_{subset}/")
        part_of = part_of.mask(inside, part_of + f" ({subset})")
    parts = {name: (part_of == name).to_numpy() for name in sorted(part_of.unique())}
    states = np.stack([(points.state == code).sum(axis=0) for code in range(len(STATES))], axis=1)
    visible = {name: points.visible[part].sum(axis=0).tolist() for name, part in parts.items()}
    areas = boxes(rows)[:, 2:].prod(axis=1, dtype=float)
    if len(parts) > 1:
        parts[ALL_SOURCES] = np.ones(len(rows), bool)
    found = keypoint_audit.suspects(rows, schema)
    origins = {name: int((points.origin == code).sum()) for code, name in enumerate(ORIGINS)}
    return KeypointCard(
        schema=schema.name,
        points=tuple(
            PointCount(
                name,
                sources={source: each[k] for source, each in visible.items()},
                **dict(zip(STATES, counts, strict=True)),
            )
            for k, (name, counts) in enumerate(zip(schema.points, states.tolist(), strict=True))
        ),
        origins={name: count for name, count in origins.items() if count},
        complete=int(points.annotated.all(axis=1).sum()),
        edited=int(np.isin(points.origin, (HUMAN, MODEL)).any(axis=1).sum()),
        flags={flag: int(rows[flag].eq(True).sum()) for flag in FLAGS if rows[flag].notna().any()},
        areas=tuple(_areas(name, areas[part]) for name, part in parts.items()),
        checks={str(check): int(n) for check, n in found["check"].value_counts().items()},
        suspects=tuple(Suspect(*each) for each in found.itertuples(index=False)),
    )


def _areas(source: str, areas: np.ndarray) -> BoxAreas:
    figures = (*np.percentile(areas, (0, 25, 50, 75, 100)), areas.mean())
    return BoxAreas(source, *(round(float(figure)) for figure in figures))
