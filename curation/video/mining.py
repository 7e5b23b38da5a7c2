"""One clip, from its boxes to its crops, in a single pass over its video."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from curation.sources.records import Note, Reject, Vehicle
from curation.video import choosing, cutting, frames, joining, pins, tracks
from curation.video.clips import Clip
from curation.video.cutting import Gathering, Look
from curation.video.frames import BadVideo, Video
from curation.video.pins import Pin
from curation.video.tracks import Boxes
from manifests.files import replacing
from manifests.workspace import sheet_of

_NO_VEHICLE = re.compile(
    r"person|people|pedestrian|rider|cyclist|bicycle|animal|(sign|light|plate)s?$|^class \d"
)
_SPARE = 1.01


def surveyed(root: Path, clip: Clip) -> Video:
    video = frames.survey(root / clip.video)
    if clip.sizes and video.size not in clip.sizes:
        sizes = (*video.size, *clip.sizes[0])
        raise BadVideo("it is {}x{}, but its boxes are for frames of {}x{}".format(*sizes))
    if clip.length and video.length > clip.length * _SPARE + 2:
        raise BadVideo(
            f"it has {video.length:,} frames, but its camera's log has {clip.length:,}. It may "
            "have been converted to another frame rate, which puts boxes on the wrong frames. If "
            "it is the log that is incomplete, delete the log"
        )
    return video


def mine(
    root: Path, clip: Clip, video: Video, crops: Path, pinned: Mapping[str, Pin], threads: int
) -> Iterator[Vehicle | Reject | Note]:
    """Write the crop and the sheet of each vehicle track. `pinned` is by the track's name."""
    boxes, reasons = tracks.read(root, clip.tracks, video.size)
    for path, causes in reasons.items():
        yield from (Reject(path, cause) for cause in causes)
        if causes:
            more = " The rest are among the rejects." if len(causes) > 1 else ""
            yield Note(f"{path}, {causes[0]}.{more}")
    if not len(boxes.frame) and not any(reasons.values()):
        yield Note(f"{clip.video} has no boxes: {' and '.join(reasons)} list none.")
    if (last := int(boxes.frame.max(initial=-1))) >= video.length:
        yield Note(
            f"{clip.video} has {video.length:,} frames, but its boxes need {last + 1:,}. If it was "
            "cut short, fetch it again. If they are another video's, its crops are wrong."
        )
    elif clip.length and clip.length != video.length:
        yield Note(
            f"{clip.video} has {video.length:,} frames, and its camera's log {clip.length:,}. "
            "Check that the vehicles are centred in its crops."
        )

    boxes = pins.claimed(boxes, pinned)
    rows, others = _vehicle_tracks(boxes, pinned)
    if others:
        counts = ", ".join(f"{count:,} {category}" for category, count in others.most_common())
        yield Note(f"{clip.video} has tracks that are not vehicles: {counts}.")
    chosen, colours = {}, {}
    for track, gathered in _gathered(video, _looks(boxes, rows, video, pinned), threads):
        if gathered.best:
            chosen[track], colours[track] = gathered.best.look, gathered.best.colour()
            file = crops / clip.crop_path(boxes.names[track])
            _save(file, cutting.encoded(gathered.best))
            _save(sheet_of(file), gathered.sheet())
    earliest = joining.vehicles(boxes, {t: rows[t] for t in chosen}, colours, video.rate)
    for track, look in chosen.items():
        left, top, _, _ = cutting.window(look.box, video.size)
        yield Vehicle(
            clip.crop_path(boxes.names[track]),
            raw_label=None,
            box=(round(look.box[0] - left, 2), round(look.box[1] - top, 2), *look.box[2:]),
            view=clip.view,
            body=boxes.categories[track],
            track=f"{clip.name}/{boxes.names[earliest[track]]}",
            drive=clip.drive,
            camera=clip.camera,
            frame=look.frame,
            frame_box=look.box,
        )
    missing = set(rows) - set(chosen)
    for track in sorted(missing):
        name = boxes.names[track]
        lost = f"frame {pinned[name].frame}, which was labelled, is" if name in pinned else None
        yield Reject(clip.video, f"track {name}: {lost or 'its frames are'} damaged or cut off")
    if missing:
        yield Note(f"{len(missing):,} tracks are in frames of {clip.video} that cannot be read.")


