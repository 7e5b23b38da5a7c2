"""What the readers share: finding an annotation's picture, and putting its points on it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from curation.sources.folders import SPLITS
from curation.sources.layouts import altered
from curation.sources.listing import Folder
from curation.sources.records import Official, Reject, Vehicle
from manifests import pictures
from manifests.documents import read_text
from manifests.keypoint_geometry import upright_points
from manifests.keypoints import Origin, Point, State
from manifests.schema import VEHICLE, Box, Split

UNSEEN = Point(None, None, "hidden", "source")
UNANNOTATED = Point(None, None, "unannotated", None)
MAX_FILE_BYTES = 2_000_000_000

_SPLIT_WORD = re.compile(rf"(?<![a-z])({'|'.join(SPLITS)})(?:val)?(?![a-z])")
_OVERHANG = 1.0  # Pixels. A point this far past the edge was clicked on it.


@dataclass(frozen=True)
class Shape:
    stored: tuple[int, int]
    turn: int

    @property
    def size(self) -> tuple[int, int]:
        return pictures.upright_size(self.stored, self.turn)


class Finder:
    """Finds pictures by the names that annotation files give them. It never leaves the download."""

    def __init__(self, root: Folder) -> None:
        self.paths: dict[str, list[str]] = defaultdict(list)
        self.splits: set[Split | None] = set()
        for prefix, folder in root.walk():
            for name in folder.pictures:
                self.paths[name].append(prefix + name)
            if folder.pictures:
                self.splits.add(split_in(prefix))

    def find(self, name: str, split: Split | None = None, beside: str = "") -> str | Reject:
        """A name may lack leading folders, or have more. One that is not there stays as it is."""
        name = name.replace("\\", "/").removeprefix("./")
        found = self.paths.get(name.rpartition("/")[2], [])
        if beside + name in found:
            return beside + name
        found = [p for p in found if f"/{p}".endswith(f"/{name}") or name.endswith(f"/{p}")]
        if split and split in self.splits and not split_in(name.rpartition("/")[0]):
            found = [p for p in found if split_in(p.rpartition("/")[0]) == split] or [
                p for p in found if not split_in(p.rpartition("/")[0])
            ]
        if len(found) > 1:
            return Reject(name, f"could be {found[0]} or {found[1]}; give its whole path")
        return found[0] if found else Reject(name, "listed, but the file is missing")


def split_in(path: str) -> Split | None:
    """The split that the last telling word of a path gives."""
    words = _SPLIT_WORD.findall(path.lower())
    return SPLITS[words[-1]] if words else None


def official(split: Split | None, *subsets: str) -> tuple[Official, ...]:
    names = ("official", *(f"official-{subset}" for subset in subsets))
    return tuple(Official(name, split, VEHICLE) for name in names) if split else ()


def shape_of(root: Folder, path: str) -> Shape | None:
    """None for a picture that cannot be read, which `ingest` goes on to reject with its reason."""
    file = root.path / path
    if not file.is_file():
        return None
    try:
        with Image.open(file, formats=pictures.FORMATS) as picture:
            return Shape(picture.size, pictures.orientation(picture))
    except Exception:  # Pillow's plugins raise many kinds on damaged headers.
        return None


def point(x: float, y: float, state: State = "visible", origin: Origin | None = "source") -> Point:
    return Point(x, y, state, origin) if math.isfinite(x + y) else UNANNOTATED


def placed(vehicle: Vehicle, shape: Shape | None, stored: bool = False) -> Vehicle:
    """The vehicle upright, if it was marked on `stored` pixels, with no point off its picture."""
    if shape is None or vehicle.keypoints is None:
        return vehicle
    points, box = vehicle.keypoints, vehicle.box
    if stored and shape.turn != 1:
        box = box and pictures.upright_box(box, shape.stored, shape.turn)
        xy = np.array([p[:2] for p in points], float)
        turned = upright_points(xy, shape.stored, shape.turn).tolist()
        points = tuple(
            p if p.x is None else p._replace(x=x, y=y)
            for p, (x, y) in zip(points, turned, strict=True)
        )
    width, height = shape.size
    return replace(vehicle, box=box, keypoints=tuple(inside(p, width, height) for p in points))


def hull(points: Iterable[Point]) -> Box | None:
    """A box for a source that gives none: round the points, with a margin of 5%."""
    xy = np.array([p[:2] for p in points if p.x is not None], float)
    if not len(xy):
        return None
    margin = max(0.05 * np.ptp(xy, axis=0).max(), 4)
    (x, y), (width, height) = xy.min(axis=0) - margin, np.ptp(xy, axis=0) + 2 * margin
    return (float(x), float(y), float(width), float(height))


def lines(file: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    for number, line in enumerate(read_text(within_limit(file)).splitlines(), 1):
        if line.strip():
            yield number, line.strip()


def numbers(words: Sequence[str], count: int, file: Path, line: int) -> list[float]:
    try:
        values = [float(word) for word in words]
    except ValueError:
        values = []
    if len(values) != count or not all(map(math.isfinite, values)):
        raise altered(file, f"should have {count} numbers on line {line}")
    return values


def within_limit(file: Path) -> Path:
    if not file.is_file():
        raise altered(file, "is not a file that can be read")
    if file.stat().st_size > MAX_FILE_BYTES:
        raise altered(file, f"is over the limit of {MAX_FILE_BYTES // 10**9} GB")
    return file


def inside(p: Point, width: int, height: int) -> Point:
    if p.x is None or p.y is None or (0 <= p.x <= width and 0 <= p.y <= height):
        return p
    x, y = min(max(p.x, 0), width), min(max(p.y, 0), height)
    near = max(abs(x - p.x), abs(y - p.y)) <= _OVERHANG
    return p._replace(x=x, y=y) if near else Point(None, None, "absent", p.origin)
