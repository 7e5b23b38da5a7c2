"""Any collection with a folder per class, perhaps under `train/` and `test/`, or under makes."""

import re
from collections.abc import Iterator
from itertools import compress

from curation.sources.listing import Folder
from curation.sources.records import Note, Official, Record, Reject, Vehicle
from curation.taxonomy import Taxonomy, only_describes, valid_year
from manifests.headers import Credit
from manifests.schema import Split

CREDIT = Credit(title="A collection of class folders", terms="Not known: ask its owner.")

SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_FILLER = r"(?:set|data|data_?set|ima?ge?s?|photos|pictures|cars?|vehicles?|split|(?:19|20)\d\d)"
_SPLIT = re.compile(rf"(?:{_FILLER}[-_ ]?)*({'|'.join(SPLITS)})(?:[-_ ]?{_FILLER})*", re.IGNORECASE)
# A version has one digit, since V40 and V250 are cars.
_WRAPPER = re.compile(
    r"(data|data_?sets?|downloads?|ima?ge?s?|photos|pictures|archive|raw|extracted|unpacked"
    r"|unzipped|files|v\d)( ?\(\d+\))?",
    re.IGNORECASE,
)


def split_of(name: str) -> Split | None:
    """The split that a folder's name gives: `train`, `Training Data`, `cars_train`, `train2017`."""
    found = _SPLIT.fullmatch(name)
    return SPLITS.get(found[1].lower()) if found else None


def is_wrapper(name: str) -> bool:
    """Whether a folder's name, such as `data` or `images`, says nothing of what it holds."""
    return _WRAPPER.fullmatch(name) is not None


def class_folders(root: Folder, taxonomy: Taxonomy) -> list[Folder]:
    """The subfolders that are classes, makes, splits or shelves of `root`, and not downloads."""
    folders = root.picture_folders
    makes = sum(_is_make(folder, taxonomy) for folder in folders)
    if makes >= 2 and makes > len(folders) / 2:  # Then the rest are makes that we do not know.
        return [folder for folder in folders if not _names_other_cars(folder, taxonomy)]
    if len(folders) >= 2 and all(is_shelf(folder.name) for folder in folders):
        return [folder for folder in folders if _holds_classes(folder, taxonomy)]
    is_class = [_is_class(folder, taxonomy) for folder in folders]
    models = sum(bool(taxonomy.resolve(f.name).model) for f in compress(folders, is_class))
    # Among models, a folder with only `front/` and `rear/` in it is one that we do not know.
    return [
        folder
        for folder, known in zip(folders, is_class, strict=True)
        if known
        or (models > len(folders) / 2 and all(is_shelf(f.name) for f in folder.picture_folders))
    ]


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
        split = next(filter(None, map(split_of, names)), None)
        label = _label(above + names, taxonomy)
        official = (Official("official", split, label),) if split and label else ()
        unlabelled += len(folder.pictures) if label is None else 0
        for name in folder.pictures:
            yield Vehicle(path=prefix + name, raw_label=label, official=official)
    if unlabelled:
        yield Note(f"{unlabelled:,} pictures are in no class folder, so they have no label.")


def _label(names: list[str], taxonomy: Taxonomy) -> str | None:
    """The folders that name the car. One is passed over only where it cannot be naming it."""
    kept: list[str] = []
    for name in names:
        if not (split_of(name) or is_wrapper(name)) or _names_model(kept, name, taxonomy):
            kept.append(name)
    start = next((at for at, name in enumerate(kept) if not is_shelf(name)), 0)
    if start and taxonomy.resolve(kept[start]).make:  # SUV/Audi Q5, or 2015/Audi Q5
        kept = kept[start:] + [name for name in kept[:start] if valid_year(name)]
    if len(kept) > 1 and taxonomy.resolve(kept[0]).model:
        # Below a model, `front/` or `batch 2/` adds nothing, but `Sport/` does below Range Rover.
        kept = [
            name
            for at, name in enumerate(kept)
            if not at or valid_year(name) or _is_another_model(kept[0], name, taxonomy)
        ]
    return "/".join(kept) or None


def _names_model(above: list[str], name: str, taxonomy: Taxonomy) -> bool:
    """Whether a folder makes those above it a listed model, which they are not without it."""
    if not above or (above[-1][-1].isdigit() and name.isdigit()):  # CX-3/0 is no CX-30.
        return False
    without, together = (taxonomy.resolve(" ".join(names)) for names in (above, [*above, name]))
    return together.listed and together.model not in (None, without.model)


def _is_another_model(model: str, name: str, taxonomy: Taxonomy) -> bool:
    """True of `Land Cruiser/Prado` and `Audi A3/S3`, but not of `Audi A5/Coupe` or `BMW X5/3`."""
    if _names_model([model], name, taxonomy):
        return True
    if name.isdigit() or len(name) == 1 or taxonomy.resolve(f"{model} {name}").listed:
        return False
    above = taxonomy.resolve(model)
    readings = taxonomy.resolve(name), taxonomy.resolve(f"{above.make}/{name}")
    return any(car.listed and car.model not in (None, above.model) for car in readings)


def is_shelf(name: str) -> bool:
    """Whether a folder above the classes only sorts them: by year, view, body style or colour."""
    return valid_year(name) is not None or only_describes(name)


def _holds_classes(folder: Folder, taxonomy: Taxonomy) -> bool:
    return len(folder.pictures) > folder.picture_count / 2 or any(
        is_wrapper(inner.name)
        or _is_class(inner, taxonomy)
        or (is_shelf(inner.name) and _holds_classes(inner, taxonomy))
        for inner in folder.picture_folders
    )


def _is_class(folder: Folder, taxonomy: Taxonomy) -> bool:
    if len(folder.pictures) > folder.picture_count / 2:
        return True
    if split_of(folder.name):
        return _holds_classes(folder, taxonomy)
    if taxonomy.is_make(folder.name):
        return _is_make(folder, taxonomy)
    own = taxonomy.resolve(folder.name)
    cars = _cars_below(folder, taxonomy)
    # A class may repeat itself below: `Kia Rio/Kia Rio 2012`, or an archive's doubled folder.
    repeated = own.listed and own.model is not None and set(cars) == {own.make}
    return own.make is not None and (not cars or repeated)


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
            makes.append(own if own and together.listed else alone.make)
    return makes
