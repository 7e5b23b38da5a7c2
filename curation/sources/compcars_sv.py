"""CompCars, surveillance-nature: a folder of frontal views per model."""

import re
from collections.abc import Iterator

from curation.sources import compcars, matlab
from curation.sources.layouts import class_name, incomplete, listed, pictures_under
from curation.sources.listing import Folder
from curation.sources.records import Metadata, Note, Official, Record, Reject, Vehicle
from manifests.schema import Split

CREDIT = compcars.CREDIT.model_copy(update={"title": "CompCars (surveillance-nature)"})
STORED_BOXES = True

_NAMES = "sv_make_model_name.mat"
_LISTS: dict[Split, str] = {"train": "train_surveillance.txt", "test": "test_surveillance.txt"}
_METADATA = (_NAMES, *_LISTS.values(), "color_list.mat")


def recognises(root: Folder) -> bool:
    unlabelled = root.name == "sv_data" and "image" in root.folders
    return unlabelled or any(root.has(name) for name in (_NAMES, *_LISTS.values()))


def read(root: Folder) -> Iterator[Record]:
    splits: dict[str, Split | None] = dict.fromkeys(pictures_under(root, "image"))
    if not splits:
        raise incomplete(root, "pictures in image/")
    if not root.has(_NAMES):
        raise incomplete(root, f"{_NAMES}, which names its classes")
    if any(root.has(name) for name in _LISTS.values()):
        for side, paths in zip(_LISTS, listed(root, list(_LISTS.values())), strict=True):
            splits.update(dict.fromkeys((f"image/{path}" for path in paths), side))
    else:
        yield Note(f"There is no official split: {' and '.join(_LISTS.values())} are missing.")

    # Each row is a make, a model and the model's id in the web set, which is not the folder's.
    cells = matlab.cells(root.path / _NAMES, "sv_make_model_name")
    names = [f"{make}/{model}" for make, model in zip(cells[::3], cells[1::3], strict=False)]
    for path, split in splits.items():
        found = re.fullmatch(r"image/([0-9]+)/[^/]+", path)
        if not found:
            yield Reject(path, "not in a folder image/MODEL")
            continue
        label = class_name(names, int(found[1]), root.path / _NAMES, path)
        official = (Official("official", split, label),) if split else ()
        yield Vehicle(path, label, source_class=found[1], view="front", official=official)
    yield from (Metadata(name) for name in _METADATA if root.has(name))
