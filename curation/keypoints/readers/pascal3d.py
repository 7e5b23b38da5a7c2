"""PASCAL3D+ 1.1: the cars of its PASCAL and ImageNet subsets, with a `.mat` for each picture."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from curation.keypoints.readers import placing
from curation.sources import matlab
from curation.sources.layouts import altered, incomplete
from curation.sources.listing import Folder
from curation.sources.records import Metadata, Note, Official, Record, Reject, Vehicle
from manifests.headers import Credit
from manifests.keypoints import SCHEMAS, Point
from manifests.schema import Split, View

CREDIT = Credit(
    title="PASCAL3D+",
    terms="The photographs stay under ImageNet's and PASCAL VOC's terms: non-commercial research.",
    citation="Xiang, Mottaghi and Savarese. Beyond PASCAL: A Benchmark for 3D Object Detection "
    "in the Wild. WACV, 2014.",
)
STORED_BOXES = False

_SCHEMA = SCHEMAS["pascal3d-12"]
_LISTS = {
    "imagenet": "Image_sets/car_imagenet_{}.txt",
    "pascal": "PASCAL/VOCdevkit/VOC2012/ImageSets/Main/car_{}.txt",
}
_SIDES: dict[str, Split] = {"train": "train", "val": "test"}
# 1 is visible; 2 and 3 are behind the car or something else; 4 is cut off; 0 and 5 are not known.
_BY_STATUS = {2: placing.UNSEEN, 3: placing.UNSEEN, 4: Point(None, None, "absent", "source")}
_VIEWS: tuple[View, ...] = ("front", "front-side", "side", "rear-side", "rear")


def recognises(root: Folder) -> bool:
    return any(root.at(f"{top}/car_{s}") for top in ("Annotations", "Images") for s in _LISTS)


def read(root: Folder) -> Iterator[Record]:
    for subset in _LISTS:
        notes, images = (root.at(f"{top}/car_{subset}") for top in ("Annotations", "Images"))
        if notes and images:
            yield from _subset(root, subset, notes, images)
        elif notes or images:
            raise incomplete(root, f"{'Images' if notes else 'Annotations'}/car_{subset}/")
        else:
            yield Note(f"It has no car_{subset} subset.")
    others = [f"{name}/" for name in root.folders if name != "Images"]
    images = root.at("Images")
    others += [f"Images/{n}/" for n in (images.folders if images else ()) if n[:4] != "car_"]
    yield _SCHEMA
    yield from map(Metadata, (*others, *root.files))


def _subset(root: Folder, subset: str, notes: Folder, images: Folder) -> Iterator[Record]:
    lists = {_LISTS[subset].format(name): split for name, split in _SIDES.items()}
    splits: dict[str, Split] = {}
    if all(map(root.has, lists)):
        for file, split in lists.items():
            splits |= {line.split()[0]: split for _, line in placing.lines(root.path / file)}
    else:
        yield Note(f"car_{subset} has no official split, which needs {' and '.join(lists)}.")
    pictures = {name.rpartition(".")[0]: name for name in images.pictures}
    for name in (name for name in notes.files if name.endswith(".mat")):
        stem = name.removesuffix(".mat")
        path = f"Images/car_{subset}/{pictures.get(stem, f'{stem}.jpg')}"
        cars = _cars(notes.path / name, path, placing.official(splits.get(stem), subset))
        shape = placing.shape_of(root, path)
        yield from (placing.placed(car, shape, stored=True) for car in cars)
        if not cars:
            yield Reject(path, "its annotation has no car")


def _cars(file: Path, path: str, official: tuple[Official, ...]) -> list[Vehicle]:
    from scipy.io import loadmat

    try:
        objects = loadmat(file, simplify_cells=True)["record"]["objects"]
        objects = [objects] if isinstance(objects, dict) else objects
        return [_car(each, path, official) for each in objects if each["class"] == "car"]
    except Exception as error:  # scipy raises many kinds on damaged files.
        raise altered(file, f"is not a PASCAL3D+ record: {error!r}") from error


def _car(car: dict[str, Any], path: str, official: tuple[Official, ...]) -> Vehicle:
    anchors, angles = _struct(car.get("anchors")), _angles(_struct(car.get("viewpoint")))
    return Vehicle(
        path,
        None,
        box=matlab.box(*map(float, car["bbox"])),
        keypoints=tuple(_point(_struct(anchors.get(name))) for name in _SCHEMA.points),
        view=_VIEWS[round(abs((angles[0] + 180) % 360 - 180) / 45)] if angles else None,
        viewpoint=angles,
        occluded=_flag(car.get("occluded")),
        truncated=_flag(car.get("truncated")),
        difficult=_flag(car.get("difficult")),
        official=official,
    )


def _point(anchor: dict[str, Any]) -> Point:
    status = int(anchor["status"]) if np.size(anchor.get("status", ())) else 0
    if status == 1 and np.size(anchor["location"]) == 2:
        x, y = map(float, anchor["location"])
        return placing.point(x - 1, y - 1)
    return _BY_STATUS.get(status, placing.UNANNOTATED)


def _angles(viewpoint: dict[str, Any]) -> tuple[float, float, float] | None:
    """With no distance, no model was fitted, and only the annotator's coarse angles count."""
    fitted = np.any(viewpoint.get("distance", 0))
    names = ("azimuth", "elevation") if fitted else ("azimuth_coarse", "elevation_coarse")
    if not all(np.size(viewpoint.get(name, ())) for name in names):
        return None
    theta = viewpoint["theta"] if fitted else 0
    return float(viewpoint[names[0]]), float(viewpoint[names[1]]), float(theta)


def _struct(value: Any) -> dict[str, Any]:
    """MATLAB's empty value arrives as an empty array."""
    return value if isinstance(value, dict) else {}


def _flag(value: Any) -> bool | None:
    return None if value is None or not np.size(value) else bool(value)
