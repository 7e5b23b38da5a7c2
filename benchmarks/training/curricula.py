"""Which rows each epoch draws, from section 4.1.3.1 of Corrales Sánchez (2021)."""

import numpy as np
import pandas as pd

from benchmarks.training.config import Config


def class_order(config: Config, recalls: np.ndarray) -> np.ndarray:
    """The classes as a progressive run adds them, given a plain run's recall on the `val` rows.

    A class with no such row, whose recall is NaN, goes in the middle. Chance breaks ties.
    """
    shuffled = np.random.default_rng(config.seed).permutation(len(recalls))
    if config.class_order == "random":
        return shuffled
    known = np.nan_to_num(recalls, nan=np.nanmedian(recalls))
    easy_first = shuffled[np.argsort(-known[shuffled], kind="stable")]
    return easy_first if config.class_order == "easy-first" else easy_first[::-1]


def joining_epochs(config: Config, order: np.ndarray) -> np.ndarray:
    """For each class, the epoch in which it is first shown."""
    return np.argsort(order) // config.classes_per_epoch


def drawn(config: Config, sources: pd.Series, random: np.random.Generator) -> np.ndarray:
    """An epoch of as many rows as there are, shuffled, as positions in `sources`.

    With `source_balance`, small sources' rows are repeated and large ones' skipped, as evenly as
    whole numbers allow.
    """
    order = random.permutation(len(sources))
    if not config.source_balance:
        return order
    codes = pd.factorize(sources)[0][order]
    weights = np.bincount(codes)[codes] ** -float(config.source_balance)
    ends = np.cumsum(weights) * len(order) / weights.sum()
    chosen = np.searchsorted(ends[:-1], np.arange(len(order)) + random.random(), side="right")
    return random.permutation(order[chosen])
