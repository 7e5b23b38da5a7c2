"""Each reason to think that two rows belong together. Rows are numbered in the order of ids."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from curation.duplicates.adverts import adverts
from curation.duplicates.verification import Change
from curation.scan.fingerprints import Fingerprints

IDENTICAL = "identical bytes"
EDITED = "same picture, edited"
PHOTOGRAPH = "same photograph"
CHAIN = "chain of like pictures"
TRACK = "same track"
ADVERT = "same advert"
COPIES = (IDENTICAL, EDITED)
"""The evidence that makes two rows copies. Any other only puts them in one group."""

_DOUBTS = {
    Change.COLOUR: "same picture, other colours",
    Change.PATCH: "same picture, partly covered",
    Change.STICKER: "same picture, partly covered",
}


class Link(NamedTuple):
    a: int
    b: int
    evidence: str
    score: float | None
    one_vehicle: bool = True
    """False if all that it shows is one photograph, which may hold several vehicles."""


def to_firsts(first: np.ndarray, evidence: str) -> list[Link]:
    """From each row to the `first` row with the same bytes."""
    later = np.flatnonzero(first != np.arange(len(first)))
    return [Link(a, b, evidence, 1.0) for a, b in np.stack([first[later], later], 1).tolist()]


def of_matches(
    matches: pd.DataFrame, prints: Fingerprints, vehicle: np.ndarray, place: np.ndarray
) -> list[Link]:
    """Matched frames and boxes as links, the surest first. `place` is from `scenes.places`."""
    frames, subjects, places = (
        each.tolist() for each in (prints.row_frame, prints.row_subject, place)
    )
    shown: dict[int, int] = {}
    framed: dict[int, dict[int, int]] = {}
    matched = np.isin(prints.picture[prints.row_frame], prints.picture[matches[["a", "b"]]])
    for row in np.flatnonzero(matched).tolist():
        shown.setdefault(subjects[row], row)
        framed.setdefault(frames[row], {}).setdefault(places[row], row)
    # Rows told apart only by their keypoints share a subject, whose matches name none of them.
    vehicles = pd.Series(vehicle[matched]).groupby(prints.row_subject[matched]).nunique()
    shared = set(vehicles.index[vehicles > 1])

    links = []
    columns = (matches[name].tolist() for name in ("a", "b", "score", "change", "chained"))
    for a, b, score, change, chained in zip(*columns, strict=True):
        ones, others = (
            {places[shown[each]]: shown[each]} if each in shown else framed[each] for each in (a, b)
        )
        common = None if {a, b} & shared else min(ones.keys() & others.keys(), default=None)
        rows = sorted(
            min(each.values()) if common is None else each[common] for each in (ones, others)
        )
        # An unboxed picture may show the vehicle of a boxed frame. Two boxes speak for themselves.
        direct = a in shown and b in shown
        unboxed = any(each in shown and each in framed for each in (a, b))
        if common is not None and (direct or unboxed):
            evidence = _DOUBTS.get(change, CHAIN if chained else EDITED)
        else:
            evidence = PHOTOGRAPH
        links.append(
            Link(rows[0], rows[1], evidence, score, common is not None and (direct or not unboxed))
        )
    return sorted(links, key=lambda link: (link.evidence != EDITED, -(link.score or 0), link))


def sets_of_sources(rows: pd.DataFrame, kinds: Mapping[str, str]) -> dict[str, pd.Series]:
    """By evidence, a number that rows share if their source says that they are one vehicle."""
    titles = pd.Series(None, rows.index, object)
    for source, paths in rows.groupby("source")["path"]:
        if kinds[str(source)] == "vmmrdb":
            titles[paths.index] = adverts(paths.tolist())
    return {
        evidence: keys.groupby([rows["source"], keys]).ngroup().dropna()
        for evidence, keys in ((TRACK, rows["track"]), (ADVERT, titles))
    }


def of_sources(sets: Mapping[str, pd.Series], wanted: np.ndarray) -> list[Link]:
    """Links within each of `sets_of_sources`, among the rows `wanted`."""
    return [
        link for name, keys in sets.items() for link in _sharing(keys[wanted[keys.index]], name)
    ]


def _sharing(keys: pd.Series, evidence: str) -> list[Link]:
    """Link each row to the first with its key and to the one before, in case one is split off."""
    links = []
    first: dict[float, int] = {}
    last: dict[float, int] = {}
    for row, key in zip(keys.index.tolist(), keys.tolist(), strict=True):
        if key in first:
            links += [Link(other, row, evidence, None) for other in sorted({first[key], last[key]})]
        first.setdefault(key, row)
        last[key] = row
    return links
