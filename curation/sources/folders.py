"""Any collection with a folder per class, perhaps under `train/` and `test/`, or under makes."""

import re
from collections.abc import Iterator

from curation.sources.listing import Folder
from curation.sources.records import Note, Official, Record, Reject, Vehicle
from curation.taxonomy import Taxonomy
from manifests.headers import Credit
from manifests.schema import Split

CREDIT = Credit(title="A collection of class folders", terms="Not known: ask its owner.")

SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "train_set", "training_set"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "val_set", "validation_set"), "val"),
    **dict.fromkeys(("test", "testing", "test_set", "testing_set"), "test"),
}
_WRAPPER = re.compile(
    r"(data|data_?sets?|downloads?|ima?ge?s?|photos|pictures|archive|raw|extracted|unpacked"
    r"|unzipped|files|v\d+)( ?\(\d+\))?",
    re.IGNORECASE,
)


def is_wrapper(name: str) -> bool:
    """Whether a folder's name, such as `data` or `images`, says nothing of what it holds."""
    return _WRAPPER.fullmatch(name) is not None


def class_folders(root: Folder, taxonomy: Taxonomy) -> list[Folder]:
    """The subfolders that are classes, makes or splits of `root`, and not downloads in it."""
    folders = root.picture_folders
    makes = sum(_is_make(folder, taxonomy) for folder in folders)
    if makes >= 2 and makes > len(folders) / 2:  # Then the rest are makes that we do not know.
        return [folder for folder in folders if not _names_other_cars(folder, taxonomy)]
    return [folder for folder in folders if _is_class(folder, taxonomy)]


def read(root: Folder, taxonomy: Taxonomy) -> Iterator[Record]:
    if not root.picture_folders:
        yield from (Vehicle(path=name, raw_label=root.name) for name in root.pictures)
        return
    yield from (Reject(name, "not in a class folder") for name in root.pictures)
    above = [root.name] if _is_make(root, taxonomy) else []
    unlabelled = 0
    for prefix, folder in root.walk():
        if not prefix or not folder.pictures:
            continue
        names = prefix.split("/")[:-1]
        split = next((SPLITS[name.lower()] for name in names if name.lower() in SPLITS), None)
        label = _label(above + names, taxonomy)
        official = (Official("official", split, label),) if split and label else ()
        unlabelled += len(folder.pictures) if label is None else 0
        for name in folder.pictures:
            yield Vehicle(path=prefix + name, raw_label=label, official=official)
    if unlabelled:
        yield Note(f"{unlabelled:,} pictures are in no class folder, so they have no label.")


def _label(names: list[str], taxonomy: Taxonomy) -> str | None:
    names = [name for name in names if name.lower() not in SPLITS and not is_wrapper(name)]
    if len(names) > 1 and taxonomy.resolve(names[0]).model:
        # Below a model, only a year adds to the label: `front/` or `batch 2/` does not.
        names = [names[0], *(name for name in names[1:] if re.fullmatch(r"\d{4}", name))]
    return "/".join(names) or None


def _is_class(folder: Folder, taxonomy: Taxonomy) -> bool:
    if len(folder.pictures) > folder.picture_count / 2:
        return True
    if folder.name.lower() in SPLITS:
        return any(
            is_wrapper(inner.name) or _is_class(inner, taxonomy) for inner in folder.picture_folders
        )
    if taxonomy.is_make(folder.name):
        return _is_make(folder, taxonomy)
    return taxonomy.resolve(folder.name).make is not None and not _cars_below(folder, taxonomy)


def _is_make(folder: Folder, taxonomy: Taxonomy) -> bool:
    return taxonomy.is_make(folder.name) and not _names_other_cars(folder, taxonomy)


def _names_other_cars(folder: Folder, taxonomy: Taxonomy) -> bool:
    """A download called `mini` or `smart` holds folders of other makes; a make's folder cannot."""
    own = taxonomy.resolve(folder.name).make
    makes = _cars_below(folder, taxonomy)
    return sum(make != own for make in makes) > len(makes) / 2


def _cars_below(folder: Folder, taxonomy: Taxonomy) -> list[str]:
    """The make of each folder below that is named after both a make and a model."""
    names = [inner.name for prefix, inner in folder.walk() if prefix and inner.picture_count]
    own = taxonomy.resolve(folder.name).make
    makes = []
    for name in names:
        alone = taxonomy.resolve(name)
        if alone.make and (alone.model or not own):
            # `Dodge/Ram 1500` is one car, though `Ram 1500` names a make and a model by itself.
            together = taxonomy.resolve(f"{own}/{name}")
            makes.append(own if own and together.listed and together.make == own else alone.make)
    return makes
