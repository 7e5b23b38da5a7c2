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
TRACK = "same track"
ADVERT = "same advert"
COPIES = (IDENTICAL, EDITED)
"""The evidence that makes two rows copies. Any other only puts them in one group."""

_DOUBTS = {
    Change.COLOUR: "same picture, other colours",
    Change.PATCH: "same picture, partly covered",
}


class Link(NamedTuple):
    a: int
    b: int
    evidence: str
    score: float | None


def to_firsts(first: np.ndarray, evidence: str) -> list[Link]:
    """From each row to the `first` row with the same bytes."""
    later = np.flatnonzero(first != np.arange(len(first)))
    return [Link(a, b, evidence, 1.0) for a, b in np.stack([first[later], later], 1).tolist()]


def of_matches(matches: pd.DataFrame, prints: Fingerprints, alone: np.ndarray) -> list[Link]:
    """Matched frames and boxes as links, the surest first.

    `alone` says of each row whether its photograph has no other vehicle.
    """
    backwards = range(len(alone) - 1, -1, -1)
    framed = dict(zip(prints.row_frame[::-1].tolist(), backwards, strict=True))
    shown = dict(zip(prints.row_subject[::-1].tolist(), backwards, strict=True))

    def is_the_car_in(frame: int, other: int) -> bool:
        """An unboxed picture shows the only vehicle of a boxed frame that it matches."""
        return frame not in shown and other in shown and other in framed and alone[framed[frame]]

    links = []
    columns = (matches[name].tolist() for name in ("a", "b", "score", "change"))
    for a, b, score, change in zip(*columns, strict=True):
        if (a in shown and b in shown) or is_the_car_in(a, b) or is_the_car_in(b, a):
            evidence = _DOUBTS.get(change, EDITED)
        else:
            evidence = PHOTOGRAPH
        first, second = sorted(shown[each] if each in shown else framed[each] for each in (a, b))
        links.append(Link(first, second, evidence, score))
    return sorted(links, key=lambda link: (link.evidence != EDITED, -(link.score or 0), link))


def of_sources(rows: pd.DataFrame, kinds: Mapping[str, str]) -> list[Link]:
    """The rows that their source says are one vehicle. `rows` is indexed by row number."""
    links = []
    for source, its_rows in rows.groupby("source"):
        links += _sharing(its_rows["track"], TRACK)
        if kinds[str(source)] == "vmmrdb":
            links += _sharing(pd.Series(adverts(its_rows["path"].tolist()), its_rows.index), ADVERT)
    return links


def _sharing(keys: pd.Series, evidence: str) -> list[Link]:
    """Link each row to the first with its key and to the one before, in case one is split off."""
    keys = keys.dropna()
    links = []
    first: dict[str, int] = {}
    last: dict[str, int] = {}
    for row, key in zip(keys.index.tolist(), keys.tolist(), strict=True):
        if key in first:
            links += [Link(other, row, evidence, None) for other in sorted({first[key], last[key]})]
        first.setdefault(key, row)
        last[key] = row
    return links
