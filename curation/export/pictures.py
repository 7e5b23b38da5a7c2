"""Copying pictures so that any loader sees what motorpool sees: upright, 8-bit RGB."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pandas as pd
import simplejpeg
from PIL import ExifTags

from manifests import digests
from manifests.crops import Corners, crops, open_vehicle
from manifests.pictures import identify
from manifests.progress import bar

FOLDER = "images"
_SUFFIXES = {"JPEG": ".jpg", "MPO": ".jpg", "PNG": ".png"}
_PNG_DEPTH = 24  # The byte that holds a PNG's bits per channel. Pillow calls 16-bit colour "RGB".
_BATCH = 32


def once_each(rows: pd.DataFrame) -> pd.Series:
    """A place in `images/` for each picture, named after the first vehicle in it."""
    return f"{FOLDER}/" + rows.groupby(["source", "path"], sort=False)["id"].transform("first")


def copy(
    rows: pd.DataFrame, places: pd.Series, roots: Mapping[str, Path], to: Path, keeps_boxes: bool
) -> pd.Series:
    """Write each row's picture at its place under `to`. Returns the places with their suffixes.

    Unless the format `keeps_boxes`, vehicles that share a picture are each cut out of it.
    """
    wanted = rows.assign(place=places).drop_duplicates("place")
    cuts = {} if keeps_boxes else crops(wanted)
    columns = (wanted[column].tolist() for column in ("source", "path", "digest", "place"))
    jobs = list(zip(range(len(wanted)), *columns, strict=True))
    for folder in {place.rpartition("/")[0] for *_, place in jobs}:
        (to / folder).mkdir(parents=True, exist_ok=True)

    def copy_batch(batch: Sequence[tuple]) -> list[str]:
        return [
            place + _copy(f"{roots[source]}/{path}", digest, cuts.get(at), f"{to}/{place}")
            for at, source, path, digest, place in batch
        ]

    files: list[str] = []
    batches = (jobs[start : start + _BATCH] for start in range(0, len(jobs), _BATCH))
    # Reading, hashing, decoding and writing all release the interpreter's lock.
    pool = ThreadPoolExecutor(min(8, os.cpu_count() or 1))
    try:
        with bar("Exporting", len(jobs)) as progress:
            for written in pool.map(copy_batch, batches):
                files += written
                progress.update(len(written))
    finally:
        pool.shutdown(cancel_futures=True)
    return places.map(pd.Series(files, index=wanted["place"]))


def _copy(picture: str, digest: str, crop: Corners | None, stem: str) -> str:
    """Write one picture, and return the suffix that fits its content."""
    if not crop and (plain := _plain(picture, digest)):
        data, suffix = plain
        with open(stem + suffix, "wb") as file:  # noqa: PTH123 (a Path costs as much as the copy)
            file.write(data)
        return suffix
    image = open_vehicle(Path(picture), digest, crop)  # It also reports a missing or changed file.
    image.info.clear()  # Its orientation and colour profile were those of the stored pixels.
    image.save(stem + ".png", compress_level=1)
    return ".png"


def _plain(picture: str, digest: str) -> tuple[bytes, str] | None:
    """The bytes and suffix of an unchanged picture that every loader reads alike."""
    with suppress(Exception):  # Whatever is odd about it, decoding it is the safe way.
        with open(picture, "rb", buffering=0) as file:  # noqa: PTH123
            data = file.read()
        if digests.of_bytes(data) == digest and (suffix := _suffix(data)):
            return data, suffix
    return None


def _suffix(data: bytes) -> str | None:
    # libjpeg reads a header far faster than Pillow, but knows nothing of orientation.
    if data.startswith(b"\xff\xd8") and b"Exif\0" not in data and b":Orientation" not in data:
        with suppress(ValueError):
            if simplejpeg.decode_jpeg_header(data)[2] == "YCbCr":
                return ".jpg"
    image = identify(data)
    plain = (
        image.mode == "RGB"
        and not image.has_transparency_data
        and (image.format != "PNG" or data[_PNG_DEPTH] == 8)
        and image.getexif().get(ExifTags.Base.Orientation, 1) not in range(2, 9)
    )
    return _SUFFIXES.get(image.format or "") if plain else None
