"""Anyone's COCO keypoint files, in the download's root, `annotations/` or a folder per split."""

import json
import mmap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from curation.keypoints.readers import naming, placing
from curation.keypoints.readers.extras import Extras
from curation.keypoints.readers.naming import Naming
from curation.keypoints.readers.settling import Marked, settled
from curation.sources.folders import split_of
from curation.sources.layouts import incomplete
from curation.sources.listing import Folder
from curation.sources.records import Metadata, Note, Record, Reject, Vehicle
from manifests.documents import parse, read_text
from manifests.errors import MotorpoolError
from manifests.headers import Credit

CREDIT = Credit(title="Keypoints in COCO's format", terms="Not known: ask its owner.")
STORED_BOXES = False

EXPORTED_WITH = ("classes.csv", "mmpose_dataset_info.py")
_PEEK = 50  # A folder of more JSON files than this has one for each picture.


class _Category(BaseModel):
    id: int | str
    name: str | None = None
    keypoints: list[str | int] | None = None
    skeleton: list[list[int]] | None = None
    sigmas: list[float] = []
    flip_pairs: list[list[int]] = []


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: float | None = None
    height: float | None = None


class _Annotation(Extras):
    image_id: int | str
    category_id: int | str | None = None
    bbox: list[float] | None = None
    keypoints: list[float] | None = None
    iscrowd: bool | None = False


class _File(BaseModel):
    categories: list[_Category]
    images: list[_Image]
    annotations: list[_Annotation]


def recognises(root: Folder) -> bool:
    return bool(root.picture_count and annotation_files(root))


def annotation_files(root: Folder) -> list[str]:
    return [path for path in _json_files(root) if _has_keypoints(root.path / path)]


def read(root: Folder, rename: Callable[[list[str]], Sequence[str]] = list) -> Iterator[Record]:
    """A vehicle that several files list is read once, and is a test row if any file says so."""
    files = annotation_files(root)
    if not files:
        raise incomplete(root, "JSON file of COCO keypoints", "Put it there or in annotations/")
    finder, first = placing.Finder(root), None
    seen: dict[object, str] = {}
    marked, contradicted = [], 0
    for file in sorted(
        files, key=lambda f: ["test", "val", "train", None].index(placing.split_in(f))
    ):
        document = parse(_File, _load(root.path / file), root.path / file)
        namings = _namings(root, root.path / file, document, rename)
        first = first or next(iter(namings.values()))
        namings = {key: each.like(first, root.path / file) for key, each in namings.items()}
        for record in _vehicles(root, file, document, namings, finder):
            if isinstance(record, Reject):
                yield record
                continue
            key = (record.vehicle.path, record.vehicle.box or record.vehicle.keypoints)
            if seen.setdefault(key, file) == file:
                marked.append(record)
            else:
                contradicted += placing.split_in(file) not in (None, placing.split_in(seen[key]))
    if contradicted:
        yield Note(f"{contradicted:,} vehicles are in two splits' files. None of them is in train.")
    assert first is not None
    yield from settled(marked, first.schema)
    yield from naming.records(root, first.schema)
    yield from map(Metadata, (*_json_files(root), *EXPORTED_WITH))


