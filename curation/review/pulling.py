"""Turning the fixes in FiftyOne's database into lines of the edit log, without FiftyOne."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from curation.edits import writing
from curation.edits.writing import Change
from curation.review import database, pending
from curation.review.changes import Reader, Unclear, field_of
from curation.review.pending import Desk, Record, Unsaved
from manifests import parquet, schema
from manifests.errors import MotorpoolError
from manifests.progress import log
from manifests.workspace import Workspace

DELETED = "deleted in FiftyOne"
_KEYS = "keys"
"""Beside a row's pulled values, the edits that they became."""


@dataclass(frozen=True)
class Pulled:
    edits: int = 0
    """Lines added to the log."""
    rows: int = 0
    unsaved: tuple[str, ...] = ()
    """Each change that could not become an edit, and why. It is kept for the next review."""

    def __add__(self, other: "Pulled") -> "Pulled":
        return Pulled(
            self.edits + other.edits, self.rows + other.rows, self.unsaved + other.unsaved
        )


def pull(workspace: Workspace) -> Pulled:
    """From every review, open or not. One that has ended is then cleared away."""
    total = Pulled()
    with workspace.writing():
        for desk in pending.desks(workspace):
            record = desk.record()
            if pending.is_elsewhere(desk, record):
                log.warning(
                    "%s has %s open on %s. Its fixes count once it ends, or once "
                    "`motorpool edits pull` is run there.",
                    *(record.task.who, record.task.manifest, record.host),
                )
            else:
                total += pull_desk(workspace, desk, clear=not desk.is_open())
    return total


def pull_desk(workspace: Workspace, desk: Desk, clear: bool) -> Pulled:
    """The caller holds the workspace's lock."""
    record = desk.record()
    folder = None if record.folder is None else pending.home(workspace) / record.folder
    pulled = Pulled()
    if folder and not folder.exists():
        _warn_gone(record)
    else:
        try:
            with database.reached(folder, record.database) as db:
                pulled = _pull(workspace, desk, record, db, clear)
        except MotorpoolError as error:
            raise MotorpoolError(
                f"Could not pull the fixes of {record.task.title}.\n{error}\n"
                f"Nothing is lost. To give those fixes up, delete {desk.folder}."
            ) from error
    if clear:
        desk.record_file.unlink()
        shutil.rmtree(desk.folder, ignore_errors=True)  # NFS keeps a file that is still locked.
    return pulled


def _warn_gone(record: Record) -> None:
    log.warning("%s was deleted, with any fixes that were not pulled.", record.task.title)


def _pull(workspace: Workspace, desk: Desk, record: Record, db: Any, clear: bool) -> Pulled:
    dataset = db.datasets.find_one({"sample_collection_name": record.dataset})
    if dataset is None and record.loaded:
        if record.folder is None and database.identity(db) != record.identity:
            raise MotorpoolError("FIFTYONE_DATABASE_URI now names another database than it did.")
        _warn_gone(record)
        desk.save(record.model_copy(update={"loaded": None}))
    pulled, unsaved = Pulled(), list[Unsaved]()
    if dataset and record.loaded:
        pulled, unsaved = _to_log(workspace, desk, record, db[record.dataset], dataset)
    if clear:
        pending.save_unsaved(workspace, pending.unsaved(workspace) + unsaved)
        desk.save(record.model_copy(update={"loaded": None}))
    if clear and not pending.is_copy(desk, record):
        # FiftyOne itself deletes such a dataset, once no client is left.
        db.datasets.update_one(
            {"sample_collection_name": record.dataset}, {"$set": {"persistent": False}}
        )
    return pulled


