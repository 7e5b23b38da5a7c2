"""CarFusion: street scenes from many cameras, with 14 points in `gt/` or converted to COCO."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from curation.keypoints.readers import coco, placing
from curation.sources.folders import split_of
from curation.sources.layouts import altered, incomplete, stands_alone
from curation.sources.listing import Folder
from curation.sources.records import Metadata, Record, Reject, Vehicle
from manifests.headers import Credit
from manifests.keypoints import SCHEMAS, Point
from manifests.schema import Box

CREDIT = Credit(
    title="CarFusion",
    terms="For research only, on request.",
    citation="Reddy, Vo and Narasimhan. CarFusion: Combining Point Tracking and Part Detection "
    "for Dynamic 3D Reconstruction of Vehicles. CVPR, 2018.",
)
STORED_BOXES = False

_SCHEMA = SCHEMAS["carfusion-14"]
_PICTURES = "images_jpg"
_SELDOM = ("exhaust", "center")  # Where these are missing, nobody has said that they are hidden.


def recognises(root: Folder) -> bool:
    streets = _streets(root)
    return bool(streets) and stands_alone(root, {name.partition("/")[0] for name in streets})


def read(root: Folder) -> Iterator[Record]:
    streets = _streets(root)
    if any("gt" in street.folders for street in streets.values()):
        records = _raw(root, streets)
    elif coco.annotation_files(root):
        records = coco.read(root, _named)
    else:
        raise incomplete(root, f"gt/ beside each {_PICTURES}/, nor COCO files in annotations/")
    for record in records:
        yield _in_street(record) if isinstance(record, Vehicle) else record


def _streets(root: Folder) -> dict[str, Folder]:
    parents = {"": root} | {f"{n}/": f for n, f in root.folders.items() if split_of(n)}
    return {
        f"{prefix}{name}/": street
        for prefix, parent in parents.items()
        for name, street in parent.folders.items()
        if name.startswith("car_") and _PICTURES in street.folders
    }


def _named(names: list[str]) -> Sequence[str]:
    """The owners' converter numbers the points."""
    return _SCHEMA.points if names == [str(n) for n in range(len(_SCHEMA.points))] else names


def _in_street(vehicle: Vehicle) -> Vehicle:
    """One car shows in many frames and cameras of a street, so the street is its drive."""
    found = re.search(rf"([^/]+)/{_PICTURES}/([^/_]+)_", vehicle.path)
    points = vehicle.keypoints
    if points and len(points) == len(_SCHEMA.points):
        points = tuple(
            placing.UNANNOTATED if name in _SELDOM and point.x is None else point
            for name, point in zip(_SCHEMA.points, points, strict=True)
        )
    drive, camera = found.groups() if found else (None, None)
    return replace(vehicle, keypoints=points, drive=drive, camera=camera)


def _raw(root: Folder, streets: dict[str, Folder]) -> Iterator[Record]:
    yield _SCHEMA
    for prefix, street in streets.items():
        official = placing.official(split_of(prefix.partition("/")[0]))
        notes = {_frame(name): name for name in street.folders.get("gt", Folder(Path())).files}
        for name in street.folders[_PICTURES].pictures:
            path, text = f"{prefix}{_PICTURES}/{name}", notes.get(_frame(name))
            cars = _points(street.path / "gt" / text) if text else {}
            boxes = _boxes(street.path / "bb" / text) if text and street.has(f"bb/{text}") else []
            shape = placing.shape_of(root, path) if cars else None
            for instance, points in cars.items():
                box, body = boxes[instance] if instance < len(boxes) else (None, None)
                vehicle = Vehicle(path, None, body=body, keypoints=points, official=official)
                vehicle = placing.placed(vehicle, shape)
                yield replace(vehicle, box=box or placing.hull(vehicle.keypoints or ()))
            if not cars:
                yield Reject(path, "has no points in gt/")
        yield from (Metadata(f"{prefix}{name}/") for name in street.folders if name != _PICTURES)
    yield Metadata("annotations/")


def _frame(name: str) -> str:
    """Camera and frame, whose padding varies."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", name.rpartition(".")[0])


def _points(file: Path) -> dict[int, tuple[Point, ...]]:
    cars: dict[int, list[Point]] = defaultdict(lambda: [placing.UNSEEN] * len(_SCHEMA.points))
    for number, line in placing.lines(file):
        x, y, index, instance, flag = placing.numbers(line.split(","), 5, file, number)
        if index not in range(1, len(_SCHEMA.points) + 1) or instance < 0:
            raise altered(file, f"has no such point or vehicle as line {number} gives")
        if flag in (1, 2, 3):
            point = placing.point(x, y, "hidden" if flag == 2 else "visible")
            cars[int(instance)][int(index) - 1] = point
    return {instance: tuple(points) for instance, points in cars.items()}


def _boxes(file: Path) -> list[tuple[Box, str | None]]:
    boxes = []
    for number, line in placing.lines(file):
        sides, _, body = line.partition("]")
        x, y, width, height = placing.numbers(sides.lstrip("[").split(), 4, file, number)
        boxes.append(((x, y, width, height), body.strip(", ") or None))
    return boxes
