"""A manifest's data card: the figures that `audit` prints and the report shows."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from manifests import restored
from manifests.headers import Labelling, ManifestHeader
from manifests.keypoint_card import FLAGS, KeypointCard, keypoint_card
from manifests.schema import CONFLICT, SPLITS, VIEWS, Level
from manifests.workspace import Workspace

NO_VIEW = "unknown"


@dataclass(frozen=True)
class ClassCount:
    name: str
    rows: int
    splits: dict[str, int]
    sources: dict[str, int]
    """Both have every key that the manifest has, so a count may be 0."""


@dataclass(frozen=True)
class SourceCount:
    name: str
    rows: int
    classes: int
    splits: dict[str, int]
    title: str
    terms: str
    citation: str | None
    synthetic: bool


@dataclass(frozen=True)
class Spread:
    smallest: int
    median: float
    largest: int


@dataclass(frozen=True)
class Conflict:
    """Copies of one photograph whose labels differ."""

    ids: tuple[str, ...]
    labels: tuple[str, ...]
    """One for each id."""
    left_out: bool
    """Whether the manifest is without them. A published form keeps them."""


@dataclass(frozen=True)
class Comparison:
    what: str
    published: int
    ours: int
    difference: int
    """Ours less the published figure."""


@dataclass(frozen=True)
class Card:
    name: str
    level: Level
    digest: str
    rows: int
    splits: dict[str, int]
    """Only those that have rows."""
    classes: tuple[ClassCount, ...]
    sources: tuple[SourceCount, ...]
    class_sizes: Spread | None
    """This and the other spreads are None for a manifest with no rows."""
    imbalance: float | None
    """The rows of the largest class over those of the smallest."""
    missing: dict[str, tuple[str, ...]]
    """For each split that lacks some classes, their names."""
    views: dict[str, int]
    model_views: int
    """Rows whose view a keypoint model gave."""
    widths: Spread | None
    heights: Spread | None
    boxes: int
    """Rows that have one."""
    leaks: int
    """Test rows whose group, as it is now, also has a row in train or val."""
    conflicts: tuple[Conflict, ...]
    left_out: dict[str, int]
    """Rows of its sources that it does not hold, by reason."""
    published: bool
    partial: tuple[str, ...]
    published_counts: tuple[Comparison, ...]
    vehicles: int | None
    """Where it has rows from video, in which one vehicle may give several: its groups."""
    labelling: Labelling | None
    agreement: float | None
    """Of the vehicles that several labellers saw, the share with one answer at this level."""
    suggestions: int
    keypoints: KeypointCard | None

    @property
    def on_labels(self) -> list[str]:
        """Sentences on who gave its labels, where that was not the source."""
        said = []
        if self.vehicles not in (None, self.rows):
            said.append(f"Its {self.rows:,} rows show {self.vehicles:,} different vehicles.")
        if by := self.labelling:
            who = f"{len(by.labellers):,} labellers" if len(by.labellers) != 1 else "One labeller"
            said.append(f"{who} answered for {by.answered:,} vehicles.")
            if by.compared:
                said.append(
                    f"Of the {by.compared:,} that two or more saw, they agree on the make of "
                    f"{by.same_make / by.compared:.1%} and on the model of "
                    f"{by.same_model / by.compared:.1%}."
                )
            said.append(f"{by.alone:,} rows rest on one labeller, and {by.settled:,} were settled.")
        if self.suggestions:
            said.append(f"{self.suggestions:,} are a model's suggestions that a person accepted.")
        return said


def card(workspace: Workspace, name: str) -> Card:
    """Count a manifest's rows, and check it for leaks and label conflicts. Opens no picture."""
    header = workspace.manifest_header(name)
    columns = ["id", "source", "label", "split", "view", "width", "height", "box", "copy", "group"]
    columns += ["frame", "view_run"]
    columns += ["keypoints", "path", *FLAGS] if header.keypoint_schema else []
    rows = workspace.manifest(name, columns)
    own = workspace.duplicates_file.exists() and name not in restored.names(workspace)
    twins = workspace.duplicates() if own else rows
    twinned = _with_twins(rows[["id", "label", "split"]], twins).dropna(subset="group")

    by_split, by_source = _count(rows, "label", "split"), _count(rows, "label", "source")
    by_split = by_split[[split for split in SPLITS if split in by_split]]
    sizes = by_source.sum(axis=1)
    splits, sources = by_split.to_dict("index"), by_source.to_dict("index")
    lacking = {split: tuple(by_split.index[by_split[split] == 0]) for split in by_split}
    views = rows["view"].fillna(NO_VIEW).value_counts()
    return Card(
        name=name,
        level=header.level,
        digest=header.digest,
        rows=len(rows),
        splits={split: int(count) for split, count in by_split.sum().items()},
        classes=tuple(ClassCount(c, int(n), splits[c], sources[c]) for c, n in sizes.items()),
        sources=_sources(header, _count(rows, "source", "split")[by_split.columns], by_source),
        class_sizes=_spread(sizes),
        imbalance=float(sizes.max() / sizes.min()) if len(sizes) else None,
        missing={split: classes for split, classes in lacking.items() if classes},
        views={view: int(views[view]) for view in (*VIEWS, NO_VIEW) if view in views},
        model_views=int(rows["view_run"].count()),
        widths=_spread(rows["width"]),
        heights=_spread(rows["height"]),
        boxes=int(rows["box"].count()),
        leaks=_leaks(twinned),
        conflicts=(*_kept_conflicts(twinned), *_left_out_conflicts(workspace, header, twins)),
        left_out=dict(header.left_out),
        published=header.published,
        partial=header.partial,
        published_counts=tuple(
            Comparison(count.what, count.published, count.ours, count.ours - count.published)
            for count in header.published_counts
        ),
        vehicles=rows["group"].nunique() if rows["frame"].notna().any() else None,
        labelling=header.labelling,
        agreement=_agreement(header),
        suggestions=header.suggestions,
        keypoints=keypoint_card(rows, header.keypoint_schema) if header.keypoint_schema else None,
    )