def _to_log(
    workspace: Workspace, desk: Desk, record: Record, collection: Any, dataset: dict[str, Any]
) -> tuple[Pulled, list[Unsaved]]:
    from bson import json_util

    from curation.review import samples

    task, reader, done = record.task, Reader(record.task), desk.pulled()
    since = datetime.fromtimestamp(record.loaded or 0, UTC)
    touched = collection.find({"last_modified_at": {"$gt": since}}).sort("last_modified_at")
    touched = {sample["vehicle"]: sample for sample in touched if sample.get("vehicle")}
    if collection.find_one({"vehicle": None}):
        log.warning("Samples of %s have no `vehicle`, so no fix to them counts.", task.title)
    shown = parquet.read(desk.shown_file, samples.SHOWN)
    # To drop a field from the dataset is not to clear it in every row.
    declared = {field["name"] for field in dataset["sample_fields"]}

    changes: list[tuple[Change, tuple[str, ...]]] = []
    readings, problems, rows = {}, {}, {}
    for row in _rows(shown, [*touched]):
        id, sample = row["id"], touched[row["id"]]
        new = {k: v for k, v in reader.read(sample, row).items() if field_of(k) in declared}
        old = reader.baseline(reader.read(samples.editable(row, task), row), done.get(id, {}), new)
        found, problems[id] = reader.changes(row, old, new, sample)
        changes += [(each.change, each.covers) for each in found]
        readings[id], rows[id] = new, row
    for row in _deleted(shown, collection):
        if row["excluded_for"] is None and done.get(id := row["id"], {}).get("excluded") != DELETED:
            changes.append((Change(id, {"excluded": DELETED}), ()))
            readings[id], problems[id], rows[id] = {"excluded": DELETED}, {}, row

    seen = _seen(rows, done)
    placed = [
        replace(c, seen=seen[c.id], only_seen=True, digest=rows[c.id]["digest"]) for c, _ in changes
    ]
    added = writing.append(workspace, task.who, placed, keep_going=True)
    for at, why in added.refused.items():
        change, keys = changes[at]
        problems[change.id] |= dict.fromkeys(keys, why.removeprefix(f"{change.id}: "))
    for id, reading in readings.items():
        saved = {k: v for k, v in reading.items() if not isinstance(v, Unclear)}
        done[id] = done.get(id, {}) | {k: v for k, v in saved.items() if k not in problems[id]}
    for edit in added.edits:
        done[edit.id].setdefault(_KEYS, []).append(edit.key)
    if readings:
        desk.save_pulled(done)

    seen = _seen(rows, done)
    unsaved = [
        Unsaved(
            id=id,
            manifest=task.manifest,
            who=task.who,
            why="; ".join(dict.fromkeys(whys.values())),
            fields=json_util.dumps({field_of(k): touched[id].get(field_of(k)) for k in whys}),
            digest=rows[id]["digest"],
            seen=seen[id],
        )
        for id, whys in problems.items()
        if whys
    ]
    edited = len({edit.id for edit in added.edits})
    return Pulled(len(added.edits), edited, tuple(f"{u.id}: {u.why}" for u in unsaved)), unsaved


def _seen(rows: dict[str, dict[str, Any]], done: dict[str, dict[str, Any]]) -> dict[str, str]:
    """By id, the edits that a row was shown with, and those of this review to it and its copies."""
    own: dict[str, list[str]] = defaultdict(list)
    for id, row in rows.items():
        own[row["copy"]] += done.get(id, {}).get(_KEYS, [])
    return {id: " ".join([row["seen"] or "", *own[row["copy"]]]) for id, row in rows.items()}


def _deleted(shown: pa.Table, collection: Any) -> Iterator[dict[str, Any]]:
    if collection.count_documents({}, hint="_id_") == len(shown):
        return
    left = [sample.get("vehicle") for sample in collection.find({}, {"vehicle": 1, "_id": 0})]
    gone = shown.filter(pc.invert(pc.is_in(shown["id"], pa.array(left, schema.TEXT))))
    # That many go when a notebook keeps one view of the dataset, which is no verdict on the rest.
    if len(gone) > len(shown) / 2:
        log.warning("Most of the samples were deleted in FiftyOne. They are not excluded.")
    else:
        yield from gone.to_pylist()


def _rows(shown: pa.Table, ids: list[str]) -> list[dict[str, Any]]:
    return shown.filter(pc.is_in(shown["id"], pa.array(ids, schema.TEXT))).to_pylist()
