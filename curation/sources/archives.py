"""Telling people that a download is still in its archive, or only half out of it."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from curation.sources.listing import Folder, is_picture, is_system

_ARCHIVE = re.compile(r"(.+?)\.(zip|7z|rar|tar|tgz|tbz2?|txz|tar\.\w+|(zip|7z)\.001)", re.I)
_UNFINISHED = re.compile(r".+\.(part|partial|crdownload|download|aria2)", re.I)


def problems(top: Folder) -> Iterator[str]:
    """A sentence for each archive at or below `top` whose pictures are not all beside it."""
    for _, folder in top.walk():
        for name in folder.files:
            if _UNFINISHED.fullmatch(name):
                yield f"{folder.path / name} has not finished downloading."
            elif (archive := _ARCHIVE.fullmatch(name)) and (
                problem := _problem(folder, name, archive[1])
            ):
                yield problem


def is_archive(path: Path) -> bool:
    return _ARCHIVE.fullmatch(path.name) is not None


def still_packed(path: Path) -> str:
    return f"{path} is still in its archive. Unpack it, then run `motorpool ingest` again."


def _problem(folder: Folder, name: str, stem: str) -> str | None:
    path = folder.path / name
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member.split("/") for member in archive.namelist()]
    except (zipfile.BadZipFile, OSError):
        # Listing any other kind means reading all of it, so go by its name.
        unpacked = any(
            stem.lower() == inner.name.lower() and inner.files + list(inner.folders)
            for _, inner in folder.walk()
        )
        unpacked |= any(stem.endswith(f"_{inner}") for inner in folder.folders)  # car_devkit.tgz
        return None if unpacked else still_packed(path)
    packed = [
        parts for parts in members if is_picture(parts[-1]) and not any(map(is_system, parts))
    ]
    beside = {(inner.name, picture) for _, inner in folder.walk() for picture in inner.pictures}
    names = {picture for _, picture in beside}
    missing = [
        "/".join(parts)
        for parts in packed
        if not (tuple(parts[-2:]) in beside if len(parts) > 1 else parts[0] in names)
    ]
    if not missing:
        return None
    if len(missing) == len(packed):
        return still_packed(path)
    return (
        f"{path} is half unpacked: {len(missing):,} of its {len(packed):,} pictures are missing, "
        f"such as {missing[0]}. Unpack all of it, then run `motorpool ingest` again."
    )
