"""A video's frames by index: the n-th frame is the n-th that a player shows, whatever its time.

The packets are listed first, which decodes nothing. Where their timestamps give each frame's
index, frames that nothing wanted depends on are not decoded. Elsewhere frames are counted.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.frame import PictureType
from av.video.reformatter import VideoReformatter

_CONTAINERS = "mov,matroska,avi,mpegts"
"""A file is opened as one of these only, so a playlist cannot send FFmpeg to other files."""
_INDEXED = ("mov", "matroska")
_REORDER = 16
"""A frame is stored at most this far from where it is shown."""
_IDR = 5


class BadVideo(Exception):
    """The message is the cause alone."""


@dataclass(frozen=True)
class Video:
    path: Path
    size: tuple[int, int]
    """As shown, after any rotation."""
    length: int
    """The frames whose index is certain. The last few of a video cut short are not."""
    rate: float
    times: np.ndarray | None
    """By index, each frame's timestamp; None if frames must be counted."""
    packets: np.ndarray
    """By index, each frame's place in the file."""
    restarts: np.ndarray
    """The packets that depend on none before them, as do none after."""

    @property
    def anchors(self) -> np.ndarray:
        """By index, whether a frame is stored before all later ones, as I- and P-frames are.

        Encoders spend most bits on those, and they are decoded whichever frames are wanted.
        """
        return self.packets <= np.minimum.accumulate(self.packets[::-1])[::-1]

    def needed(self, wanted: Collection[int]) -> np.ndarray:
        """By place in the file: each restart, if a wanted frame follows it, and all up to that."""
        places = self.packets[list(wanted)]
        starts = self.restarts[np.searchsorted(self.restarts, places, "right") - 1]
        needed = np.zeros(self.packets.max(initial=0) + 1, bool)
        for start, place in zip(starts.tolist(), places.tolist(), strict=True):
            needed[start : place + 1] = True
        return needed

    def on_the_way(self, wanted: Collection[int]) -> np.ndarray:
        """By index, the frames that cost little more once `wanted` are decoded."""
        passed = self.needed(wanted)[self.packets] & self.anchors
        return passed | np.isin(self.packets, self.restarts)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    if not path.is_file():
        raise BadVideo("not a file")
    try:
        container = av.open(f"file:{path}", options={"format_whitelist": _CONTAINERS})
    except (av.FFmpegError, OSError) as error:
        raise BadVideo(f"not a video, or cut short before its index ({error.strerror})") from error
    with container:
        stream: Any = container.streams.best("video")
        if stream is None or stream.codec_context is None or not stream.codec_context.width:
            raise BadVideo("it has no pictures that FFmpeg can decode")
        yield container, stream


def _packets(container: Any, stream: Any) -> Iterator[Any]:
    try:
        yield from (packet for packet in container.demux(stream) if packet.size)
    except av.FFmpegError:  # What came before the damage still holds.
        return


def survey(path: Path) -> Video:
    with _opened(path) as (container, stream):
        codec = stream.codec_context
        stamps, shown, restarts, starts_clean = [], [], [0], False
        for number, packet in enumerate(_packets(container, stream)):
            if packet.is_corrupt:
                break
            if packet.is_keyframe and number and _is_restart(packet, codec):
                restarts.append(number)
            if number == 0:
                starts_clean = packet.is_keyframe
            stamps.append(np.nan if packet.pts is None else packet.pts)
            shown.append(not packet.is_discard)
        indexed, promised = container.format.name.startswith(_INDEXED), stream.frames
        reorders, rate = codec.has_b_frames, float(stream.average_rate or 25)
    with _opened(path) as (container, stream):
        numbered = enumerate(_packets(container, stream))
        _, first = next(_decoded(stream.codec_context, numbered), (0, None))
    if first is None or not stamps:
        raise BadVideo("no frame of it can be decoded")
    turn = _turns(first)

    times, packets = np.array(stamps)[shown], np.flatnonzero(shown)
    order = np.argsort(times, kind="stable")
    steps = np.diff(times[order])
    # Some files give B-frames the times at which they are stored.
    timed = bool((steps > 0).all() and (not reorders or (np.diff(stamps) < 0).any()))
    length = len(times) - (0 if promised == len(stamps) else _unsure(steps, timed, reorders))
    length = max(length, 0)
    size = (first.height, first.width) if turn % 2 else (first.width, first.height)
    if not (timed and indexed and starts_clean and first.pts == times.min()):
        return Video(path, size, length, rate, None, np.arange(length), np.zeros(1, int))
    order = order[:length]
    return Video(path, size, length, rate, times[order], packets[order], np.array(restarts))


