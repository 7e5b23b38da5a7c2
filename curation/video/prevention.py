"""PREVENTION: `RECORDn/DRIVEn/` folders, each with two cameras' videos and their boxes."""

import re
from collections.abc import Iterator
from dataclasses import replace

from curation.sources.listing import Folder
from curation.sources.records import Metadata, Note, Record, Reject
from curation.video.clips import Clip, Misfit, Sighting, TrackFile, is_video, whole
from manifests.headers import Credit
from manifests.schema import View

CREDIT = Credit(
    title="PREVENTION",
    terms="CC BY-NC-SA 3.0. Makes and models are not the dataset's, but its user's own.",
    citation="Izquierdo et al. The PREVENTION dataset. ITSC, 2019.",
)

SIZE = (1920, 600)
VIEWS: dict[str, View] = {"camera1": "rear", "camera2": "front"}
"""Camera 1 looks ahead, so it sees the traffic from behind."""
_COCO = {1: "person", 2: "bicycle", 3: "car", 4: "motorcycle", 6: "bus", 8: "truck"}
_RECORD, _DRIVE = re.compile(r"RECORD\d+", re.I), re.compile(r"DRIVE\d+", re.I)
_OTHER_SENSORS = re.compile(
    r"(.*/)?(\w+_calibration\.dat|(video_velodyne|processed_data)\.\w+"
    r"|(logs|detection_\w+)/[^/]+\.txt)"
)


def claim(folder: Folder, known: bool) -> Folder | None:
    """`folder` less the subfolders that hold no drive, or None if it has no drive."""
    if _is_drive(folder):
        return folder
    own = {
        name: inner
        for name, inner in folder.folders.items()
        if _DRIVE.fullmatch(name) or _RECORD.fullmatch(name)
    }
    pruned = replace(folder, folders=own)
    return pruned if known or any(_is_drive(inner) for _, inner in pruned.walk()) else None


def read(root: Folder) -> Iterator[Clip | Record]:
    seen: dict[str, str] = {}
    for prefix, folder in root.walk():
        yield from (Metadata(prefix + n) for n in folder.files if _is_other(folder, n))
        if not _is_drive(folder):
            continue
        # Named by its own folders, so that ids do not depend on which folder was ingested.
        records = [part for part in folder.path.parent.parts if _RECORD.fullmatch(part)]
        drive = "/".join([*records[-1:], folder.name])
        if seen.setdefault(drive, prefix) != prefix:
            yield Reject(prefix, f"a second copy of {drive}, which was read from {seen[drive]}")
            continue
        for camera in VIEWS:
            yield from _camera(root, prefix, folder, drive, camera)


def _camera(
    root: Folder, prefix: str, folder: Folder, drive: str, camera: str
) -> Iterator[Clip | Record]:
    videos, tracks = _videos(folder, camera), _tracks(folder, camera, prefix)
    raw = f"video_{camera}.raw"
    if folder.has(raw):
        yield Metadata(prefix + raw) if videos else Reject(prefix + raw, "only the mp4 is read")
    if videos and tracks:
        video, sizes = prefix + videos[0], _sizes(root, prefix, camera)
        name, view, length = f"{drive}/{camera}", VIEWS[camera], _logged(folder, camera)
        yield Clip(name, video, tracks, drive, camera, view, sizes, length=length)
        yield from (Reject(prefix + name, f"{videos[0]} was read") for name in videos[1:])
    elif videos:
        lack = f"no detection_{camera}/detections_tracked.txt or labels.txt"
        yield Note(f"{drive} has {lack}. Unpack processed_data.zip in the drive's folder.")
        yield from (Reject(prefix + name, f"its drive has {lack}") for name in videos)
    else:
        yield Note(f"{drive} has no video_{camera}.mp4, so that camera was not read.")
        yield from (Reject(file.path, f"video_{camera}.mp4 is missing") for file in tracks)


def _is_drive(folder: Folder) -> bool:
    if folder.name == "processed_data":
        return False
    return any(
        _videos(folder, camera) or (_DRIVE.fullmatch(folder.name) and _tracks(folder, camera))
        for camera in VIEWS
    )


def _is_other(folder: Folder, name: str) -> bool:
    return _OTHER_SENSORS.fullmatch(f"{folder.name}/{name}") is not None


def _videos(folder: Folder, camera: str) -> list[str]:
    names = [n for n in folder.files if n.lower().startswith(f"video_{camera}.") and is_video(n)]
    return sorted(names, key=lambda name: not name.lower().endswith(".mp4"))


def _tracks(folder: Folder, camera: str, prefix: str = "") -> tuple[TrackFile, ...]:
    found = []
    for name, parse, mark in (("detections_tracked.txt", tracked, ""), ("labels.txt", manual, "m")):
        if path := _unpacked(folder, f"detection_{camera}/{name}"):
            found.append(TrackFile(prefix + path, parse, mark))
    return tuple(found)


def _unpacked(folder: Folder, path: str) -> str | None:
    """It is in `processed_data/`, doubled by some unpackers, or in the drive's own folder."""
    return next(filter(folder.has, ("processed_data/" * depth + path for depth in (1, 2, 0))), None)


def _logged(folder: Folder, camera: str) -> int | None:
    """The frames in the camera's log, whose lines are `cloud frame t0 t1`."""
    path = _unpacked(folder, f"logs/log_{camera}.txt")
    if path is None or not (folder.path / path).is_file():
        return None
    frames = re.findall(rb"(?m)^\s*\S+[ \t]+(\d{1,9})[ \t]", (folder.path / path).read_bytes())
    return max(map(int, frames)) + 1 if frames else None


def _sizes(root: Folder, prefix: str, camera: str) -> tuple[tuple[int, int], ...]:
    """The published size, and the one that the drive's or its record's calibration gives."""
    drive = root.path / prefix
    for folder in (drive, drive.parent):
        file = folder / f"{camera}_intrinsic_calibration.dat"
        if file.is_file() and (size := re.search(rb"ImageSize\s+(\d+)\s+(\d+)", file.read_bytes())):
            return (int(size[1]), int(size[2])), SIZE
    return ()


def tracked(line: str) -> Sighting:
    """`frame id class x0 y0 x1 y1 confidence n`, then the n points of an outline."""
    words = line.split()
    if len(words) < 9:
        raise Misfit(f"it has {len(words)} numbers, not `frame id class x0 y0 x1 y1 conf n`")
    points = whole(words[8], "number of outline points")
    if len(words) != 9 + 2 * points:
        raise Misfit(f"it announces {points} outline points, but {len(words) - 9} numbers follow")
    left, top, right, bottom = map(float, words[3:7])
    number = whole(words[2], "class")
    frame, track = whole(words[0], "frame"), whole(words[1], "id")
    category = _COCO.get(number) or f"class {number}"
    return Sighting(frame, track, left, top, right - left, bottom - top, category)


def manual(line: str) -> Sighting:
    """`frame id x y w h xc yc`."""
    words = line.split()
    if len(words) != 8:
        raise Misfit(f"it has {len(words)} numbers, not the 8 of `frame id x y w h xc yc`")
    x, y, width, height = map(float, words[2:6])
    return Sighting(whole(words[0], "frame"), whole(words[1], "id"), x, y, width, height, None)
