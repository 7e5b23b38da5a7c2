"""Stanford Cars-196: the devkit and its repackings, the merged copy, and Kaggle's class folders."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curation.sources import matlab
from curation.sources.layouts import altered, class_name, incomplete, pictures_under, stands_alone
from curation.sources.listing import Folder, is_picture
from curation.sources.records import Metadata, Note, Official, Record, Reject, Vehicle
from manifests.documents import read_text
from manifests.errors import MotorpoolError
from manifests.headers import Credit
from manifests.schema import Box, Split

CREDIT = Credit(
    title="Stanford Cars",
    terms="Research use only, on terms like ImageNet's.",
    citation="J. Krause, M. Stark, J. Deng and L. Fei-Fei. 3D Object Representations for "
    "Fine-Grained Categorization. ICCV Workshops, 2013.",
)
STORED_BOXES = True

_SIDES: tuple[Split, ...] = ("train", "test")
_NUMBERED = ("cars_train", "cars_test", "car_ims")
_DEVKITS = ("devkit/", "car_devkit/devkit/", "car_devkit/", "devkit/devkit/")
_MERGED = "cars_annos.mat"
_TEST_LABELS = "cars_test_annos_withlabels.mat"
_CORNERS = ("bbox_x1", "bbox_y1", "bbox_x2", "bbox_y2")
_METADATA = re.compile(r"cars_\w*(annos|meta).*\.mat|names\.csv|anno_(train|test)\.csv")


@dataclass(frozen=True, slots=True)
class _Annotation:
    name: str
    split: Split
    label: str | None
    box: Box | None


def recognises(root: Folder) -> bool:
    if _is_numbered(root):
        return True  # Pictures apart from their labels: `read` says so.
    if _has_kaggle_lists(root):
        return stands_alone(root, (*_NUMBERED, "car_data", *_SIDES))
    marked = (
        any(_is_numbered(folder) for folder in root.folders.values())
        or root.has(_MERGED)
        or any(root.has(f"{devkit}cars_meta.mat") for devkit in _DEVKITS)
    )
    return marked and stands_alone(root, _NUMBERED)


def read(root: Folder) -> Iterator[Record]:
    if _is_numbered(root):
        raise MotorpoolError(
            f"{root.path} holds Stanford Cars' pictures, whose labels are in other files.\n"
            f"Put it in a folder with only its devkit/ or {_MERGED}, and ingest that folder."
        )
    merged = _find(root, _MERGED)
    if merged and _has_pictures(root, "car_ims"):
        yield from _read_merged(root, merged)
    elif _has_pictures(root, "cars_train") or _has_pictures(root, "cars_test"):
        yield from _read_devkit(root)
    elif _has_pictures(root, "car_ims"):
        raise incomplete(root, f"{_MERGED}, which labels car_ims/", "Put it beside that folder")
    elif _has_kaggle_lists(root):
        yield from _read_kaggle(root)
    else:
        raise incomplete(root, "pictures in cars_train/, cars_test/ or car_ims/")
    for prefix, folder in root.walk():
        for name in folder.files:
            if _METADATA.fullmatch(name) or (prefix in _DEVKITS and not is_picture(name)):
                yield Metadata(prefix + name)


def _read_merged(root: Folder, file: str) -> Iterator[Record]:
    path = root.path / file
    names = matlab.cells(path, "class_names")
    structs = matlab.structs(path, "annotations", ("relative_im_path", "class", "test", *_CORNERS))
    annotations = [
        _annotation(struct, "relative_im_path", _SIDES[bool(struct["test"])], names, path)
        for struct in structs
    ]
    yield from _join(root, "car_ims", annotations, names)
    for side in _SIDES:
        for picture in pictures_under(root, f"cars_{side}"):
            yield Reject(picture, "read from car_ims/, which has the same pictures")


def _read_devkit(root: Folder) -> Iterator[Record]:
    meta, merged = _find(root, "cars_meta.mat"), _find(root, _MERGED)
    train = _find(root, "cars_train_annos.mat")
    if not meta or (not train and _has_pictures(root, "cars_train")):
        lacks = f"devkit/{'cars_train_annos.mat' if meta else 'cars_meta.mat'}"
        if merged:
            lacks += f". Its {_MERGED} labels car_ims/, which numbers the pictures differently"
        raise incomplete(root, lacks, "Unpack car_devkit.tgz there")
    if merged:
        yield Note(f"{merged} is not used: it labels car_ims/, which is numbered differently.")
    names = matlab.cells(root.path / meta, "class_names")
    test = _find(root, _TEST_LABELS) or _find(root, "cars_test_annos.mat")
    for side, file in zip(_SIDES, (train, test), strict=True):
        folder = f"cars_{side}"
        if not _has_pictures(root, folder):
            yield Note(f"There are no pictures in {folder}/: the official split has no {side} set.")
            continue
        if file:
            path = root.path / file
            required = ("fname", *_CORNERS, *(("class",) if side == "train" else ()))
            structs = matlab.structs(path, "annotations", required)
            annotations = [_annotation(struct, "fname", side, names, path) for struct in structs]
        else:
            found = pictures_under(root, folder)
            annotations = [_Annotation(_name(picture), side, None, None) for picture in found]
        if not any(annotation.label for annotation in annotations):
            yield Note(
                f"The pictures in {folder}/ are unlabelled. Their classes are in {_TEST_LABELS}, "
                f"a separate download: put it beside {folder}/ and ingest again."
            )
        yield from _join(root, folder, annotations, names)


def _read_kaggle(root: Folder) -> Iterator[Record]:
    if not root.has("names.csv"):
        raise incomplete(root, "names.csv, which names its classes")
    names = read_text(root.path / "names.csv").splitlines()
    for side in _SIDES:
        places = (f"car_data/car_data/{side}", f"car_data/{side}", side)
        folder = next((place for place in places if _has_pictures(root, place)), None)
        if folder is None:
            raise incomplete(root, f"pictures in car_data/{side}/")
        if not root.has(f"anno_{side}.csv"):
            raise incomplete(root, f"anno_{side}.csv, which labels {folder}/")
        annotations = list(_read_list(root.path / f"anno_{side}.csv", side, names))
        yield from _join(root, folder, annotations, names)


def _read_list(path: Path, split: Split, names: list[str]) -> Iterator[_Annotation]:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip():
            continue
        name, *numbers = line.split(",")
        try:
            struct = dict(zip((*_CORNERS, "class"), map(int, numbers), strict=True))
        except ValueError as error:
            raise altered(
                path, f"has {line[:80]!r} on line {number}, not a name, four corners and a class"
            ) from error
        yield _annotation({"fname": name, **struct}, "fname", split, names, path)


def _annotation(
    struct: dict[str, Any], key: str, split: Split, names: list[str], path: Path
) -> _Annotation:
    name = _name(str(struct[key]))
    label = class_name(names, struct["class"], path, name) if "class" in struct else None
    corners = [struct[corner] for corner in _CORNERS]
    return _Annotation(name, split, label, None if None in corners else matlab.box(*corners))


def _join(
    root: Folder, folder: str, annotations: list[_Annotation], names: list[str]
) -> Iterator[Record]:
    """Match annotations to pictures by file name, since repackings nest them differently."""
    paths: dict[str, list[str]] = {}
    for path in pictures_under(root, folder):
        paths.setdefault(_name(path), []).append(path)
    by_letters = {_letters(name): name for name in names}
    for annotation in annotations:
        label = annotation.label
        for path in paths.get(annotation.name, [f"{folder}/{annotation.name}"]):
            filed_as = by_letters.get(_letters(path.split("/")[-2]), label)
            if label and filed_as != label:
                yield Reject(path, f"in the folder of another class than its annotation, {label}")
                continue
            official = (Official("official", annotation.split, label),) if label else ()
            yield Vehicle(path, label, box=annotation.box, official=official)


def _find(root: Folder, name: str) -> str | None:
    return next(filter(root.has, (place + name for place in (*_DEVKITS, ""))), None)


def _has_pictures(root: Folder, path: str) -> bool:
    return any(pictures_under(root, path))


def _has_kaggle_lists(root: Folder) -> bool:
    listed = any(root.has(f"anno_{side}.csv") for side in _SIDES)
    return listed + root.has("names.csv") + ("car_data" in root.folders) >= 2


def _is_numbered(folder: Folder) -> bool:
    """Whether this is one of the dataset's own picture folders, and not a user's of that name."""
    pictures = folder.folders.get(folder.name, folder).pictures if folder.name in _NUMBERED else []
    return any(re.fullmatch(r"\d{5,6}\.jpg", name) for name in pictures)


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _letters(name: str) -> str:
    """Folder copies respell the slash of "Ram C/V", and some respell the spaces."""
    return re.sub(r"[\W_]", "", name).lower()
