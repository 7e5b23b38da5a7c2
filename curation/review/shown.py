"""The rows that a review shows: a manifest's own, and those left out until a person decides."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from curation.edits import overview
from curation.edits.agreement import Agreement
from curation.edits.history import POINT
from curation.recipes.catalogue import catalogue
from curation.recipes.pool import Pool
from curation.review.pending import Task
from manifests import parquet, restored
from manifests.documents import did_you_mean
from manifests.errors import MotorpoolError
from manifests.headers import ManifestHeader
from manifests.keypoint_arrays import Points, boxes
from manifests.schema import CONFLICT, Level
from manifests.workspace import Workspace


@dataclass(frozen=True)
class Shown:
    task: Task
    rows: pd.DataFrame
    """The pool's columns, as this person may see them, and:

    | column | says |
    | --- | --- |
    | `label` | its make, or its make and model, by the manifest's level |
    | `split`, `left_out` | where the manifest has it, or why not |
    | `filmed`, `blind` | that it is of a video, and that others' answers for it are hidden |
    | `in_conflict`, `disagreed` | that its copies' labels differ, or its labellers' answers |
    | `questioned` | the fields that a dispute or the audit puts in doubt, one to a line |
    | `suspicion` | the audit's rank for it, from 0 |
    | `note` | words on those for the reviewer |
    | `seen` | the edits so far, for `Change.seen` |
    """
    notes: tuple[str, ...]


def header_of(workspace: Workspace, name: str) -> ManifestHeader:
    """Also of a recipe that gives no rows yet, such as a video that nobody has labelled."""
    if name in restored.names(workspace):
        raise MotorpoolError(
            f"{name} was restored from a bundle and stays as it was published, so no edit would "
            "reach it.\nTo correct its pictures' labels, ingest the downloads and review those."
        )
    if name not in (names := [*catalogue(workspace)]) or not workspace.left_out_file(name).exists():
        raise MotorpoolError(
            f"{workspace.root} has no manifest {name!r}. {did_you_mean(name, names)}"
        )
    return parquet.read_header(workspace.left_out_file(name), ManifestHeader)


def gather(workspace: Workspace, name: str, who: str, settles: bool) -> Shown:
    header, pool = header_of(workspace, name), Pool(workspace)
    agreement = Agreement(**header.recipe.get("agreement", {}))
    rows = _wanted(workspace, header, pool.under(agreement))
    rows["seen"] = _by_id(rows, overview.seen(pool))
    rows["blind"] = rows["filmed"] & (not settles) & (header.keypoint_schema is None)
    sides = overview.disputes(pool, agreement)
    sides = sides[sides["id"].isin(rows["id"])]
    rows["disagreed"] = rows["id"].isin(sides["id"][sides["labellers"]])
    notes = _notes(header, int((rows["disagreed"] & rows["blind"]).sum()))
    if not settles or header.keypoint_schema:
        sides = sides[~sides["labellers"]]
        rows["disagreed"] = False
    _explain(rows, sides)
    if rows["blind"].any():
        _hide_others(rows, overview.answers(pool), who)
    rows["label"] = labels(rows, header.level)
    rows["suspicion"] = np.nan
    if header.keypoint_schema:
        _add_points(rows, workspace, header, pool)
    task = Task(
        manifest=name,
        who=who,
        level=header.level,
        settles=settles,
        sheets=bool(rows["filmed"].any()) and not header.keypoint_schema,
        names=() if header.keypoint_schema else _names(pool),
        keypoint_schema=header.keypoint_schema,
    )
    return Shown(task, rows.sort_values(["make", "model"], kind="stable", ignore_index=True), notes)


def labels(rows: pd.DataFrame, level: Level) -> pd.Series:
    """A source's own classes cannot be edited, so their rows are judged by make and model."""
    return rows["make"] if level == "make" else rows["make"] + " " + rows["model"]


