"""CompCars, web-nature: a folder per make, model and year, and a label file per picture."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from curation import taxonomy
from curation.sources import matlab
from curation.sources.layouts import altered, class_name, incomplete, listed, pictures_under
from curation.sources.listing import Folder
from curation.sources.records import Metadata, Note, Official, Record, Reject, Vehicle
from manifests.documents import read_text
from manifests.headers import Credit
from manifests.schema import Box, Split, View

CREDIT = Credit(
    title="CompCars (web-nature)",
    terms="Non-commercial research only. No part of it may be redistributed.",
    citation="L. Yang, P. Luo, C. C. Loy and X. Tang. A Large-Scale Car Dataset for Fine-Grained "
    "Categorization and Verification. CVPR, 2015.",
)
STORED_BOXES = True

_NAMES = "misc/make_model_name.mat"
_CVPR = "train_test_split/classification/"
_PUBLISHED_SIZES = {"official": (16_016, 14_939), "official-arxiv": (36_456, 15_627)}
_SIDES: tuple[Split, ...] = ("train", "test")
_VIEWS: dict[int, View | None] = {
    -1: None,
    1: "front",
    2: "rear",
    3: "side",
    4: "front-side",
    5: "rear-side",
}
_PICTURE = re.compile(r"image/([0-9]+)/([0-9]+)/([^/]+)/[^/]+")


@dataclass(frozen=True)
class _Names:
    file: Path
    makes: list[str | None]
    models: list[str | None]

    def of(self, make: int, model: int, where: str) -> str:
        make_name = class_name(self.makes, make, self.file, where)
        return f"{make_name}/{class_name(self.models, model, self.file, where)}"


def recognises(root: Folder) -> bool:
    if root.has(_NAMES):
        return True
    trees = (root.folders[name] for name in ("image", "label") if name in root.folders)
    return any(
        re.fullmatch(r"\d+/\d+/(\d{4}|unknown)/[0-9a-f]{14}\.(jpg|txt)", prefix + folder.files[0])
        for tree in trees
        for prefix, folder in tree.walk()
        if folder.files
    )


def read(root: Folder) -> Iterator[Record]:
    pictures = list(pictures_under(root, "image"))
    if not pictures:
        raise incomplete(root, "pictures in image/")
    if not root.has(_NAMES):
        raise incomplete(root, f"{_NAMES}, which names its classes")
    file = root.path / _NAMES
    names = _Names(file, matlab.cells(file, "make_names"), matlab.cells(file, "model_names"))
    places: dict[str, list[tuple[str, Split]]] = {path: [] for path in pictures}
    yield from _read_splits(root, places)
    yield from _read_vehicles(root, names, places)
    yield from _other_parts(root)


def _read_vehicles(
    root: Folder, names: _Names, places: dict[str, list[tuple[str, Split]]]
) -> Iterator[Record]:
    bodies = _read_bodies(root)
    if not bodies:
        yield Note("There are no body types: misc/attributes.txt or misc/car_type.mat is missing.")
    unboxed = []
    for path, splits in places.items():
        found = _PICTURE.fullmatch(path)
        if not found:
            yield Reject(path, "not in a folder image/MAKE/MODEL/YEAR")
            continue
        make, model = int(found[1]), int(found[2])
        label = names.of(make, model, path)
        view, box = _read_label(root, path)
        if box is None and root.has(path):
            unboxed.append(path)
        yield Vehicle(
            path,
            label,
            source_class=f"{make}/{model}",
            box=box,
            year=taxonomy.valid_year(int(found[3])) if found[3].isdecimal() else None,
            view=view,
            body=bodies.get(model),
            official=tuple(Official(name, split, label) for name, split in splits),
        )
    if unboxed:
        yield Note(
            f"{len(unboxed):,} pictures have no box or view, since their files in label/ are "
            f"missing or damaged. The first is {unboxed[0]}."
        )


def _read_label(root: Folder, picture: str) -> tuple[View | None, Box | None]:
    path = f"label/{picture.removeprefix('image/').rpartition('.')[0]}.txt"
    if not root.has(path):
        return None, None
    try:
        view, _count, x1, y1, x2, y2 = map(int, (root.path / path).read_bytes().split())
        return _VIEWS[view], matlab.box(x1, y1, x2, y2)
    except (OSError, ValueError, KeyError):
        return None, None


def _read_bodies(root: Folder) -> dict[int, str]:
    """Body types by model id. Type 0 is unknown."""
    if not (root.has("misc/attributes.txt") and root.has("misc/car_type.mat")):
        return {}
    file, types_file = root.path / "misc/attributes.txt", root.path / "misc/car_type.mat"
    types = matlab.cells(types_file, "types")
    bodies = {}
    for number, line in enumerate(read_text(file).splitlines()[1:], 2):
        found = re.fullmatch(r"\s*(\d+)(?:\s+\S+){4}\s+(\d+)\s*", line)
        if not found and line.strip():
            raise altered(file, f"has {line[:80]!r} on line {number}, not six numbers")
        if found and int(found[2]):
            bodies[int(found[1])] = class_name(types, int(found[2]), types_file, file.name)
    return bodies


def _read_splits(root: Folder, places: dict[str, list[tuple[str, Split]]]) -> Iterator[Record]:
    """Enter each listed picture's splits in `places`."""
    folders = [prefix for prefix, _ in root.walk() if prefix == _CVPR or "arxiv" in prefix.lower()]
    done = set()
    for folder in folders:
        if not any(root.has(f"{folder}{side}.txt") for side in _SIDES):
            continue
        lists = listed(root, [f"{folder}{side}.txt" for side in _SIDES])
        yield from (Metadata(f"{folder}{side}.txt") for side in _SIDES)
        sizes = tuple(len(paths) for paths in lists)
        # Users copy the arXiv lists over the CVPR ones, so size decides before place does.
        by_place = "official" if folder == _CVPR else "official-arxiv"
        name = next((name for name, size in _PUBLISHED_SIZES.items() if size == sizes), by_place)
        if name in done:
            continue
        done.add(name)
        if sizes != _PUBLISHED_SIZES[name]:
            train, test = _PUBLISHED_SIZES[name]
            yield Note(
                f"{folder} lists {sizes[0]:,} training and {sizes[1]:,} test pictures; "
                f"the published lists have {train:,} and {test:,}."
            )
        for side, paths in zip(_SIDES, lists, strict=True):
            for path in paths:
                places.setdefault(f"image/{path}", []).append((name, side))
    if "official" not in done:
        yield Note(f"The CVPR lists are not in {_CVPR}, so that official split is left out.")
    if "official-arxiv" not in done and (root.path.parent / "arxiv_data").is_dir():
        yield Note(f"For the 70/30 split, move arxiv_data/ into {root.name}/ and ingest again.")


def _other_parts(root: Folder) -> Iterator[Record]:
    for name in ("label", "misc", "train_test_split", "part", "sv_data"):
        if name in root.folders:
            yield Metadata(f"{name}/")
    if "part" in root.folders:
        yield Note("part/ is not read: it holds close-ups of parts, not whole cars.")
    if "sv_data" in root.folders:
        yield Note("sv_data/ is the surveillance set, a source of its own: ingest that folder too.")
