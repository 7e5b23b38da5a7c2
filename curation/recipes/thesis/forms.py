"""Each published form, and its rows' classes. The work is per class, and never per row."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from curation import taxonomy
from curation.recipes.thesis import fusion
from curation.recipes.thesis.subsets import SUBSETS, Lineage, Sizes, Subset
from manifests.headers import PublishedCount
from manifests.schema import Level


@dataclass(frozen=True)
class Form:
    level: Level
    classes: int
    pictures: dict[str, int]
    """The published number of pictures from each kind of source."""

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(self.pictures)


@dataclass(frozen=True)
class Selection:
    labels: pd.Series
    """Each row's class; null where the form does not hold the row."""
    partial: tuple[str, ...]
    counts: tuple[PublishedCount, ...]
    splits: pd.Series | None = None
    """The thesis publishes no lists, only the ratio 70/30."""


def _subset(kind: str, level: Level) -> Form:
    return Form(level, SUBSETS[kind].classes[level], {kind: SUBSETS[kind].pictures})


FORMS: dict[str, Form] = {
    "thesis-fusion-makers": Form(
        "make", 27, {"compcars": 28_960, "vmmrdb": 198_644, "frontal103": 38_229}
    ),
    "thesis-fusion-models": Form(
        "model", 75, {"compcars": 13_211, "vmmrdb": 72_142, "frontal103": 15_982}
    ),
    "thesis-compcars-makers": _subset("compcars", "make"),
    "thesis-compcars-models": _subset("compcars", "model"),
    "thesis-vmmrdb-makers": _subset("vmmrdb", "make"),
    "thesis-vmmrdb-models": _subset("vmmrdb", "model"),
    "thesis-vmmrdb-3040": _subset("vmmrdb", "source"),
    "thesis-frontal103-makers": _subset("frontal103", "make"),
    "thesis-frontal103-models": _subset("frontal103", "model"),
    "thesis-frontal103-ultra": _subset("frontal103", "source"),
}

_PICTURES_TOLERANCE = 0.01  # A few unreadable files do not make a copy partial.


def select(name: str, vehicles: pd.DataFrame) -> Selection:
    """Label `vehicles`, which are sources' rows with a column `kind`, as the form `name` does."""
    form = FORMS[name]
    is_fusion = len(form.kinds) > 1
    rows = vehicles[["kind", "raw_label"]].assign(
        folder=vehicles["source_class"].astype("str").fillna(vehicles["raw_label"])
    )
    groups = rows.groupby(["kind", "folder", "raw_label"], dropna=False, sort=False)
    sizes = groups.size().to_dict()

    labels: dict[tuple[str, str], str] = {}
    partial: list[str] = []
    for kind in form.kinds:
        own: Sizes = {
            (folder, label): size
            for (its_kind, folder, label), size in sizes.items()
            if its_kind == kind and isinstance(label, str)
        }
        if not own:
            partial.append(f"{SUBSETS[kind].title} is not among the sources.")
            continue
        kept = SUBSETS[kind].take(own)
        partial += _differences(SUBSETS[kind], kept, own)
        if is_fusion:
            classes, unmatched = fusion.assign(form.level, kind, kept)
            partial += unmatched
        else:
            classes = _classes(kept, form.level, kind)
        labels |= {(kind, folder): label for folder, label in classes.items()}

    pictures: Counter[str] = Counter()
    for key, size in sizes.items():
        pictures[key[0]] += size * (key[:2] in labels)
    by_group = pd.array([labels.get(key[:2]) for key in sizes], dtype="str")
    return Selection(
        pd.Series(by_group.take(groups.ngroup().to_numpy()), index=vehicles.index),
        tuple(partial),
        _counts(form, len(set(labels.values())), pictures),
    )


def _classes(kept: dict[str, Lineage], level: Level, kind: str) -> dict[str, str]:
    """Each folder's class, under the taxonomy's name so that other manifests' classes match it.

    Classes that the taxonomy would merge, such as bmw_325i and bmw_328i, keep their own names.
    """
    classes = {folder: getattr(lineage, level) for folder, lineage in kept.items()}
    if level == "source":
        return classes
    names = taxonomy.load()
    votes: dict[str, Counter[str | None]] = {}
    # A make is named by its models: CompCars' SAAB, by its D70, is not Saab.
    for own, model in sorted({(classes[folder], kept[folder].model) for folder in kept}):
        car = names.resolve(model, kind=kind)
        name = car.make if level == "make" else car.model and f"{car.make} {car.model}"
        votes.setdefault(own, Counter())[name] += 1
    canonical = {own: counter.most_common(1)[0][0] for own, counter in votes.items()}
    uses = Counter(canonical.values())
    renamed = {
        own: name
        for own, name in canonical.items()
        if name and uses[name] == 1 and name not in canonical
    }
    return {folder: renamed.get(own, own) for folder, own in classes.items()}


def _differences(subset: Subset, kept: dict[str, Lineage], sizes: Sizes) -> list[str]:
    """A sentence if the copy is not the one that the thesis describes."""
    words = {"make": "makes", "model": "models", "source": "class folders"}
    figures = [
        (len({getattr(lineage, level) for lineage in kept.values()}), published, words[level])
        for level, published in subset.classes.items()
    ]
    figures = [figure for figure in figures if figure[0] != figure[1]]
    pictures = sum(size for (folder, _), size in sizes.items() if folder in kept)
    if abs(pictures - subset.pictures) > _PICTURES_TOLERANCE * subset.pictures:
        figures.append((pictures, subset.pictures, "pictures"))
    found = "; ".join(f"{ours:,} {what}, not {published:,}" for ours, published, what in figures)
    return [f"By the thesis's rules, this copy of {subset.title} gives {found}."] if found else []


def _counts(form: Form, classes: int, pictures: Counter[str]) -> tuple[PublishedCount, ...]:
    figures = [
        ("classes", form.classes, classes),
        ("pictures", sum(form.pictures.values()), pictures.total()),
    ]
    if len(form.kinds) > 1:
        figures += [
            (f"pictures from {SUBSETS[kind].title}", published, pictures[kind])
            for kind, published in form.pictures.items()
        ]
    return tuple(PublishedCount(what=w, published=p, ours=o) for w, p, o in figures)