def _agreement(header: ManifestHeader) -> float | None:
    counts = header.labelling
    if not (counts and counts.compared):
        return None
    return (counts.same_make if header.level == "make" else counts.same_model) / counts.compared


def _count(rows: pd.DataFrame, down: str, across: str) -> pd.DataFrame:
    return rows.groupby([down, across]).size().unstack(fill_value=0)


def _spread(values: pd.Series) -> Spread | None:
    if values.empty:
        return None
    return Spread(int(values.min()), float(values.median()), int(values.max()))


def _sources(
    header: ManifestHeader, by_split: pd.DataFrame, by_class: pd.DataFrame
) -> tuple[SourceCount, ...]:
    return tuple(
        SourceCount(
            name=name,
            rows=sum(splits.values()),
            classes=int(np.count_nonzero(by_class[name])),
            splits=splits,
            **header.credits[name].model_dump(include={"title", "terms", "citation", "synthetic"}),
        )
        for name, splits in by_split.to_dict("index").items()
    )


def _with_twins(rows: pd.DataFrame, twins: pd.DataFrame) -> pd.DataFrame:
    """Add `copy` and `group`, which are null for a row that has no twin."""
    return rows.merge(twins[["id", "copy", "group"]], on="id", how="left")


def _leaks(rows: pd.DataFrame) -> int:
    tested = rows["split"] == "test"
    return int((tested & ~tested.groupby(rows["group"], sort=False).transform("all")).sum())


def _kept_conflicts(rows: pd.DataFrame) -> list[Conflict]:
    labels = rows.groupby("copy", sort=False)["label"].transform("nunique")
    return _conflicts(rows[labels > 1], left_out=False)


def _left_out_conflicts(
    workspace: Workspace, header: ManifestHeader, twins: pd.DataFrame
) -> list[Conflict]:
    if not header.left_out.get(CONFLICT):
        return []
    rows = workspace.left_out(header.name)
    rows = _with_twins(rows[rows["reason"] == CONFLICT], twins)
    rows["copy"] = rows["copy"].fillna(rows["id"])
    rows["label"] = rows["label"].fillna(rows["raw_label"])
    return _conflicts(rows, left_out=True)


def _conflicts(rows: pd.DataFrame, left_out: bool) -> list[Conflict]:
    ordered = sorted(zip(*(rows[name].tolist() for name in ("copy", "id", "label")), strict=True))
    sets = (zip(*members, strict=True) for _, members in groupby(ordered, lambda row: row[0]))
    return [Conflict(ids, labels, left_out) for _, ids, labels in sets]
