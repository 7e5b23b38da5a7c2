"""A video's frames by index: the n-th frame is the n-th that a player shows, whatever its time.

The packets are listed first, which decodes nothing. Where their timestamps give each frame's
index, frames that nothing wanted depends on are not decoded. Elsewhere frames are counted.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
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
        if stream is None or stream.codec_context is None or not stream.width:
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
            if packet.is_keyframe and number and _is_idr(packet, codec):
                restarts.append(number)
            if number == 0:
                starts_clean = packet.is_keyframe
            stamps.append(np.nan if packet.pts is None else packet.pts)
            shown.append(not packet.is_discard)
        indexed, promised = container.format.name.startswith(_INDEXED), stream.frames
        reorders, rate = codec.has_b_frames, float(stream.average_rate or 25)
    with _opened(path) as (container, stream):
        first = next(_decoded(stream, _packets(container, stream)), None)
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


def _is_idr(packet: Any, codec: Any) -> bool:
    """H.264 also calls a frame key if it opens a group that leans on the one before."""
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
    last, colours = max(wanted), VideoReformatter()
    with _opened(video.path) as (container, stream):
        stream.thread_type, stream.thread_count = "AUTO", threads
        packets = _packets(container, stream)
        if video.times is not None:
            packets = _needed(video, stream.codec_context, packets, wanted)
        for index, frame in _numbered(video, stream, packets):
            if index in wanted:
                pixels = colours.reformat(frame, format="rgb24", threads=1).to_ndarray()
                pixels = np.rot90(pixels, _turns(frame))
                if pixels.shape[1::-1] == video.size:
                    yield index, pixels
            if index >= last:
                return


def _needed(video: Video, codec: Any, packets: Iterator[Any], wanted: set[int]) -> Iterator[Any]:
    """The packets from each restart up to the last wanted one that follows it."""
    places = video.packets[sorted(wanted)]
    needed = np.zeros(places.max() + 1, bool)
    starts = video.restarts[np.searchsorted(video.restarts, places, "right") - 1]
    for start, place in zip(starts.tolist(), places.tolist(), strict=True):
        needed[start : place + 1] = True
    own = set(places.tolist())
    for (place, is_needed), packet in zip(enumerate(needed.tolist()), packets, strict=False):
        if is_needed:
            if codec.name == "h264":
                codec.skip_frame = "DEFAULT" if place in own else "NONREF"
            yield packet


def _decoded(stream: Any, packets: Iterator[Any]) -> Iterator[Any]:
    """The frames, and None wherever a packet could not be decoded."""
    for packet in chain(packets, [None]):
        try:
            yield from stream.codec_context.decode(packet)
        except av.FFmpegError:
            yield None


def _numbered(video: Video, stream: Any, packets: Iterator[Any]) -> Iterator[tuple[int, Any]]:
    """Damage spreads until the next key frame, and puts an end to counting."""
    damaged = False
    for count, frame in enumerate(_decoded(stream, packets)):
        if frame is None and video.times is None:
            return
        damaged = frame is None or frame.is_corrupt or (damaged and not frame.key_frame)
        if not damaged:
            yield count if video.times is None else int(video.times.searchsorted(frame.pts)), frame
