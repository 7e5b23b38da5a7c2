"""95% intervals for an accuracy whose rows come in groups."""

import math

import numpy as np
import pandas as pd

_RESAMPLES = 4000
_Z = 1.959964


def interval(correct: np.ndarray, groups: pd.Series) -> tuple[float, float]:
    """A percentile bootstrap over groups, widened to Wilson's interval where that is wider.

    Alone, the bootstrap would claim certainty for three rows that are all right.
    """
    codes = pd.factorize(groups)[0]
    sizes, rights = np.bincount(codes), np.bincount(codes, correct).astype(np.int64)
    # Groups with the same size and score are interchangeable, so draw how many of each kind.
    base = sizes.max() + 1
    kinds, counts = np.unique(sizes * base + rights, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(sizes), counts / len(sizes), _RESAMPLES)
    low, high = np.quantile(draws @ (kinds % base) / (draws @ (kinds // base)), [0.025, 0.975])
    least, most = wilson(float(correct.mean()), len(sizes) if low == high else len(correct))
    return min(float(low), least), max(float(high), most)


def wilson(share: float, count: int) -> tuple[float, float]:
    centre = share + _Z**2 / (2 * count)
    reach = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    scale = 1 + _Z**2 / count
    return max(0.0, (centre - reach) / scale), min(1.0, (centre + reach) / scale)
