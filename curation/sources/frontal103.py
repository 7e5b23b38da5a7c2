"""Frontal-103: frontal views, with a class per make, model and generation.

Its layout is unverified, so flat and nested class folders are both accepted, and a note says
where the classes read differ from the published ones.
"""

import re
from collections.abc import Iterator
from functools import cache

from curation import taxonomy
from curation.sources import folders
from curation.sources.layouts import incomplete
from curation.sources.listing import Folder
from curation.sources.records import Note, Record, Reject, Vehicle
from manifests.headers import Credit

CREDIT = Credit(
    title="Frontal-103",
    terms="Non-commercial research only. It may not be redistributed, and must be cited.",
    citation="L. Lu, P. Wang and H. Huang. A Large-Scale Frontal Vehicle Image Dataset for "
    "Fine-Grained Vehicle Categorization. IEEE Transactions on Intelligent Transportation "
    "Systems, 2020.",
)
STORED_BOXES = False

MAKES, MODELS, CLASSES, PICTURES = 103, 1_050, 1_759, 65_433

_NAME = re.compile(r"frontal[-_ ]?103(?!\d)", re.IGNORECASE)
# Models of different makes, in spellings that no other collection is likely to have.
_PECULIAR = re.compile(
    r"A3\(进口\)新能源|ZagatoCoupe|CTSCOUPE|surmax|维达莱斯|Kroraina|electricup!|MINI3-DOOR"
    r"|YARiSL致享|天语SX4尚悦"
)
_YEAR = r"(?:19|20)\d\d"
_GENERATION = re.compile(
    rf"[-_ ]+\(?{_YEAR}(?:[-_~ ]+(?:{_YEAR}|\d\d|now|present)?)*款?\)?"
    r"|[-_ ]+(?:mk|gen)\d+|[-_ ]*第.代|_\d",
    re.IGNORECASE,
)
_taxonomy = cache(taxonomy.load)


def recognises(root: Folder) -> bool:
    inside = root.picture_folders
    if len(inside) == 1 and recognises(inside[0]):
        return False  # A wrapper: the root is further in.
    if _NAME.match(root.name):
        return bool(inside)
    if all(_is_above_classes(folder.name) for folder in inside):
        inside = [folder for side in inside for folder in side.picture_folders]
    peculiar = sum(any(map(_PECULIAR.search, (top.name, *top.folders))) for top in inside)
    return peculiar >= 4 or (
        root.picture_count == PICTURES
        and len({_label(prefix) for prefix, folder in root.walk() if folder.pictures}) == CLASSES
    )


def read(root: Folder) -> Iterator[Record]:
    labels = set()
    for prefix, folder in root.walk():
        label = _label(prefix)
        for name in folder.pictures:
            if label:
                labels.add(label)
                yield Vehicle(prefix + name, label, view="front")
            else:
                yield Reject(prefix + name, "not in a class folder")
    if not labels:
        raise incomplete(root, "class folders of pictures")
    yield from _differences(sorted(labels))


def make_and_model(label: str) -> tuple[str, str]:
    """A class's make and model as its folders spell them, without the generation."""
    first, *deeper = label.split("/")
    make, model = _split_make(first)
    if model and deeper and _is_years(deeper[0]):  # Audi_A4/2013
        return make, model
    if deeper:
        # Audi/Audi_A4_2013 repeats the make, but MINI/MINI_2014 has a model of that name.
        short = re.sub(rf"^{re.escape(first)}[-_ ]+(?=.)", "", deeper[0])
        make, model = first, short if deeper[1:] or not _is_years(short) else deeper[0]
    if deeper[1:]:  # Audi/A4/2013
        return make, model
    cuts = (cut for cut in range(1, len(model)) if _GENERATION.fullmatch(model, cut))
    return make, model[: next(cuts, None)]


def _is_years(name: str) -> bool:
    return bool(re.fullmatch(rf"{_YEAR}([-~]\w*)?款?", name))


def _split_make(name: str) -> tuple[str, str]:
    """Cut a flat name after its make, which may have two words."""
    separator = next((mark for mark in "_ -" if mark in name), " ")
    words = name.split(separator)
    size = 2 if _taxonomy().is_make(" ".join(words[:2])) else 1
    return separator.join(words[:size]), separator.join(words[size:])


def _label(prefix: str) -> str:
    """The class folders of a path, less the wrappers and anyone's own split above them."""
    parts = prefix.split("/")[:-1]
    while parts and _is_above_classes(parts[0]):
        parts.pop(0)
    return "/".join(parts)


def _is_above_classes(name: str) -> bool:
    return bool(_NAME.match(name) or folders.split_of(name) or folders.is_wrapper(name))


def _differences(labels: list[str]) -> Iterator[Note]:
    models = {label: make_and_model(label) for label in labels}
    makes = sorted({make for make, _ in models.values()})
    found = (len(makes), len(set(models.values())), len(labels))
    if found != (MAKES, MODELS, CLASSES):
        make, model = models[labels[0]]
        yield Note(
            "Its folders give {:,} makes, {:,} models and {:,} classes; ".format(*found)
            + f"the published set has {MAKES}, {MODELS:,} and {CLASSES:,}. "
            f"For example, {labels[0]!r} is read as make {make!r}, model {model!r}."
        )
    # Box-drawing characters are what Chinese names become when a zip is read as code page 437.
    if garbled := [label for label in labels if re.search("[\u2500-\u259f\ufffd]", label)]:
        yield Note(
            f"{len(garbled):,} class names look garbled, such as {garbled[0]!r}. "
            "Unpack the archive again with its names read as GBK (`unzip -O gbk`)."
        )
