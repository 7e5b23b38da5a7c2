"""What a layout says of a download: its videos, and the files that hold their tracks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from manifests.schema import View

SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".ts", ".mts")


class Sighting(NamedTuple):
    """One line of a file of tracks. Frames count from 0."""

    frame: int
    track: int
    x: float
    y: float
    width: float
    height: float
    category: str | None
    columns: int = 0
    """Where a layout allows lines of several lengths, but a file only one."""


class Misfit(ValueError):
    """A line that does not fit its file's layout. The message is the cause alone."""


class WrongLayout(Misfit):
    """A line which shows that no other line of its file can be trusted either."""


@dataclass(frozen=True)
class TrackFile:
    path: str
    parse: Callable[[str], Sighting | None]
    """Gives None for a line that marks no object."""
    mark: str = ""
    """Goes before its ids, to tell them from those of the clip's other files."""


@dataclass(frozen=True)
class Clip:
    """One camera's video of one drive. Paths are relative to the download."""

    name: str
    """The folder of its crops, which stays the same wherever the download is."""
    video: str
    tracks: tuple[TrackFile, ...]
    drive: str
    camera: str | None
    view: View | None
    sizes: tuple[tuple[int, int], ...] = ()
    """If the download says what size of frame its boxes were drawn on, the video has one."""
    reads: tuple[str, ...] = ()
    """Other files that its rows depend on."""
    length: int | None = None
    """The frames that the camera recorded, if the download says."""

    def crop_path(self, track: str) -> str:
        """The file's name tells it from every other, even when it is copied to a class folder."""
        return f"{self.name}/{self.name.replace('/', '_')[-180:]}_{track}.jpg"

    def track_of(self, crop_path: str) -> str | None:
        """The inverse of `crop_path`, or None for another clip's crop."""
        track = crop_path.removesuffix(".jpg").rpartition("_")[2]
        return track if "/" not in track and self.crop_path(track) == crop_path else None


def is_video(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def whole(word: str, what: str) -> int:
    """An integer, which may be written `12.0` or `1.2e+01`."""
    value = float(word)
    if not (value.is_integer() and abs(value) < 2**31):
        raise Misfit(f"the {what} is {value:g}, where a whole number belongs")
    return int(value)
