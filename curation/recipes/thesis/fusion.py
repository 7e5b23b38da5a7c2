"""Which of a source's classes the thesis puts in each class of Fusion (its section 4.2.2).

The tables have a row per class, under the taxonomy's name and the thesis's, and a column per
source, whose members are parted by ";". A member of Frontal-103 is `POSITION=NAME`: its place in
the thesis's sorted list, and its name if that was published.
"""

import re
import unicodedata
from collections.abc import Iterable

from curation import taxonomy
from curation.recipes.thesis.subsets import SUBSETS, Lineage, table
from curation.sources import frontal103

_TABLES = {"make": "fusion_makers.csv", "model": "fusion_models.csv"}
_SHOWN = 6


def assign(level: str, kind: str, kept: dict[str, Lineage]) -> tuple[dict[str, str], list[str]]:
    """The Fusion class of each of `kept` that has one, and sentences on what was not found."""
    members = {
        member: row["class"] for row in table(_TABLES[level]) for member in row[kind].split(";")
    }
    if kind == "frontal103":
        return _assign_frontal(level, members, kept)
    if kind == "compcars":
        keys = {folder: folder.split("/")[0] if level == "make" else folder for folder in kept}
    else:
        keys = {folder: getattr(lineage, level) for folder, lineage in kept.items()}
    found = set(keys.values())
    absent = [f"{key} ({name})" for key, name in members.items() if key not in found]
    labels = {folder: members[key] for folder, key in keys.items() if key in members}
    return labels, _not_found(kind, absent)


def _assign_frontal(
    level: str, members: dict[str, str], kept: dict[str, Lineage]
) -> tuple[dict[str, str], list[str]]:
    makes = sorted({lineage.make for lineage in kept.values()})
    models = sorted({lineage.model for lineage in kept.values()}, key=lambda name: name.split("/"))
    in_order = makes if level == "make" else models
    by_key: dict[tuple[str, str], list[str]] = {}
    for own in in_order:
        by_key.setdefault((own.partition("/")[0], _model_key(own)), []).append(own)

    names = taxonomy.load()
    chosen: dict[str, str] = {}
    absent, unnamed, in_place = [], {}, []
    for member, label in members.items():
        position, _, name = member.partition("=")
        if not name:
            unnamed[int(position)] = label
            continue
        spellings = _spellings(name.partition("/")[0], makes, names)
        matches = [own for make in spellings for own in by_key.get((make, _model_key(name)), ())]
        chosen |= dict.fromkeys(matches, label)
        if matches:
            in_place.append(matches == in_order[int(position) : int(position) + 1])
        else:
            absent.append(name)

    sentences = _not_found("frontal103", absent)
    without = f"Frontal-103 adds nothing to {_some(dict.fromkeys(unnamed.values()))}: the thesis "
    without += "gives these only by sorted position, and this copy "
    if (len(makes), len(models)) != (frontal103.MAKES, frontal103.MODELS):
        sentences.append(
            f"{without}does not have exactly {frontal103.MAKES} makes and "
            f"{frontal103.MODELS:,} models."
        )
    elif not all(in_place) or len(in_place) <= len(absent):
        sentences.append(f"{without}does not sort the named classes to the thesis's positions.")
    else:
        chosen |= {in_order[position]: label for position, label in unnamed.items()}
    named = {folder: getattr(lineage, level) for folder, lineage in kept.items()}
    return {folder: chosen[own] for folder, own in named.items() if own in chosen}, sentences


def _spellings(make: str, makes: list[str], names: taxonomy.Taxonomy) -> list[str]:
    """The copy's names for a make: the thesis's own, or else the taxonomy's aliases of it."""
    same = [own for own in makes if _letters(own) == _letters(make)]
    canonical = names.resolve(make).make
    return same or [
        own for own in makes if names.is_make(own) and names.resolve(own).make == canonical
    ]


def _model_key(name: str) -> str:
    """What "Mazda/Mazda3" and "MAZDA/3" have in common. It is empty for a make alone."""
    make, _, model = name.partition("/")
    return _letters(model).removeprefix(_letters(make)) or _letters(model)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name)).casefold()


def _not_found(kind: str, absent: list[str]) -> list[str]:
    title = SUBSETS[kind].title
    sentence = f"Nothing in {title} matches {len(absent)} of the thesis's members: {_some(absent)}."
    return [sentence] if absent else []


def _some(names: Iterable[str]) -> str:
    names = list(names)
    more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
    return ", ".join(names[:_SHOWN]) + more
