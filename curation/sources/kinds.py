"""The table of datasets that have a reader of their own."""

from collections.abc import Iterator
from typing import Protocol

from curation.keypoints import readers
from curation.sources import boxcars116k, compcars, compcars_sv, frontal103, stanford_cars, vmmrdb
from curation.sources.listing import Folder
from curation.sources.records import Record
from curation.video import mot, prevention
from curation.video.clips import Clip
from manifests.headers import Credit


class Reader(Protocol):
    CREDIT: Credit
    STORED_BOXES: bool
    """Whether its boxes ignore EXIF orientation, as MATLAB does."""

    def recognises(self, root: Folder) -> bool:
        """True also of a half-unpacked copy, so that `read` can say what is missing."""

    def read(self, root: Folder) -> Iterator[Record]: ...


class Videos(Protocol):
    CREDIT: Credit

    def claim(self, folder: Folder, known: bool) -> Folder | None:
        """The part of `folder` that is such a download. The rest may hold others.

        None if there is no such part, unless the folder is `known` to be a source of this kind.
        """

    def read(self, root: Folder) -> Iterator[Clip | Record]: ...


VIDEOS: dict[str, Videos] = {"prevention": prevention, "mot": mot}

DATASETS: dict[str, Reader] = {
    **readers.KINDS,
    "boxcars116k": boxcars116k,
    "compcars": compcars,
    "compcars_sv": compcars_sv,
    "frontal103": frontal103,
    "stanford_cars": stanford_cars,
    "vmmrdb": vmmrdb,
}

# Anyone's own data, which is named after its folder or file.
FOLDERS = "folders"
TABLE = "table"

KINDS = (*DATASETS, *VIDEOS, FOLDERS, TABLE)
PUBLISHED = {*DATASETS, "prevention"} - set(readers.FORMATS)
"""The kinds that are one dataset, and give a source its name."""
