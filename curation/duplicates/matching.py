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
LARGEST_CROWD = 60
"""More pictures than this that differ in one spot share a backdrop, and not a car."""
_MOST_MARKED = 12  # In a larger crowd, what looks like lettering may be a vehicle.
_FEW = 4
_LEAST_IN_TRAFFIC = 0.99  # A shared backdrop lifts the score of two like cars.


def matches(prints: Fingerprints, searched: np.ndarray) -> pd.DataFrame:
    """Subjects `a` and `b` with the columns of `verify`, among the thumbnails `searched`.

    A thumbnail has few candidates, so many copies of one picture fall into several clusters. The
    clusters' centres are then matched with each other, round after round until none are joined.
    A match between the rims of two clusters is `chained`, and kept only in a short chain.
    """
    count = len(prints.subject)
    only_scenery = np.ones(count, bool)
    only_scenery[prints.row_subject] = False
    seen, found = [], []
    for _ in range(_MOST_ROUNDS):
        pairs = candidates(prints.thumbnails["grey"], prints.picture, searched)
        pairs = _by_subject(verify(prints.thumbnails, pairs), prints.subject)
        seen.append(pairs.assign(scenery=only_scenery[pairs["a"]] & only_scenery[pairs["b"]]))
        # Earlier rounds count too, or crowds under the limit would add up to one far over it.
        pairs = _believed(seen[-1], pd.concat(seen), count)
        centre = _centres(pairs, count)
        found.append(pairs.assign(chained=centre[pairs["a"]] != centre[pairs["b"]]))
        if pairs.empty:
            break
        searched = searched[np.isin(prints.subject[searched], centre[pairs[["a", "b"]].to_numpy()])]
    pairs = pd.concat(found, ignore_index=True)
    component = _components(pairs, count)
    short = np.bincount(component)[component[pairs["a"]]] <= LARGEST_CROWD
    return pairs[short | ~pairs["chained"]]


def _by_subject(pairs: pd.DataFrame, subject: np.ndarray) -> pd.DataFrame:
    """The best match of each pair of subjects."""
    a, b = np.sort([subject[pairs["whole"]], subject[pairs["part"]]], axis=0)
    pairs = pairs.assign(a=a, b=b).sort_values(["score", "a", "b"], ascending=[False, True, True])
    return pairs.drop_duplicates(["a", "b"])


def _believed(pairs: pd.DataFrame, seen: pd.DataFrame, count: int) -> pd.DataFrame:
    """The pairs that a shared backdrop does not explain. Doubtful ones become patches."""
    a, change, scenery = (pairs[name].to_numpy() for name in ("a", "change", "scenery"))
    component = _components(seen, count)
    # Vehicles may be too small to show in a frame, so no two boxed frames count as one picture.
    looks = np.unique(_centres(seen[(seen["change"] == Change.NOTHING) & ~seen["scenery"]], count))
    crowd = _crowds(component, looks)[a]
    close_crowd = _crowds(_components(seen[seen["change"] <= Change.PATCH], count), looks)[a]
    among_patches = _among_patches(seen, component)[a]

    traffic = among_patches & (crowd > _FEW)
    sure = ~scenery & ((change == Change.NOTHING) | ((change == Change.TRACE) & ~traffic))
    # Where both frames have boxes, the boxes show better whether the vehicles are the same.
    small = (crowd <= LARGEST_CROWD) & (change < Change.VEHICLE) & ~(scenery & traffic)
    # One photograph from a busy studio has its own watermarked copies.
    marked = ~scenery & (change <= Change.MARK) & (close_crowd <= _MOST_MARKED)
    lettered = (change == Change.MARK) & ~among_patches & (crowd <= _MOST_MARKED)
    doubtful = (change <= Change.MARK) & ~sure & ~lettered
    doubtful |= (change <= Change.MARK) & traffic & (pairs["score"].to_numpy() < _LEAST_IN_TRAFFIC)
    return pairs.assign(change=np.where(doubtful, Change.PATCH, change))[sure | small | marked]


def _components(pairs: pd.DataFrame, count: int) -> np.ndarray:
    edges = coo_array((np.ones(len(pairs)), (pairs["a"], pairs["b"])), shape=(count, count))
    return connected_components(edges, directed=False)[1]


def _among_patches(pairs: pd.DataFrame, component: np.ndarray) -> np.ndarray:
    """For each subject, whether most differences around it look like vehicles, not watermarks."""
    where, change = component[pairs["a"]], pairs["change"].to_numpy()
    slight = (change == Change.MARK) | (pairs["scenery"].to_numpy() & (change < Change.MARK))
    marks, patches = (
        np.bincount(where[chosen], minlength=len(component))[component]
        for chosen in (slight, change >= Change.PATCH)
    )
    return patches > marks


def _crowds(component: np.ndarray, looks: np.ndarray) -> np.ndarray:
    """For each subject, how many visibly different pictures its matches lead to."""
    return np.bincount(component[looks], minlength=len(component))[component]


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
