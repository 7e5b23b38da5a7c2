"""Loading rows into FiftyOne beside `add_samples`, and a review of 250,000 synthetic rows.

CPU seconds are those of every process involved, MongoDB's included.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import psutil

import motorpool
from curation.review import database, pending, shown
from tests.curation.review.reviewing import command
from tests.speed.build import workspace_of
from tests.speed.timing import show

FEW, MANY, EDITS = 20_000, 250_000, 100
RECIPE = 'sources = ["compcars", "frontal103", "vmmrdb"]\nlevel = "model"\n'


def cpu():
    ours = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (ours, *ours.children(recursive=True)))


@contextmanager
def timed(rows, title):
    started = time.perf_counter(), cpu()
    yield
    rows.append((title, time.perf_counter() - started[0], cpu() - started[1]))


def built(root, count):
    workspace = workspace_of(root, count)
    workspace.recipes.mkdir(exist_ok=True)
    (workspace.recipes / "everything.toml").write_text(RECIPE)
    motorpool.build(workspace=root)
    return workspace


def add_samples(fo, rows):
    """The same fields, as FiftyOne's guide adds them."""
    samples = []
    for row in rows.astype(object).where(rows.notna(), None).itertuples():
        sides = (row.width, row.height) * 2
        boxes = [] if row.box is None else [(row.box / sides).tolist()]
        boxes = [fo.Detection(label="vehicle", bounding_box=box) for box in boxes]
        samples.append(
            fo.Sample(
                filepath=row.path,
                metadata=fo.ImageMetadata(width=row.width, height=row.height),
                vehicle=row.id,
                make=fo.Classification(label=row.make),
                model=fo.Classification(label=row.label),
                box=fo.Detections(detections=boxes),
                source=row.source,
                raw_label=row.raw_label,
                split=row.split,
                group=row.group,
                copy_of=row.copy,
            )
        )
    fo.Dataset().add_samples(samples, progress=False)


def loading(root):
    import fiftyone as fo

    from curation.review import connection, loading

    workspace, rows = built(root, FEW), []
    these = shown.gather(workspace, "everything", "ann", settles=False)
    connected = connection.connect(pending.home(workspace), prefer_theirs=False)
    fo.list_datasets()
    with timed(rows, "`add_samples`"):
        add_samples(fo, these.rows)
    with timed(rows, "motorpool, with its schemas, queues and indexes"):
        loaded = loading.load(workspace, these, connected)
    loaded.close()
    connected.close()
    rows.append(("ratio", rows[0][1] / rows[1][1], rows[0][2] / rows[1][2]))
    show(f"Loading {len(these.rows):,} rows", ("way", "seconds", "CPU seconds"), rows)


def large(root):
    workspace, rows = built(root, round(MANY / 0.948)), []
    count = sum(workspace.manifest_header("everything").splits.values())
    started = time.perf_counter(), cpu()
    with command(workspace, "everything", "--no-suggestions") as (review, _):
        opened = time.perf_counter() - started[0], cpu() - started[1]
        rows.append(("`review`, until the App is up", *opened))
        record = pending.desks(workspace)[0].record()
        with database.reached(pending.home(workspace) / record.folder, record.database) as db:
            samples = db[record.dataset]
            ids = [each["_id"] for each in samples.aggregate([{"$sample": {"size": EDITS}}])]
            fix = {"make.label": "Kia", "model.label": "Kia Rio"}
            fix["last_modified_at"] = datetime.now(UTC)
            samples.update_many({"_id": {"$in": ids}}, {"$set": fix})
        with timed(rows, f"`edits pull` of {EDITS} fixes"):
            line = [sys.executable, "-m", "motorpool", "-w", root, "edits", "pull"]
            print(subprocess.check_output(line, text=True))
        review.send_signal(signal.SIGINT)
        review.communicate()
    show(f"{count:,} rows, with start-up", ("command", "seconds", "CPU seconds"), rows)


if __name__ == "__main__":
    os.environ["FIFTYONE_DO_NOT_TRACK"] = "true"
    for part in (loading, large):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
