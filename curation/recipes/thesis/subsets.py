"""The part of each source that the thesis uses, and how it groups its classes (Table 5.11)."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from curation.sources import frontal103

Sizes = dict[tuple[str, str], int]
"""Pictures by `source_class` and `raw_label`."""


@dataclass(frozen=True)
class Lineage:
    """One of a source's classes at each level, in the source's own words."""

    make: str
    model: str
    source: str


@dataclass(frozen=True)
class Subset:
    title: str
    pictures: int
    classes: dict[str, int]
    """The published number of classes, by level."""
    take: Callable[[Sizes], dict[str, Lineage]]
    """The classes that the thesis keeps, by `source_class`."""


def table(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


_DONGFENG = ("34", "35", "36")  # Fengdu, Fengshen and Fengxing.


def _compcars(sizes: Sizes) -> dict[str, Lineage]:
    """Every picture in the folders of the 431 models, whichever lists the copy has."""
    folders = {
        f"{row['make_id']}/{model}"
        for row in table("compcars.csv")
        for model in row["model_ids"].split()
    }
    kept = {}
    for folder, label in sizes:
        if folder in folders:
            make = "Dongfeng" if folder.split("/")[0] in _DONGFENG else label.split("/")[0].strip()
            kept[folder] = Lineage(make, label, label)
    return kept


_VMMRDB_FOLDERS = 3_040
# Some copies have "_" for " ", which would cut these names short.
_VMMRDB_SPACED = (
    *("alfa romeo", "am general", "aston martin", "can am", "mercedes benz"),
    *("buick_t type", "chevrolet_1 ton", "chevrolet_bel air", "chevrolet_el camino"),
    *("chrysler_fifth avenue", "chrysler_new yorker", "chrysler_pt cruiser"),
    *("dodge_grand caravan", "dodge_rumble bee", "ferrari_360 modena", "fiat_five hundred"),
    *("ford_crown victoria", "ford_five hundred", "ford_grand torino", "ford_rat rod"),
    *("ford_super deluxe", "ford_super duty", "mitsubishi_mighty max", "toyota_1-ton truck"),
)


def _vmmrdb(sizes: Sizes) -> dict[str, Lineage]:
    """The folders that pass the size cut, merged on their first two words."""
    # The thesis says "more than 20", of a subset that VMMRdb's authors give as "20 or more".
    # Its own reading stands unless the other one comes nearer to 3,040 folders, and within 1%.
    off_20, off_21 = (
        abs(sum(size >= least for size in sizes.values()) - _VMMRDB_FOLDERS) for least in (20, 21)
    )
    least = 20 if off_20 < min(off_21, _VMMRDB_FOLDERS / 100) else 21
    respelt = {f"{name.replace(' ', '_')}_": f"{name}_" for name in _VMMRDB_SPACED}
    kept = {}
    for (folder, label), size in sizes.items():
        if size >= least:
            start = next(filter(label.startswith, respelt), "")
            words = (respelt.get(start, "") + label.removeprefix(start)).split("_")
            kept[folder] = Lineage(words[0], "_".join(words[:2]), label)
    return kept


def _frontal103(sizes: Sizes) -> dict[str, Lineage]:
    kept = {}
    for folder, label in sizes:
        make, model = frontal103.make_and_model(label)
        kept[folder] = Lineage(make, f"{make}/{model}", label)
    return kept


SUBSETS = {
    "compcars": Subset("CompCars", 52_083, {"make": 73, "model": 431}, _compcars),
    "vmmrdb": Subset(
        "VMMRdb", 246_290, {"make": 43, "model": 472, "source": _VMMRDB_FOLDERS}, _vmmrdb
    ),
    "frontal103": Subset(
        "Frontal-103",
        frontal103.PICTURES,
        {"make": frontal103.MAKES, "model": frontal103.MODELS, "source": frontal103.CLASSES},
        _frontal103,
    ),
}
