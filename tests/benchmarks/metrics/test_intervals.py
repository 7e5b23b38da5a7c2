import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from benchmarks.metrics.intervals import interval, wilson


@given(st.integers(1, 500).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n))))
def test_wilson_equals_scipy(counts):
    right, count = counts
    expected = binomtest(right, count).proportion_ci(method="wilson")
    assert wilson(right / count, count) == pytest.approx(tuple(expected), abs=1e-6)


def test_ten_photographs_of_each_car_narrow_no_interval():
    correct = np.arange(100) < 70
    alone = interval(correct, pd.Series(range(100)))
    tenfold = interval(correct.repeat(10), pd.Series(range(100)).repeat(10))
    assert tenfold == pytest.approx(alone, abs=0.02)
    assert interval(np.ones(30, bool), pd.Series([0, 1, 2] * 10)) == pytest.approx(wilson(1, 3))


def test_intervals_cover_the_truth_of_grouped_rows_95_times_in_100():
    random = np.random.default_rng(0)
    covered = 0
    for _ in range(300):
        groups = np.arange(80).repeat(random.integers(1, 8, 80))
        low, high = interval(
            random.random(len(groups)) < random.beta(0.7, 0.3, 80)[groups], pd.Series(groups)
        )
        covered += low <= 0.7 <= high
    assert 0.92 <= covered / 300 <= 0.98