def _vehicles(
    root: Folder, file: str, document: _File, namings: dict[Any, Naming], finder: placing.Finder
) -> Iterator[Marked | Reject]:
    split, beside = placing.split_in(file), file[: file.rfind("/") + 1]
    images = {image.id: image for image in document.images}
    if len(images) < len(document.images):
        twice = Counter(image.id for image in document.images).most_common(1)[0][0]
        raise MotorpoolError(f"{root.path / file} gives two images the id {twice!r}. Correct it.")
    paths = {key: finder.find(image.file_name, split, beside) for key, image in images.items()}
    bodies: dict[Any, str | None] = {category.id: category.name for category in document.categories}
    only = document.categories[0].id if len(document.categories) == 1 else None
    in_image = Counter(entry.image_id for entry in document.annotations)
    shape_of = lru_cache(1)(lambda path: placing.shape_of(root, path))
    for number, entry in enumerate(document.annotations, 1):
        path = paths.get(entry.image_id)
        category = only if entry.category_id is None else entry.category_id
        if path is None:
            yield Reject(file, f"annotation {number} is of an image that is not listed")
        elif isinstance(path, Reject):
            yield path
        elif problem := _problem(entry, namings.get(category)):
            yield Reject(path, f"annotation {number} of {file} {problem}")
        else:
            x, y, width, height = entry.bbox or (0, 0, 0, 0)
            box = (x, y, width, height) if width > 0 and height > 0 else None
            if box is None and in_image[entry.image_id] > 1:
                box = placing.hull(entry.points(entry.keypoints or ()))
            vehicle = Vehicle(
                path, None, box=box, body=bodies.get(category), official=placing.official(split)
            )
            image = images[entry.image_id]
            vehicle = entry.onto(vehicle, entry.keypoints or (), namings[category])
            size = (image.width or 0, image.height or 0)
            yield Marked(vehicle, shape_of(path), bool(entry.keypoint_states), size)
    for key in images.keys() - in_image.keys():
        if isinstance(path := paths[key], str):
            yield Reject(path, f"has no annotation in {file}")


def _problem(entry: _Annotation, named: Naming | None) -> str | None:
    if entry.iscrowd:
        return "is a crowd"
    if named is None:
        return "is of a category without the download's keypoints"
    if (has := len(entry.keypoints or ())) != 3 * len(named.order):
        return f"has {has} numbers for its keypoints, not {3 * len(named.order)}"
    if len(entry.bbox or ()) not in (0, 4):
        return "has a box that is not four numbers"
    positions = (value for at, value in enumerate(entry.keypoints or ()) if at % 3 < 2)
    if 0 < max([*positions, *(entry.bbox or ())]) <= 1:
        return "is in shares of the picture's size, and COCO's positions are pixels"
    return None


def _namings(
    root: Folder, file: Path, document: _File, rename: Callable[[list[str]], Sequence[str]]
) -> dict[Any, Naming]:
    """By id, the categories that have the same points as the one with the most annotations."""
    uses = Counter(entry.category_id for entry in document.annotations)
    length = max((len(entry.keypoints or ()) for entry in document.annotations), default=0) // 3
    named = [category for category in document.categories if category.keypoints]
    if not named and length:
        named = [c.model_copy(update={"keypoints": range(length)}) for c in document.categories]
    if not named:
        raise MotorpoolError(f"{file} has no category with keypoints.")
    named.sort(key=lambda category: -uses[category.id])
    namings = {}
    for category in named:
        if set(category.keypoints or ()) == set(named[0].keypoints or ()):
            edges = category.skeleton or []
            base = 0 if any(0 in edge for edge in edges) else 1
            namings[category.id] = naming.name(
                root,
                file,
                rename([str(name) for name in category.keypoints or ()]),
                [[end - base for end in edge] for edge in edges],
                category.flip_pairs,
                category.sigmas,
            )
    return namings


def _load(file: Path) -> Any:
    try:
        return json.loads(read_text(placing.within_limit(file)))
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise MotorpoolError(
            f"{file} is not valid JSON: {cause}.\nIf it was cut short, copy it again."
        ) from error


def _json_files(root: Folder) -> list[str]:
    places = {"": root} | {
        f"{name}/": folder
        for name, folder in root.folders.items()
        if name.lower() in ("annotations", "annotation", "labels") or split_of(name)
    }
    found = []
    for prefix, folder in places.items():
        names = [name for name in folder.files if name.lower().endswith(".json")]
        found += [prefix + name for name in names if len(names) <= _PEEK]
    return found


def _has_keypoints(file: Path) -> bool:
    """True also of a file that was cut short, so that `read` can say so."""
    if not file.is_file() or not file.stat().st_size:
        return False
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as data:
        listed = data.find(b'"annotations"') >= 0 or data.find(b'"categories"') >= 0
        return listed and data.find(b'"keypoints"') >= 0
