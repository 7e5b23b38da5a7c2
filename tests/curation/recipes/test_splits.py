import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curation.recipes import splits
from curation.recipes.recipe import SplitRule
from manifests.schema import vehicle_id

KEYS = splits.id_keys(pd.Series([vehicle_id("cars", f"{n}.jpg") for n in range(50_000)]))


def test_the_hash_is_splitmix64():
    # The reference generator's first output for the seed 1234567.
    assert splits._mix(np.array([1234567], np.uint64))[0] == 6457827717110365317


def test_test_is_three_tenths_and_val_a_tenth_of_the_rest():
    shares = splits.assign(KEYS, 0, SplitRule()).value_counts(normalize=True)
    assert shares.to_dict() == pytest.approx({"train": 0.63, "val": 0.07, "test": 0.3}, abs=0.006)


def test_a_cap_keeps_the_shares_of_the_splits():
    first = np.argsort(splits.cap_order(KEYS, 0))[:5000]
    assert (splits.assign(KEYS[first], 0, SplitRule()) == "test").mean() == pytest.approx(
        0.3, abs=0.02
    )


@given(st.lists(st.integers(0, 499), min_size=1), st.integers(0, 2**63 - 1))
def test_a_rows_split_does_not_depend_on_the_other_rows(some, seed):
    whole = splits.assign(KEYS[:500], seed, SplitRule()).to_numpy()
    assert list(splits.assign(KEYS[some], seed, SplitRule())) == list(whole[some])


def test_drives_that_share_a_group_are_one_unit():
    drives = pd.Series(["a", "a", "b", "b", "c", None])
    assert list(splits.first_of_unit(np.array([0, 1, 1, 3, 4, 5]), drives)) == [0, 0, 0, 0, 4, 5]
