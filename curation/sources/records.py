"""What a reader yields. Checking pictures, rejecting the rest and writing happen in `ingest`."""

from dataclasses import dataclass

from manifests.keypoints import KeypointSchema, Point
from manifests.schema import Box, Split, View


@dataclass(frozen=True, slots=True)
class Official:
    """A vehicle's place in one of its source's published splits."""

    name: str
    """Ends the manifest's name: "official" gives `SOURCE-official`."""
    split: Split
    label: str


@dataclass(frozen=True, slots=True)
class Vehicle:
    path: str
    """Relative to the source's root, with "/"."""
    raw_label: str | None
    """The source's own words. Where it gives make and model apart, they are joined by "/"."""
    source_class: str | None = None
    """The source's finest class, where that is not `raw_label`."""
    box: Box | None = None
    box3d: tuple[float, ...] | None = None
    """x and y of eight corners, in the picture's pixels."""
    year: int | None = None
    """Where the source gives it outside `raw_label`."""
    view: View | None = None
    body: str | None = None
    track: str | None = None
    """Shared by the rows that the source says are one vehicle."""
    drive: str | None = None
    camera: str | None = None
    frame: int | None = None
    frame_box: Box | None = None
    """For a crop from a video, the vehicle's box in that `frame`."""
    keypoints: tuple[Point, ...] | None = None
    """In the picture as displayed, and in the order of the schema that its reader yields."""
    occluded: bool | None = None
    truncated: bool | None = None
    difficult: bool | None = None
    viewpoint: tuple[float, float, float] | None = None
    """Azimuth, elevation and in-plane angle, in degrees."""
    official: tuple[Official, ...] = ()


@dataclass(frozen=True, slots=True)
class Reject:
    """A file or record that is left out."""

    path: str
    reason: str


@dataclass(frozen=True, slots=True)
class Metadata:
    """A file that belongs to the dataset but is not a vehicle; a folder, if it ends in "/"."""

    path: str


@dataclass(frozen=True, slots=True)
class Note:
    """Something that the user should know about the whole download."""

    text: str


Record = Vehicle | Reject | Metadata | Note | KeypointSchema
