"""Exporting synthetic vehicles with 19 points to COCO, pictures included, beside FiftyOne.

Ours is the whole command with its start-up. FiftyOne's is `dataset.export` alone, on a dataset
that is loaded already, and it writes no boxes beside keypoints.
Give a number of vehicles to run another size than 100,000.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import motorpool
from curation.duplicates import step
from curation.review import database
from curation.synthetic.points import write_keypoint_download
from manifests import digests, parquet, schema
from manifests.keypoint_arrays import Points
from manifests.keypoints import VEHICLE_19
from manifests.workspace import Workspace
from tests.speed.timing import seconds, show

NAME, DRAWN, SIZE = "keypoints-19", 200, (160, 120)


def workspace_of(scratch, count):
    """Each drawn car under many names, with `dedupe` told that none is a copy."""
    download = scratch / "cars"
    write_keypoint_download(download, DRAWN, size=SIZE)
    motorpool.ingest(download, workspace=scratch / "workspace")
    workspace = Workspace.open(scratch / "workspace")
    rows = workspace.vehicles().take(np.arange(count) % DRAWN)
    paths = [f"images/{n:07d}.jpg" for n in range(count)]
    for old, new in zip(rows["path"], paths, strict=True):
        (download / new).hardlink_to(download / old)
    rows = rows.assign(path=paths, id=[schema.vehicle_id("cars", path) for path in paths])
    table = parquet.to_table(rows, schema.SOURCE).sort_by("id")
    changed = {"digest": digests.of_table(table), "rows": count}
    header = workspace.sources()["cars"].model_copy(update=changed)
    parquet.write(workspace.source_file("cars"), table, header)
    twins = schema.DUPLICATES.empty_table()
    counts = dict.fromkeys(("rows", "identical", "near", "groups", "flagged"), 0)
    header = step._Header(inputs=step._inputs(workspace), digest="", counts=counts)
    parquet.write(workspace.duplicates_file, twins, header)
    motorpool.build(NAME, workspace=workspace.root)
    return workspace


def dataset_of(fo, workspace):
    """The same rows in FiftyOne. It builds the first 200 itself, and the rest are their copies."""
    rows = workspace.manifest(NAME)
    first = rows.drop_duplicates("digest")
    points = Points.of(first["keypoints"], VEHICLE_19)
    dataset = fo.Dataset()
    dataset.add_samples(
        fo.Sample(
            f"{digest}.jpg",
            metadata=fo.ImageMetadata(width=SIZE[0], height=SIZE[1]),
            points=fo.Keypoints(keypoints=[fo.Keypoint(label="vehicle", points=xy.tolist())]),
        )
        for digest, xy in zip(first["digest"], points.xy / SIZE, strict=True)
    )
    stored = dataset._sample_collection
    documents = {Path(each["filepath"]).stem: each for each in stored.find({}, {"_id": False})}
    stored.delete_many({})
    root = workspace.source_root("cars")
    pairs = zip(rows["digest"], rows["path"], strict=True)
    stored.insert_many(documents[digest] | {"filepath": f"{root}/{path}"} for digest, path in pairs)
    return dataset


def timed(who, work, *arguments, **options):
    """Seconds on the clock, and of processor time."""
    before = sum(resource.getrusage(who)[:2])
    return seconds(work, *arguments, **options), sum(resource.getrusage(who)[:2]) - before


def written(files):
    """The vehicles and the points that have a position."""
    found = [a for file in files for a in json.loads(file.read_bytes())["annotations"]]
    return len(found), np.count_nonzero([a["keypoints"][2::3] for a in found])


def compare(scratch, count):
    workspace = workspace_of(scratch, count)
    line = [sys.executable, "-m", "motorpool", "-w", workspace.root, "export", NAME]
    line += [scratch / "ours", "--format", "coco"]
    ours = timed(resource.RUSAGE_CHILDREN, subprocess.run, line, check=True, capture_output=True)
    server = database.start(scratch / "mongo")
    try:
        os.environ["FIFTYONE_DATABASE_URI"] = database.address(server.port)
        os.environ["FIFTYONE_DO_NOT_TRACK"] = "true"
        import fiftyone as fo

        fo.config.show_progress_bars = False
        theirs = timed(
            resource.RUSAGE_SELF,
            dataset_of(fo, workspace).export,
            str(scratch / "theirs"),
            fo.types.COCODetectionDataset,
            label_field="points",
        )
    finally:
        server.stop()
    return [
        ("motorpool", *ours, *written((scratch / "ours/annotations").iterdir())),
        ("FiftyOne", *theirs, *written([scratch / "theirs/labels.json"])),
        ("FiftyOne over motorpool", theirs[0] / ours[0], theirs[1] / ours[1], "", ""),
    ]


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory() as scratch:
        rows = compare(Path(scratch), count)
    heading = ("exporter", "seconds", "processor seconds", "vehicles", "points")
    show(f"Exporting {count:,} vehicles to COCO, with their pictures", heading, rows)
