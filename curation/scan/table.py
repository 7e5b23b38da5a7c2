"""The scan of a source's pictures, as a table."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from curation.scan.cache import Cache, to_table
from curation.scan.reading import Job, place_box
from curation.scan.workers import read_into
from manifests.schema import Box
from manifests.workspace import Workspace

_FACTS = ["key", "width", "height", "digest", "phash", "turn", "problem"]


def scan(
    workspace: Workspace,
    source: str,
    root: Path,
    pictures: pd.DataFrame,
    stored_boxes: bool = False,
) -> pd.DataFrame:
    """Each row's `width`, `height`, `digest`, `phash`, `box`, `clipped`, `turn` and `problem`.

    `pictures` has `path`, `bytes`, `mtime_ns` and `box`. Boxes are in the files' stored pixels if
    `stored_boxes`, else as displayed; they come back upright and inside the picture. A file is
    read once, and not at all if the cache knows it.
    """
    paths = pictures["path"].tolist()
    boxes = [_as_box(box) for box in pictures["box"].tolist()]
    jobs = _jobs(pictures, boxes, stored_boxes)
    facts = _facts(Cache(workspace, source), source, root, list(jobs.values()))
    found = facts.loc[[jobs[path].key for path in paths]].set_axis(pictures.index)

    kept, clipped = np.full(len(found), None, object), np.zeros(len(found), bool)
    shapes = zip(*(found[name].tolist() for name in ("width", "height", "turn")), strict=True)
    for row, (box, (width, height, turn)) in enumerate(zip(boxes, shapes, strict=True)):
        if box is not None and width:
            kept[row], clipped[row] = place_box(box, (width, height), turn, stored_boxes)
    found.insert(4, "box", kept)
    found.insert(5, "clipped", clipped)
    return found


def _as_box(box: object) -> Box | None:
    if not isinstance(box, tuple | list | np.ndarray):
        return None
    x, y, w, h = map(float, box)
    return (x, y, w, h)


def _jobs(pictures: pd.DataFrame, boxes: list[Box | None], stored_boxes: bool) -> dict[str, Job]:
    """One job for each file, by path."""
    paths, sizes, times = (pictures[name].tolist() for name in ("path", "bytes", "mtime_ns"))
    by_path: dict[str, set[Box]] = {}
    for path, box in zip(paths, boxes, strict=True):
        if box is not None:
            by_path.setdefault(path, set()).add(box)
    return {
        path: Job.of(path, size, time, sorted(by_path.get(path, ())), stored_boxes)
        for path, size, time in zip(paths, sizes, times, strict=True)
    }


def _facts(cache: Cache, source: str, root: Path, jobs: list[Job]) -> pd.DataFrame:
    """What is known of each job, by key: from the cache, or else from its file."""
    cache.keep_only({job.key for job in jobs})
    parts = [part.select(_FACTS) for part in cache.parts()]
    known = {key for part in parts for key in part["key"].to_pylist()}
    missing = [job for job in jobs if job.key not in known]
    read = [each._replace(thumbnails=b"") for each in read_into(cache, source, root, missing)]
    facts = pa.concat_tables([*parts, to_table(read).select(_FACTS)]).to_pandas()
    return facts.drop_duplicates("key").set_index("key")
