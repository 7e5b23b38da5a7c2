"""Putting a review's rows into FiftyOne, and taking them out again."""

import re
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import fiftyone as fo
import pandas as pd
from bson import json_util
from filelock import FileLock
from pymongo import UpdateOne

from curation.edits.history import same_person
from curation.review import connection, layout, pending, pulling, queues, samples
from curation.review.database import identity
from curation.review.pending import Desk, Record
from curation.review.shown import Shown
from manifests import parquet
from manifests.keypoint_arrays import Points
from manifests.progress import bar
from manifests.workspace import Workspace

_BATCH = 5_000


@dataclass
class Loaded:
    """A review that this process has open."""

    workspace: Workspace
    shown: Shown
    dataset: fo.Dataset
    database: connection.Connection
    sizes: dict[str, int]
    """By name, how many rows each queue holds."""
    _desk: Desk
    _lock: FileLock

    @property
    def log_file(self) -> Path:
        """For the App's output. It outlasts the review, in case it says why that ended."""
        return pending.home(self.workspace) / "app.log"

    def add_hints(self, hints: pd.DataFrame) -> None:
        """Show what models make of the rows, and queue them by it. People may be at work already.

        `hints` is by id, with any of the columns of `benchmarks.doubts`, and `proposal`: a model's
        points, as a `keypoints` column.
        """
        rows = self.shown.rows
        hints = hints[hints.index.isin(rows["id"])]
        ranks = queues.of_models(rows, hints)
        fields = _hint_fields(hints, self.shown)
        for id, places in _places(ranks).items():
            fields[id] |= {f"queues.{name}": place for name, place in places.items()}
        self._set(fields)
        self._add_queues(ranks)

    def close(self) -> pulling.Pulled:
        """Pull, and clear away. If that fails the desk stays, for the next command to pull."""
        try:
            with self.workspace.writing():
                pulled = pulling.pull_desk(self.workspace, self._desk, clear=True)
            server = self.database.server
            if not self.dataset.deleted and (server is None or server.running):
                self.dataset.delete()
        finally:
            self._lock.release()
        return pulled

    def _set(self, fields: dict[str, dict[str, Any]]) -> None:
        writes = [UpdateOne({"vehicle": id}, {"$set": own}) for id, own in fields.items() if own]
        if writes:
            self.dataset._sample_collection.bulk_write(writes, ordered=False)

    def _add_queues(self, ranks: queues.Ranks) -> None:
        for name in queues.QUEUES:
            if size := len(ranks.get(name, ())):
                layout.add_queue(self.dataset, name)
                self.sizes[name] = size

    def _restore_unsaved(self) -> queues.Ranks:
        task, kept = self.shown.task, []
        fields: dict[str, dict[str, Any]] = {}
        rows = self.shown.rows[["id", "digest", "seen"]].fillna("").set_index("id")
        for change in pending.unsaved(self.workspace):
            own = same_person(change.who, task.who) and change.manifest == task.manifest
            if not own or change.id not in rows.index:
                kept.append(change)
                continue
            # Put back over a row that has changed since, it could pass for a new fix.
            digest, seen = rows.loc[change.id]
            same = digest == change.digest and {*seen.split()} <= {*change.seen.split()}
            since = "" if same else " (the row has changed since, and is shown as it is now)"
            fields[change.id] = (json_util.loads(change.fields) if same else {}) | {
                "note": f"Not saved: {change.why}{since}",
                f"queues.{queues.UNSAVED}": len(fields) + 1,
                "last_modified_at": datetime.now(UTC),
            }
        self._set(fields)
        pending.save_unsaved(self.workspace, kept)
        return {queues.UNSAVED: pd.Series(index=[*fields])}


