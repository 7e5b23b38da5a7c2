"""Anyone's videos, each with a file of tracks in the MOTChallenge format."""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from curation.sources.listing import Folder
from curation.sources.records import Metadata, Note, Record, Reject
from curation.video.clips import Clip, Misfit, Sighting, TrackFile, WrongLayout, is_video, whole
from manifests.documents import read_text
from manifests.headers import Credit
from manifests.schema import View

CREDIT = Credit(title="Your own videos", terms="As their owner allows.")

_VIEWS: dict[str | None, View] = {"front": "rear", "rear": "front"}
_CAMERAS = {"front": "front", "f": "front", "rear": "rear", "r": "rear", "back": "rear"}
_CAMERA = re.compile(r"(?<![a-z])(front|rear|back)(?![a-z])|(?<=[\d_])[fr]$", re.I)
_ROW = re.compile(rb'(^|\r)"?[-\d.e+]+([,; \t"]+[-\d.e+]+){5}', re.M)
_LONGEST = 10_000  # The csv module fails on a longer field than it expects.
_COLUMNS = ("frame", "id|track|object", "left|x", "top|y", "w", "h")
_HEADING = re.compile(",".join(f"[^,]*({names})[^,]*" for names in _COLUMNS))
_CORNERS = re.compile(r"x2|xmax|x_max|right|center|centre|\bcx\b|\bxc\b")


def claim(folder: Folder, known: bool) -> Folder | None:
    """`folder` less the subfolders that hold no video, if it or two of those have tracks."""
    own = {
        name: inner
        for name, inner in folder.folders.items()
        if any(_has_tracks(below) for _, below in inner.walk())
    }
    if known or _has_tracks(folder):
        own |= {name: folder.folders[name] for name in _parts(folder)}
    elif sum(map(_has_tracks, own.values())) < 2 or any(
        inner.picture_count for name, inner in folder.folders.items() if name not in own
    ):
        return None
    return replace(folder, folders=own)


def read(root: Folder) -> Iterator[Clip | Record]:
    unknown = []
    for prefix, folder in root.walk():
        videos: dict[str, str] = {}
        for video in filter(is_video, folder.files):
            stem = video.rpartition(".")[0]
            if videos.setdefault(stem.casefold(), video) != video:
                yield Reject(prefix + video, f"{videos[stem.casefold()]} has the same name")
            elif not (tracks := _tracks(folder, video)):
                yield Reject(prefix + video, f"there is no {stem}.txt with its tracks")
            else:
                yield (clip := _clip(folder, prefix, video, tracks))
                unknown += [] if clip.camera else [clip.video]
        if videos:
            yield from (Metadata(f"{prefix}{part}/") for part in _parts(folder))
    if unknown:
        yield Note(
            f"{len(unknown):,} videos, such as {unknown[0]}, give no view. Put `front` or `rear` "
            "in a video's name, before you label it, to say which way its camera looks."
        )


def _clip(folder: Folder, prefix: str, video: str, tracks: str) -> Clip:
    name = prefix + video.rpartition(".")[0]
    *_, word = None, *_CAMERA.finditer(name)
    camera = _CAMERAS[word[0].lower()] if word else None
    # Both cameras of a car make one drive.
    drive = name[: word.start()].rstrip("_- /") + name[word.end() :] if word else name
    reads, classes, sizes = [], None, []
    if (
        folder.has(labels := str(PurePosixPath(tracks).with_name("labels.txt")))
        and labels != tracks
    ):
        classes = tuple(read_text(folder.path / labels).lower().splitlines())
        reads.append(prefix + labels)
    if folder.has("seqinfo.ini"):
        text = read_text(folder.path / "seqinfo.ini")
        if size := re.search(r"imWidth\s*=\s*(\d+)\s+imHeight\s*=\s*(\d+)", text):
            sizes.append((int(size[1]), int(size[2])))
        reads.append(f"{prefix}seqinfo.ini")
    file = TrackFile(prefix + tracks, partial(parse, classes=classes))
    view, drive = _VIEWS.get(camera), drive.strip("_- /") or folder.name
    return Clip(name, prefix + video, (file,), drive, camera, view, tuple(sizes), tuple(reads))


def _tracks(folder: Folder, video: str) -> str | None:
    stem = video.rpartition(".")[0]
    names = [f"{stem}.txt", f"{stem}.csv", f"{stem}/gt/gt.txt"]
    if sum(map(is_video, folder.files)) == 1:
        names += ["gt/gt.txt", "gt.txt", "tracks.txt"]
    return next(filter(folder.has, names), None)


def _parts(folder: Folder) -> list[str]:
    """The subfolders that belong to a sequence, or to an export of one."""
    stems = [video.rpartition(".")[0] for video in folder.files if is_video(video)]
    exports = [stem for stem in stems if folder.has(f"{stem}/gt/gt.txt")]
    return [name for name in ("gt", "det", "img1", *exports) if name in folder.folders]


def _has_tracks(folder: Folder) -> bool:
    """A video's namesake may as well be its subtitles or a GPS log, so look into it."""
    for video in filter(is_video, folder.files):
        if (tracks := _tracks(folder, video)) and (folder.path / tracks).is_file():
            with (folder.path / tracks).open("rb") as file:
                if _ROW.search(file.read(4096).removeprefix(BOM_UTF8).lstrip()):
                    return True
    return False


def parse(line: str, classes: tuple[str, ...] | None = None) -> Sighting | None:
    """`frame,id,left,top,width,height`, and up to four more columns. Frames count from 1."""
    separator = ";" if ";" in line else "," if "," in line else None
    line = line.strip().rstrip(",;")
    if separator and '"' in line:
        words = next(csv.reader([line[:_LONGEST]], delimiter=separator, skipinitialspace=True))
    else:
        words = line.replace('"', "").split(separator)
    if separator == ";":
        words = [word.replace(",", ".") for word in words]
    if "frame" in line.lower():
        heading = ",".join(word[:40] for word in words[:6]).lower()
        if not _HEADING.fullmatch(heading) or _CORNERS.search(heading):
            raise WrongLayout("its columns are not `frame,id,left,top,width,height`")
        return None
    if not words or words == [""]:
        return None
    if not 6 <= len(words) <= 10:
        raise Misfit(f"it has {len(words)} columns, and a MOT line has 6 to 10")
    frame = whole(words[0], "frame")
    if frame == 0:
        raise WrongLayout("it names frame 0, and MOT counts frames from 1. Add 1 to every frame")
    x, y, width, height = map(float, words[2:6])
    category = None
    if len(words) == 9:  # Ground truth: whether to consider the box, its class and visibility.
        if float(words[6]) == 0:
            return None
        if classes:
            if (number := whole(words[7], "class")) not in range(1, len(classes) + 1):
                raise Misfit(f"labels.txt has no class {number}")
            category = classes[number - 1].strip()
    return Sighting(frame - 1, whole(words[1], "id"), x, y, width, height, category, len(words))
