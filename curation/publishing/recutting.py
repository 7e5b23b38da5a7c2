"""Cutting published crops from someone's videos again, by frame and box."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from curation.publishing.publish import clip_of
from curation.scan.reading import Job, read_all
from curation.video import cutting, frames
from curation.video.clips import is_video
from curation.video.pins import Pin
from manifests import digests
from manifests.files import replacing
from manifests.progress import bar

Row = Mapping[str, Any]

_OTHER_DECODER = 6
"""Bits of the perceptual hash by which a crop of the published video may differ."""
_TRIES = 3
"""Crops by which a video is known."""


def crop_file(crops: Path, digest: str) -> Path:
    return crops / f"{digest}.jpg"


def recut(
    rows: list[Row], published: Mapping[str, int], sizes: Mapping[str, int], crops: Path
) -> dict[str, str]:
    """Write what can be found of `rows` to `crops`, and give each one's digest here, by id.

    `published` has the size of each clip's video, and `sizes` that of each file on this machine.
    A video of another size must give the very same bytes. One of the same size may give a crop
    that only looks the same, since decoders round colours differently.
    """
    found, by_clip = {}, defaultdict(list)
    for row in rows:
        file = crop_file(crops, row["digest"])
        if file.is_file() and digests.of_files([file]) == row["digest"]:
            found[row["id"]] = row["digest"]
        else:
            by_clip[clip_of(row["source"], row["path"])].append(row)
    survey, videos = cache(frames.survey), sorted(filter(is_video, sizes))
    with bar("Cutting crops", len(by_clip), "video") as progress:
        for clip, wanted in by_clip.items():
            wanted.sort(key=lambda row: row["frame"])
            same = sorted(path for path, size in sizes.items() if size == published.get(clip))
            for path in dict.fromkeys([*same, *videos]):
                with suppress(frames.BadVideo):
                    video = survey(Path(path))
                    if any(_cut(video, wanted[:_TRIES], crops, path in same)):
                        found.update(_cut(video, wanted, crops, path in same))
                if not (wanted := [row for row in wanted if row["id"] not in found]):
                    break
            progress.update()
    return found


def _cut(
    video: frames.Video, rows: list[Row], crops: Path, lenient: bool
) -> Iterator[tuple[str, str]]:
    due = defaultdict(list)
    for row in rows:
        box = Pin.of(row["frame"], row["frame_box"]).box
        left, top, right, bottom = cutting.window(box, video.size)
        if (right - left, bottom - top) == (row["width"], row["height"]):
            due[row["frame"]].append((row, box, slice(top, bottom), slice(left, right)))
    for index, frame in frames.read(video, due, threads=0):
        for row, box, down, across in due[index]:
            look = cutting.Look(index, box, 1)
            data = cutting.encoded(cutting.Crop(look, 0, frame[down, across].copy()))
            digest = digests.of_bytes(data)
            if digest != row["digest"] and not (lenient and row["phash"]):
                continue
            with replacing(file := crop_file(crops, digest)) as draft:
                draft.write_bytes(data)
            if digest == row["digest"] or _looks_the_same(file, row):
                yield row["id"], digest


def _looks_the_same(file: Path, row: Row) -> bool:
    boxes = (tuple(row["box"]),) if row["box"] else ()
    (reading,) = read_all(file.parent, [Job("", file.name, boxes, False)])
    differing = int(reading.phash or "0", 16) ^ int(row["phash"], 16)
    return differing.bit_count() <= _OTHER_DECODER
