"""VeRi-776's vehicle crops, with the 20 points and orientations of Wang et al. (2017)."""

import re
from collections import defaultdict
from collections.abc import Iterator

from curation.keypoints.readers import placing
from curation.sources.layouts import altered, incomplete
from curation.sources.listing import Folder
from curation.sources.records import Metadata, Record, Reject, Vehicle
from manifests.headers import Credit
from manifests.keypoints import SCHEMAS, Point
from manifests.schema import Split, View

CREDIT = Credit(
    title="VeRi-776, with keypoints",
    terms="The points are MIT-licensed. The pictures are for non-commercial use, on request.",
    citation="Wang et al. Orientation Invariant Feature Embedding and Spatial Temporal "
    "Regularization for Vehicle Re-identification. ICCV, 2017.",
)
STORED_BOXES = False

_FILES: dict[str, Split] = {"keypoint_train.txt": "train", "keypoint_test.txt": "test"}
_FLANK: tuple[View, ...] = ("side", "front-side", "rear-side")
_VIEWS: tuple[View, ...] = ("front", "rear", *_FLANK, *_FLANK)
_NAME = re.compile(r"(\d+)_(c\d+)_")


def recognises(root: Folder) -> bool:
    return bool(root.picture_count) and any(map(root.has, _FILES))


def read(root: Folder) -> Iterator[Record]:
    if not any(map(root.has, _FILES)):
        raise incomplete(root, " or ".join(_FILES), "Put them beside image_test/")
    finder = placing.Finder(root)
    for name, lines in _listed(root).items():
        path = finder.find(name.removeprefix("VeRi/"))
        if isinstance(path, Reject):
            yield path
        elif len(lines) > 1:
            yield Reject(path, "is listed twice, with different points or splits")
        else:
            ((split, *xy, orientation),) = lines
            named = _NAME.match(path.rpartition("/")[2])
            vehicle = Vehicle(
                path,
                None,
                keypoints=points(xy),
                view=_VIEWS[int(orientation)],
                track=named[1] if named else None,
                camera=named[2] if named else None,
                official=placing.official(split),
            )
            yield placing.placed(vehicle, placing.shape_of(root, path))
    yield SCHEMAS["veri-20"]
    for prefix, folder in root.walk():
        yield from (Metadata(prefix + n) for n in folder.files if n.endswith((".txt", ".xml")))


def _listed(root: Folder) -> dict[str, set[tuple]]:
    """By picture, its split and numbers. The published test list has 500 of its lines twice."""
    listed: dict[str, set[tuple]] = defaultdict(set)
    for file in filter(root.has, _FILES):
        for number, line in placing.lines(root.path / file):
            name, *words = line.split()
            values = placing.numbers(words, 41, root.path / file, number)
            if values[-1] not in range(len(_VIEWS)):
                raise altered(root.path / file, f"has no orientation on line {number}")
            listed[name].add((_FILES[file], *values))
    return listed


def points(xy: list[float]) -> tuple[Point, ...]:
    """They are 1-based, and -1 where hidden."""
    return tuple(
        placing.UNSEEN if min(x, y) < 0 else placing.point(x - 1, y - 1)
        for x, y in zip(xy[::2], xy[1::2], strict=True)
    )
