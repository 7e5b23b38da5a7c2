"""Splits and caps as hashes of ids, so that no row's place depends on another's label."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from curation.recipes.recipe import SplitRule
from manifests.schema import ID_DIGITS, SPLITS

_SPLIT, _CAP = 1, 2


def id_keys(ids: pd.Series) -> NDArray[np.uint64]:
    """The hash that ends each id, as a number."""
    digits = "".join(ids.str[-ID_DIGITS:].tolist())
    return np.frombuffer(bytes.fromhex(digits), ">u8").astype(np.uint64)


def assign(keys: NDArray[np.uint64], seed: int, rule: SplitRule) -> pd.Series:
    """The split of each key. A larger `rule.test` only ever adds to the test rows."""
    draw = _uniform(keys, seed, _SPLIT)
    edges = [rule.test, rule.test + (1 - rule.test) * rule.val]
    return pd.Series(SPLITS[::-1], dtype="str").take(np.searchsorted(edges, draw, side="right"))


def cap_order(keys: NDArray[np.uint64], seed: int) -> NDArray[np.float64]:
    """A number to sort by that is independent of the split, so that a cap keeps its shares."""
    return _uniform(keys, seed, _CAP)


def first_of_unit(group_at: NDArray[np.int64], unit: pd.Series) -> NDArray[np.int64]:
    """For each row, the first row that it is joined to by groups and `unit` (such as a drive)."""
    if unit.isna().all():
        return group_at
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = np.arange(len(group_at))
    codes, units = pd.factorize(unit)
    has = codes >= 0
    ends = np.r_[rows, rows[has]], np.r_[group_at, len(rows) + codes[has]]
    size = len(rows) + len(units)
    graph = coo_array((np.ones(len(ends[0]), bool), ends), shape=(size, size))
    component = connected_components(graph, directed=False)[1][: len(rows)]
    return pd.Series(rows).groupby(component).transform("min").to_numpy()


def _uniform(keys: NDArray[np.uint64], seed: int, purpose: int) -> NDArray[np.float64]:
    salt = _mix(_mix(np.array([seed], np.uint64)) + np.uint64(purpose))
    return (_mix(keys ^ salt) >> np.uint64(11)) / 2.0**53


def _mix(x: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64. Changing it would move every row of every published split."""
    x = x + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))
