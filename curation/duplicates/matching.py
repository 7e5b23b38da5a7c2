"""Which frames and boxes are one picture: search, verification, and limits on crowds and chains.

A subject is a whole frame or one box. It has one thumbnail, or two if it has a plain border.
"""

from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from curation.duplicates.search import candidates
from curation.duplicates.verification import Change, verify
from curation.scan.fingerprints import Fingerprints

MOST_HOPS = 3
"""A subject joins a cluster only if this few matches lead to it from the cluster's centre."""
_MOST_ROUNDS = 12
_LARGEST_CROWD = np.array([np.inf, np.inf, 12, 4, 4, 0])
"""By `Change`. More pictures than this that differ in that way share a backdrop, not a car."""


def matches(prints: Fingerprints, searched: np.ndarray) -> pd.DataFrame:
    """Subjects `a` and `b` with their `score` and `change`, among the thumbnails `searched`.

    A thumbnail has few candidates, so many copies of one picture fall into several clusters. The
    clusters' centres are then matched with each other, round after round until none are joined.
    """
    count = len(prints.subject)
    only_scenery = np.ones(count, bool)
    only_scenery[prints.row_subject] = False
    crowd = np.zeros(count, np.int64)
    found = []
    for _ in range(_MOST_ROUNDS):
        pairs = candidates(prints.thumbnails["grey"], prints.picture, searched)
        pairs = _by_subject(verify(prints.thumbnails, pairs), prints.subject)
        # Where both frames have boxes, only the boxes can show that the vehicles are the same.
        scenery = only_scenery[pairs["a"]] & only_scenery[pairs["b"]]
        pairs["change"] = np.maximum(pairs["change"], scenery * Change.PATCH)
        component = _components(pairs, count)
        crowd = np.maximum(crowd, _crowds(pairs, component))
        around = np.maximum(crowd[pairs["a"]], crowd[pairs["b"]])
        slight = (pairs["change"] == Change.MARK) | (
            (pairs["change"] == Change.TRACE) & (around > _LARGEST_CROWD[Change.PATCH])
        )
        pairs.loc[slight & _among_patches(pairs, component), "change"] = Change.PATCH
        pairs = pairs[around <= _LARGEST_CROWD[pairs["change"]]]

        centre = _centres(pairs, count)
        found.append(pairs[centre[pairs["a"]] == centre[pairs["b"]]])
        if pairs.empty:
            break
        searched = searched[np.isin(prints.subject[searched], centre[pairs[["a", "b"]].to_numpy()])]
    return pd.concat(found, ignore_index=True)


def _by_subject(pairs: pd.DataFrame, subject: np.ndarray) -> pd.DataFrame:
    """The best match of each pair of subjects."""
    a, b = np.sort([subject[pairs["a"]], subject[pairs["b"]]], axis=0)
    pairs = pairs.assign(a=a, b=b).sort_values(["score", "a", "b"], ascending=[False, True, True])
    return pairs.drop_duplicates(["a", "b"])


def _components(pairs: pd.DataFrame, count: int) -> np.ndarray:
    edges = coo_array((np.ones(len(pairs)), (pairs["a"], pairs["b"])), shape=(count, count))
    return connected_components(edges, directed=False)[1]


def _among_patches(pairs: pd.DataFrame, component: np.ndarray) -> np.ndarray:
    """Where most differences look like small vehicles, the rest are not taken for watermarks."""
    where, change = component[pairs["a"]], pairs["change"].to_numpy()
    marks, patches = (
        np.bincount(where[chosen], minlength=len(component))[where]
        for chosen in (change == Change.MARK, change >= Change.PATCH)
    )
    return patches > marks


def _crowds(pairs: pd.DataFrame, component: np.ndarray) -> np.ndarray:
    """For each subject, how many visibly different pictures its matches lead to."""
    different = np.unique(_centres(pairs[pairs["change"] == Change.NOTHING], len(component)))
    return np.bincount(component[different], minlength=len(component))[component]


def _centres(pairs: pd.DataFrame, count: int) -> np.ndarray:
    """For each subject, the centre of its cluster. Those with most matches become centres first."""
    neighbours = defaultdict(list)
    for a, b in zip(pairs["a"].tolist(), pairs["b"].tolist(), strict=True):
        neighbours[a].append(b)
        neighbours[b].append(a)
    taken: dict[int, int] = {}
    for start in sorted(neighbours, key=lambda subject: (-len(neighbours[subject]), subject)):
        if start not in taken:
            taken[start], rim = start, {start}
            for _ in range(MOST_HOPS):
                rim = {far for near in rim for far in neighbours[near] if far not in taken}
                taken.update(dict.fromkeys(rim, start))
    centre = np.arange(count)
    centre[list(taken)] = list(taken.values())
    return centre