def _unsure(steps: np.ndarray, timed: bool, reorders: bool) -> int:
    """How many of the last frames may come after B-frames that were cut off."""
    if not reorders or not len(steps):
        return 0
    if not timed:
        return _REORDER
    gaps = np.flatnonzero(steps[-_REORDER:] > 1.5 * np.median(steps))
    return len(steps[-_REORDER:]) - int(gaps[0]) if len(gaps) else 0


def _is_restart(packet: Any, codec: Any) -> bool:
    """A frame is also called key if it opens a group that leans on the one before."""
    if codec.name in ("mpeg4", "mjpeg", "vp8", "vp9"):
        return not codec.has_b_frames
    if codec.name != "h264" or not (codec.extradata or b"").startswith(b"\1"):
        return False
    data, at, width = memoryview(packet), 0, (codec.extradata[4] & 3) + 1
    while at + width < len(data):
        if data[at + width] & 31 == _IDR:
            return True
        at += width + int.from_bytes(data[at : at + width])
    return False


def _turns(frame: Any) -> int:
    return round(frame.rotation / 90) % 4


def read(video: Video, wanted: Collection[int], threads: int) -> Iterator[tuple[int, np.ndarray]]:
    """The `wanted` frames in order, upright and in RGB, but for any that are damaged."""
    wanted = {index for index in wanted if index < video.length}
    if not wanted:
        return
    colours = VideoReformatter()
    with _opened(video.path) as (container, stream):
        codec = stream.codec_context
        codec.thread_type, codec.thread_count = "AUTO", threads
        packets: Iterable[tuple[int, Any]] = enumerate(_packets(container, stream))
        if video.times is not None:
            packets = _needed(video, codec, packets, wanted)
        for index, frame in _sound(video, _decoded(codec, packets), wanted):
            pixels = colours.reformat(frame, format="rgb24", threads=1).to_ndarray()
            pixels = np.rot90(pixels, _turns(frame))
            if pixels.shape[1::-1] == video.size:
                yield index, pixels


def _needed(
    video: Video, codec: Any, packets: Iterable[tuple[int, Any]], wanted: set[int]
) -> Iterator[tuple[int, Any]]:
    """The packets that `wanted` depend on. Of those, H.264 skips the ones that none refers to."""
    own, needed = set(video.packets[list(wanted)].tolist()), video.needed(wanted)
    for is_needed, (place, packet) in zip(needed[: max(own) + 1].tolist(), packets, strict=False):
        if is_needed:
            if codec.name == "h264":
                codec.skip_frame = "DEFAULT" if place in own else "NONREF"
            yield place, packet


def _decoded(codec: Any, packets: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """The frames, and None for each failure, with the place of the last packet sent by then."""
    place = 0
    for place, packet in packets:
        yield from ((place, frame) for frame in _frames_of(codec, packet))
    yield from ((place, frame) for frame in _frames_of(codec, None))


def _frames_of(codec: Any, packet: Any) -> list[Any]:
    try:
        return codec.decode(packet)
    except av.FFmpegError:
        return [None]


def _sound(
    video: Video, decoded: Iterator[tuple[int, Any]], wanted: set[int]
) -> Iterator[tuple[int, Any]]:
    """The wanted frames that no damage reaches. It spreads until the next key frame.

    A B-frame leans on one that is shown after it, and so is held until that has come out whole.
    """
    held: list[tuple[int, Any]] = []
    damaged, failed_at, last = False, -1, max(wanted)
    for count, (place, frame) in enumerate(decoded):
        if frame is None:
            if video.times is None:  # Counting cannot go on.
                return
            held, damaged, failed_at = [], True, place
            continue
        index = count if video.times is None else int(video.times.searchsorted(frame.pts))
        if frame.is_corrupt:
            held, damaged = [], True
        elif frame.key_frame and index < video.length and video.packets[index] > failed_at:
            damaged = False
        if index in wanted and not damaged:
            held.append((index, frame))
        while held and (frame.pict_type != PictureType.B or held[0][0] + _REORDER < index):
            yield held.pop(0)
        if index >= last and not held:
            return
    yield from held