def _wanted(workspace: Workspace, header: ManifestHeader, rows: pd.DataFrame) -> pd.DataFrame:
    left_out = workspace.left_out(header.name).set_index("id")
    splits = left_out["split"][:0]
    if header.classes:
        splits = workspace.manifest(header.name, ["id", "split"]).set_index("id")["split"]
    rows = rows.assign(
        split=_by_id(rows, splits),
        left_out=_by_id(rows, left_out["reason"]),
        filmed=rows["frame"].notna(),
    )
    conflicts = rows["copy_at"][rows["left_out"] == CONFLICT]
    # A twin may be in a source that the manifest does not have.
    rows["in_conflict"] = rows["copy_at"].isin(conflicts) & ~rows["excluded"]
    open_question = rows["excluded"] | rows["disputed"]
    if header.keypoint_schema:
        open_question |= rows["edited"] & (not header.job)
    elif not header.published:
        unnamed = rows["make" if header.level == "make" else "model"].isna()
        smallest = header.recipe.get("filter", {}).get("min_size", 0)
        large = boxes(rows)[:, 2:].min(axis=1) >= smallest
        # Every vehicle of a video, since which ones the manifest has tells of others' answers.
        open_question |= (unnamed | rows["filmed"]) & large & rows["flag"].isna()
    wanted = rows["split"].notna() | rows["in_conflict"] | rows["left_out"].notna() & open_question
    return rows[wanted]


def _explain(rows: pd.DataFrame, sides: pd.DataFrame) -> None:
    fields: dict[str, dict[str, None]] = {}
    words: dict[str, list[str]] = {}
    for side in sides.itertuples():
        fields.setdefault(side.id, {})[side.field] = None
        value = "none" if side.value is None else side.value
        said = value if side.labellers else f"{side.field.removeprefix(POINT)} {value}"
        words.setdefault(side.id, []).append(f"{side.who}: {said}")
    rows["questioned"] = _by_id(rows, {id: "\n".join(names) for id, names in fields.items()})
    rows["note"] = _by_id(rows, {id: "; ".join(texts) for id, texts in words.items()})


def _hide_others(rows: pd.DataFrame, answers: pd.DataFrame, who: str) -> None:
    own = answers[(answers["who"].map(str.casefold) == who.casefold()) & ~answers["settles"]]
    own, blind = own.drop_duplicates("id").set_index("id"), rows["blind"]
    for column in ("make", "model"):
        rows[column] = rows[column].mask(blind, _by_id(rows, own[column]))
    rows["checked"] = rows["checked"].mask(blind, rows["id"].isin(own.index))
    for column in ("split", "left_out"):
        rows[column] = rows[column].mask(blind)


def _add_points(
    rows: pd.DataFrame, workspace: Workspace, header: ManifestHeader, pool: Pool
) -> None:
    from curation.keypoints.joining import points_of
    from manifests.keypoint_audit import suspects

    schema = header.keypoint_schema
    assert schema
    points = points_of(pool, rows, schema)
    if header.classes and not header.published:
        # The manifest's own, as its recipe may also take approximate matches.
        built = workspace.manifest(header.name, ["id", "keypoints"])
        points[pd.Index(rows["id"]).get_indexer(built["id"])] = Points.of(
            built["keypoints"], schema
        )
    rows["keypoints"] = points.column()
    vouched = {
        row.id
        for row, verdict in pool.verdicts
        if any(
            e.how == "confirmed" and "keypoints" in e.to for v in verdict.edits.values() for e in v
        )
    }
    findings = suspects(rows[~rows["id"].isin(vouched) & ~rows["excluded"]], schema)
    by_row = findings.groupby("id", sort=False)
    doubted = by_row["points"].agg(
        lambda lists: "\n".join(sorted({POINT + p for names in lists for p in names}))
    )
    checks = by_row["check"].agg(lambda words: "; ".join(dict.fromkeys(words)))
    rows["suspicion"] = rows["id"].map({id: rank for rank, id in enumerate(checks.index)})
    rows["questioned"] = rows["questioned"].fillna(_by_id(rows, doubted))
    rows["note"] = rows["note"].fillna(_by_id(rows, checks))


def _names(pool: Pool) -> tuple[tuple[str, str | None], ...]:
    """The taxonomy's lists, and the unlisted models that the sources have."""
    classes = {make: set(models) for make, models in pool.names.classes().items()}
    for make, model in pool.named.groupby(["make", "model"]).size().index:
        classes.setdefault(make, set()).add(model)
    return tuple(
        (make, model) for make in sorted(classes) for model in (None, *sorted(classes[make]))
    )


def _notes(header: ManifestHeader, disagreements: int) -> tuple[str, ...]:
    notes = []
    if header.published:
        notes.append(
            f"{header.name} is a published form, which edits never change. "
            "Fixes made here go to the other manifests of its sources."
        )
    if disagreements:
        notes.append(
            f"The labellers disagree on {disagreements:,} vehicles. "
            "With `--settle`, they are a queue, and every answer is shown."
        )
    return tuple(notes)


def _by_id(rows: pd.DataFrame, texts: Any) -> pd.Series:
    return pd.Series(texts, dtype="str").reindex(rows["id"]).set_axis(rows.index)
