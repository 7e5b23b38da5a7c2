"""Reading one file: all that the scan learns of it, or why it is rejected."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from curation.scan import decoding, thumbnails
from curation.scan.thumbnails import Corners
from manifests import pictures
from manifests.digests import of_bytes
from manifests.schema import Box

UNREADABLE = "unreadable"
_HASHED = (32, 32)
_MOST_WAITING = 2_000_000  # Decoded pixels.
_ONE_AT_A_TIME = threading.Lock()
"""Threads that make many short calls at once spend their time passing the interpreter about."""


class Job(NamedTuple):
    key: str
    """Changes whenever the reading might."""
    path: str
    boxes: tuple[Box, ...]
    stored_boxes: bool

    @classmethod
    def of(cls, path: str, size: int, mtime_ns: int, boxes: Sequence[Box], stored: bool) -> "Job":
        key = repr((path, size, mtime_ns, list(boxes), stored and bool(boxes)))
        return cls(key, path, tuple(boxes), stored)


class Reading(NamedTuple):
    key: str
    problem: str | None = None
    width: int = 0
    height: int = 0
    turn: int = 1
    digest: str | None = None
    phash: str | None = None
    content: str | None = None
    """Names the thumbnails by what they show, wherever the file is."""
    thumbnails: bytes = b""
    """One or two of the frame, then one for each box that does not fill it, in sorted order."""


def content_key(digest: str, boxes: Sequence[Corners]) -> str:
    return f"{digest}{list(boxes)}" if boxes else digest


def place_box(box: Box, size: tuple[int, int], turn: int, stored: bool) -> tuple[Box | None, bool]:
    """A box upright and inside a picture displayed at `size`, and whether any of it was lost."""
    if stored:
        box = pictures.upright_box(box, pictures.upright_size(size, turn), turn)
    x, y, w, h = box
    kept = pictures.clip_box(box, size)
    if kept is not None and x >= 0 and y >= 0 and x + w <= size[0] and y + h <= size[1]:
        return box, False
    return kept, True


def read_all(root: Path, jobs: Sequence[Job]) -> list[Reading]:
    """The reading of each job, in order."""
    readings: dict[str, Reading] = {}
    waiting: list[_Decoded] = []
    pixels = 0
    for job in jobs:
        try:
            waiting.append(decoded := _decode(root, job))
            pixels += decoded.colour.width * decoded.colour.height
        except pictures.BadPicture as reason:
            readings[job.key] = Reading(job.key, str(reason))
        except OSError as error:
            readings[job.key] = Reading(job.key, f"{UNREADABLE}: {error.strerror}")
        if pixels > _MOST_WAITING:
            readings |= _fingerprint(waiting)
            waiting, pixels = [], 0
    readings |= _fingerprint(waiting)
    return [readings[job.key] for job in jobs]


class _Decoded(NamedTuple):
    key: str
    size: tuple[int, int]
    turn: int
    digest: str
    boxes: list[Corners]
    colour: Image.Image


def _decode(root: Path, job: Job) -> _Decoded:
    data = pictures.read_file(root / job.path)
    header = pictures.identify(data)
    turn = pictures.orientation(header)
    size = pictures.upright_size(header.size, turn)
    placed = (place_box(box, size, turn, job.stored_boxes)[0] for box in job.boxes)
    boxes = sorted({thumbnails.corners(box) for box in placed if box})
    boxes = [box for box in boxes if not thumbnails.fills(box, size)]
    colour = decoding.reduced(data, header, turn, thumbnails.shrink_for(size, boxes))
    return _Decoded(job.key, size, turn, of_bytes(data), boxes, colour)


def _fingerprint(batch: list[_Decoded]) -> dict[str, Reading]:
    """Each step is taken for the whole batch, which keeps its code in the processor's cache."""
    from imagehash import phash

    with _ONE_AT_A_TIME:
        greys = [each.colour.convert("L") for each in batch]
        # imagehash would shrink them with a dearer filter, and get no closer to a full decode.
        hashes = [phash(grey.resize(_HASHED, Image.Resampling.BILINEAR)) for grey in greys]
        readings = {}
        for (key, size, turn, digest, boxes, colour), grey, hashed in zip(
            batch, greys, hashes, strict=True
        ):
            parts = thumbnails.of_frame(colour, grey)
            parts += [thumbnails.of_box(colour, grey, box, size) for box in boxes]
            content = content_key(digest, boxes)
            bits = np.packbits(hashed.hash).tobytes().hex()  # As str() gives, but quicker.
            readings[key] = Reading(key, None, *size, turn, digest, bits, content, b"".join(parts))
    return readings
