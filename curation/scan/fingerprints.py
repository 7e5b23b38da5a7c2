"""The thumbnails of ingested rows: from the cache or, where it lacks them, from the downloads."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curation.scan.cache import Cache
from curation.scan.reading import Job, content_key
from curation.scan.thumbnails import THUMBNAIL, Corners, corners, fills
from curation.scan.workers import read_into
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace


@dataclass(frozen=True)
class Fingerprints:
    """Thumbnails in the order of their pictures' digests, whatever the order of the rows."""

    thumbnails: np.ndarray
    picture: np.ndarray
    """For each thumbnail, a number that it shares with all others of the same bytes."""
    subject: np.ndarray
    """For each thumbnail, a number for the frame or the box that it shows."""
    row_frame: np.ndarray
    """For each row, the subject that is its whole picture."""
    row_subject: np.ndarray
    """For each row, the subject that is its box; or, if it has none or a full one, its frame."""


@dataclass(frozen=True)
class _File:
    source: str
    path: str
    digest: str
    boxes: list[Corners]


def fingerprints(workspace: Workspace, rows: pd.DataFrame) -> Fingerprints:
    """`rows` are whole sources, with `source`, `path`, `digest`, `width`, `height` and `box`."""
    stored = pa.array(rows["box"]).to_pylist()
    shapes = zip(rows["width"].tolist(), rows["height"].tolist(), strict=True)
    boxes = [
        corners(box) if box and not fills(corners(box), size) else None
        for box, size in zip(stored, shapes, strict=True)
    ]
    contents, files = _files(rows, boxes)
    sizes = _thumbnail_counts(workspace, files)

    starts, frames, picture = {}, {}, []
    subject: list[int] = []
    digests: dict[str, int] = {}
    for content in sorted(files):
        file = files[content]
        starts[content] = start = len(subject)
        frames[content] = count = sizes[content] - len(file.boxes)
        subject += [start] * count + list(range(start + count, start + sizes[content]))
        picture += [digests.setdefault(file.digest, len(digests))] * sizes[content]

    thumbnails = np.empty(len(subject), THUMBNAIL)
    memory, unloaded = thumbnails.view(np.uint8), starts.copy()
    for part in _parts(workspace, files):
        for content, data in zip(part["content"].to_pylist(), part["thumbnails"], strict=True):
            if content in unloaded:
                at, data = unloaded.pop(content) * THUMBNAIL.itemsize, data.as_buffer()
                memory[at : at + len(data)] = np.frombuffer(data, np.uint8)
    if unloaded:
        raise MotorpoolError(f"{workspace.cache} was emptied while in use. Run the command again.")
    row_subject = [
        starts[content] + (frames[content] + files[content].boxes.index(box) if box else 0)
        for content, box in zip(contents, boxes, strict=True)
    ]
    numbers = (picture, subject, [starts[content] for content in contents], row_subject)
    return Fingerprints(thumbnails, *(np.array(each, np.int64) for each in numbers))


def _files(rows: pd.DataFrame, boxes: list[Corners | None]) -> tuple[list[str], dict[str, _File]]:
    """Each row's content key, and a file that has each content."""
    places = list(zip(rows["source"].tolist(), rows["path"].tolist(), strict=True))
    by_place: dict[tuple[str, str], set[Corners]] = {}
    for place, box in zip(places, boxes, strict=True):
        if box:
            by_place.setdefault(place, set()).add(box)
    contents, files = [], {}
    for place, digest in zip(places, rows["digest"].tolist(), strict=True):
        its_boxes = sorted(by_place.get(place, ()))
        contents.append(content := content_key(digest, its_boxes))
        if content not in files:
            files[content] = _File(*place, digest, its_boxes)
    return contents, files


def _parts(workspace: Workspace, files: dict[str, _File]) -> Iterator[pa.Table]:
    for source in sorted({file.source for file in files.values()}):
        yield from Cache(workspace, source).parts()


def _thumbnail_counts(workspace: Workspace, files: dict[str, _File]) -> dict[str, int]:
    """How many thumbnails each content has, once those that the cache lacked are in it."""
    counts: dict[str, int] = {}
    for part in _parts(workspace, files):
        sizes = pc.binary_length(part["thumbnails"]).to_numpy() // THUMBNAIL.itemsize
        counts.update(zip(part["content"].to_pylist(), sizes.tolist(), strict=True))
    missing: dict[str, list[_File]] = {}
    for content, file in files.items():
        if content not in counts:
            missing.setdefault(file.source, []).append(file)
    for source, its_files in missing.items():
        counts.update(_read_again(workspace, source, its_files))
    return counts


def _read_again(workspace: Workspace, source: str, files: list[_File]) -> dict[str, int]:
    root = workspace.source_root(source)
    advice = f"Put the file back, or run `motorpool ingest` on {root} again."
    jobs = []
    for file in files:
        try:
            status = (root / file.path).stat()
        except OSError as error:
            raise MotorpoolError(f"{root / file.path}: {error.strerror}.\n{advice}") from error
        boxes = [(left, top, right - left, bottom - top) for left, top, right, bottom in file.boxes]
        jobs.append(Job.of(file.path, status.st_size, status.st_mtime_ns, boxes, False))
    counts, faults = {}, []
    readings = read_into(Cache(workspace, source), source, root, jobs)
    for file, reading in zip(files, readings, strict=True):
        content = content_key(file.digest, file.boxes)
        counts[content] = len(reading.thumbnails) // THUMBNAIL.itemsize
        if reading.content != content:
            faults.append(f"{root / file.path}: {reading.problem or 'changed since ingest'}")
    if faults:
        raise MotorpoolError(f"{faults[0]}.\n{advice}")
    return counts