def load(workspace: Workspace, shown: Shown, database: connection.Connection) -> Loaded:
    task, home = shown.task, pending.home(workspace)
    desk = Desk(home / f"{task.manifest}-{uuid.uuid4().hex[:8]}")
    desk.folder.mkdir(parents=True)
    lock = desk.lock()
    lock.acquire()
    try:
        # FiftyOne makes its addresses from a name's ASCII letters and digits.
        name = desk.folder.name if database.server is None else task.manifest
        if not re.fullmatch(r"[a-zA-Z0-9-]+", name) or fo.dataset_exists(name.lower()):
            name = desk.folder.name
        dataset = layout.create(name.lower(), task, shown.rows)
        folder = database.folder
        if folder and folder.is_relative_to(home):  # So that the workspace may move.
            folder = folder.relative_to(home)
        record = Record(
            task=task,
            host=pending.here(),
            desk=str(desk.folder.absolute()),
            folder=str(folder) if folder else None,
            database=fo.config.database_name,
            identity=identity(dataset._sample_collection.database),
            dataset=dataset._sample_collection_name,
        )
        desk.save(record)
        dataset.persistent = True  # Only now that there is a desk to find it by.
        ranks, started = queues.of_rows(shown), time.time()
        rows = samples.table(shown.rows, task)
        parquet.write(desk.shown_file, rows)
        # A day back, so that a database server whose clock is behind still dates changes later.
        stamp = datetime.fromtimestamp(int(started), UTC) - timedelta(days=1)
        places = _places(ranks)
        batches = (
            [*samples.documents(workspace, task, part, places, dataset._doc.id, stamp)]
            for part in (rows.slice(at, _BATCH) for at in range(0, len(rows), _BATCH))
        )
        _insert(dataset._sample_collection, batches, len(rows))
        dataset.create_index("vehicle")
        loaded = Loaded(workspace, shown, dataset, database, {}, desk, lock)
        with workspace.writing():
            desk.save(record.model_copy(update={"loaded": stamp.timestamp()}))
            ranks |= loaded._restore_unsaved()
        loaded._add_queues(ranks)
    except BaseException:
        lock.release()
        raise
    return loaded


def _insert(collection: Any, batches: Iterable[list[samples.Document]], total: int) -> None:
    """The database stores each batch while the next is made."""
    with ThreadPoolExecutor(1) as thread, bar("Loading", total, "row") as progress:
        last = None
        for batch in batches:
            if last:
                last.result()
            last = thread.submit(collection.insert_many, batch)
            progress.update(len(batch))
        if last:
            last.result()


def _places(ranks: queues.Ranks) -> dict[str, dict[str, int]]:
    places: dict[str, dict[str, int]] = defaultdict(dict)
    for name, ranked in ranks.items():
        for id, place in zip(ranked.index.tolist(), ranked.tolist(), strict=True):
            places[id][name] = place
    return places


def _hint_fields(hints: pd.DataFrame, shown: Shown) -> defaultdict[str, dict[str, Any]]:
    def having(*columns: str) -> Iterator[tuple[Any, ...]]:
        if columns[0] in hints:
            given = hints.dropna(subset=columns[0])
            yield from zip(given.index.tolist(), *(given[c].tolist() for c in columns), strict=True)

    fields: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for id, label, sure in having("suggestion", "confidence"):
        fields[id]["suggestion"] = samples.classification(label, confidence=round(sure, 3))
    for id, label, sure, run in having("prediction", "certainty", "run"):
        fields[id]["prediction"] = samples.classification(label, confidence=round(sure, 3), run=run)
    if "proposal" in hints and (schema := shown.task.keypoint_schema):
        points = Points.of(hints["proposal"], schema)
        sizes = shown.rows.set_index("id").loc[hints.index, ["width", "height"]].to_numpy()
        places = (points.xy / sizes[:, None]).tolist()
        for id, own, visible in zip(hints.index, places, points.visible, strict=True):
            dots = [samples.dot(schema.points[k], own[k]) for k in visible.nonzero()[0]]
            fields[id]["proposal"] = {"_cls": "Polylines", "polylines": dots}
    return fields