def _vehicle_tracks(
    boxes: Boxes, pinned: Mapping[str, Pin]
) -> tuple[dict[int, np.ndarray], Counter[str]]:
    """Each vehicle track's rows in order of frame, and how many tracks are of each other kind."""
    order = np.lexsort((boxes.frame, boxes.track))
    ends = np.cumsum(np.bincount(boxes.track))
    rows, others = {}, Counter[str]()
    for track, its_rows in enumerate(np.split(order, ends)[:-1]):
        category = boxes.categories[track]
        if category and _NO_VEHICLE.search(category) and boxes.names[track] not in pinned:
            others[category] += 1
        else:
            rows[track] = its_rows
    return rows, others


def _looks(
    boxes: Boxes, rows: dict[int, np.ndarray], video: Video, pinned: Mapping[str, Pin]
) -> dict[int, list[Look]]:
    """For each track, the boxes to look at, in order."""
    promises, anchors = choosing.promise(boxes, video.size), video.anchors
    rows = {track: own[boxes.frame[own] < video.length] for track, own in rows.items()}
    found: dict[int, dict[int, Look]] = defaultdict(dict)

    def add(track: int, row: int, promise: float) -> None:
        left, top, right, bottom = boxes.corners[row].tolist()
        box = (left, top, round(right - left, 2), round(bottom - top, 2))
        found[track].setdefault(frame := int(boxes.frame[row]), Look(frame, box, promise))

    for track, own in rows.items():
        if pin := pinned.get(boxes.names[track]):
            if pin.frame < video.length and _fits(pin, video.size):
                found[track][pin.frame] = Look(pin.frame, pin.box, 1)
        elif len(own):
            at = boxes.frame[own]
            for row in own[choosing.contenders(at, promises[own], anchors[at])].tolist():
                add(track, row, float(promises[row]))
    cheap = video.on_the_way({frame for looks in found.values() for frame in looks})
    for track in found:
        if len(own := rows[track]):
            at = boxes.frame[own]
            for row in own[choosing.spread(promises[own], cheap[at], anchors[at])].tolist():
                add(track, row, 0)
    return {track: sorted(looks.values()) for track, looks in found.items()}


def _fits(pin: Pin, size: tuple[int, int]) -> bool:
    x, y, width, height = pin.box
    inside = x + width < size[0] + 1 and y + height < size[1] + 1
    return inside and min(x, y) >= 0 and min(width, height) > 1


def _gathered(
    video: Video, looks: dict[int, list[Look]], threads: int
) -> Iterator[tuple[int, Gathering]]:
    """Each track as soon as its last frame has passed, so that only those in view take memory."""
    due = defaultdict(list)
    for track, its_looks in looks.items():
        for look in its_looks:
            due[look.frame].append((track, look))
    in_view: dict[int, Gathering] = defaultdict(Gathering)
    for index, pixels in frames.read(video, due, threads):
        for track, look in due[index]:
            in_view[track].add(look, pixels)
        for track in [track for track in in_view if looks[track][-1].frame <= index]:
            yield track, in_view.pop(track)
    yield from in_view.items()


def _save(path: Path, data: bytes) -> None:
    """A file that is already right keeps its time, and so its place in the scan's cache."""
    is_new = not path.is_file()  # No ledger lists it yet, so it needs no wait for the disk.
    if is_new or path.read_bytes() != data:
        with replacing(path, durable=not is_new) as draft:
            draft.write_bytes(data)
