"""ApolloCar3D: up to 66 points for each car of a street scene, a text file to a car."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from curation.keypoints.readers import placing
from curation.sources.layouts import altered, incomplete
from curation.sources.listing import Folder
from curation.sources.records import Metadata, Record, Reject, Vehicle
from manifests.headers import Credit
from manifests.keypoints import SCHEMAS, Point
from manifests.schema import Split

CREDIT = Credit(
    title="ApolloCar3D",
    terms="Under ApolloScape's own terms: ask its owners.",
    citation="Song et al. ApolloCar3D: A Large 3D Car Instance Understanding Benchmark for "
    "Autonomous Driving. CVPR, 2019.",
)
STORED_BOXES = False

_SCHEMA = SCHEMAS["apollocar3d-66"]
_LISTS: dict[str, Split] = {"split/train-list.txt": "train", "split/validation-list.txt": "test"}
_PLATE_PAIRS = ((59, 58), (61, 60), (62, 63), (65, 64))  # Left, then right.


def recognises(root: Folder) -> bool:
    notes = root.at("keypoints")
    return notes is not None and any("_Camera_" in name for name in notes.folders)


def read(root: Folder) -> Iterator[Record]:
    images, notes = root.at("images"), root.at("keypoints")
    if not (images and notes):
        raise incomplete(root, "keypoints/" if images else "images/")
    splits = {
        line.removesuffix(".jpg"): split
        for file, split in _LISTS.items()
        if root.has(file)
        for _, line in placing.lines(root.path / file)
    }
    pictures = {name.rpartition(".")[0]: name for name in images.pictures}
    for stem in sorted({*pictures, *notes.folders}):
        path = f"images/{pictures.get(stem, f'{stem}.jpg')}"
        files = notes.folders[stem].files if stem in notes.folders else []
        cars = [_points(notes.path / stem / name) for name in files if name.endswith(".txt")]
        cars = [points for points in cars if any(point.x is not None for point in points)]
        shape, official = placing.shape_of(root, path), placing.official(splits.get(stem))
        for points in cars:
            car = placing.placed(Vehicle(path, None, keypoints=points, official=official), shape)
            yield replace(car, box=placing.hull(car.keypoints or ()))
        if not cars:
            yield Reject(path, "has no points in keypoints/")
    yield _SCHEMA
    yield from (Metadata(f"{name}/") for name in root.folders if name != "images")


def _points(file: Path) -> tuple[Point, ...]:
    points = [placing.UNSEEN] * len(_SCHEMA.points)
    for number, line in placing.lines(file):
        index, x, y = placing.numbers(line.split(), 3, file, number)
        if index not in range(len(points)):
            raise altered(file, f"has no such point as line {number} gives")
        points[int(index)] = placing.point(x, y)
    # Accounts differ on which side of a plate is its left, so the picture decides.
    for left, right in _PLATE_PAIRS:
        a, b = points[left].x, points[right].x
        if a is not None and b is not None and a > b:
            points[left], points[right] = points[right], points[left]
    return tuple(points)
