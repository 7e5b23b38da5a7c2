"""The out-of-fold probe, on features whose classes are known."""

import numpy as np
import pandas as pd
import torch

from benchmarks.doubts.probe import out_of_fold


def clusters(classes=5, each=60, seed=0):
    random = torch.Generator().manual_seed(seed)
    y = torch.arange(classes).repeat(each)
    x = torch.randn(classes, 48, generator=random)[y] + torch.randn(len(y), 48, generator=random)
    return x, pd.Series([f"class {n}" for n in y.tolist()]), pd.Series(range(len(y)))


def test_wrong_labels_are_believed_least_and_the_true_one_is_suggested():
    x, truth, groups = clusters()
    labels, wrong = truth.copy(), np.arange(0, 300, 21)
    labels[wrong] = truth[wrong + 1].array
    found = out_of_fold(x, labels, groups)
    assert {*found["belief"].nsmallest(len(wrong)).index} == {*wrong}
    assert found["suggestion"][wrong].tolist() == truth[wrong].tolist()


def test_no_label_of_its_own_group_reaches_a_row():
    x, labels, groups = clusters()
    x[1:10], groups[:10] = x[0], 0
    before = out_of_fold(x, labels, groups)
    labels[:10] = "class 3"
    after = out_of_fold(x, labels, groups)
    assert {*before["suggestion"][:10], *after["suggestion"][:10]} == {"class 0"}


def test_random_labels_are_not_learnt_by_heart():
    x = torch.randn(200, 400, generator=torch.Generator().manual_seed(0))
    labels = pd.Series(np.random.default_rng(0).choice([*"abcd"], 200))
    found = out_of_fold(x, labels, pd.Series(range(200)))
    assert (found["suggestion"] == labels).mean() < 0.35
    assert found["confidence"].max() < 0.5


def test_a_picture_unlike_its_class_is_the_strangest():
    x, labels, groups = clusters()
    x[7] = torch.randn(48, generator=torch.Generator().manual_seed(9))
    assert out_of_fold(x, labels, groups)["strangeness"].idxmax() == 7


def test_an_unlabelled_row_gets_a_suggestion_and_a_class_of_one_is_not_doubted():
    x, labels, groups = clusters()
    labels[0], labels[1] = None, "alone"
    found = out_of_fold(x, labels, groups)
    assert found["suggestion"][0] == "class 0"
    assert found["belief"].isna().tolist() == [True, True, *[False] * 298]
