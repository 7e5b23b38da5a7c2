import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support, top_k_accuracy_score

from benchmarks.metrics import answers, classes, confidence
from benchmarks.training.runs import PREDICTIONS

PAIRS = st.lists(st.tuples(st.sampled_from("ABC"), st.sampled_from("ABCD")), min_size=1)


def answered(truth, ranked, sure=None, **columns):
    sure = sure or [each and [None] * len(each) for each in ranked]
    saved = pa.table(
        {
            name: pa.array(values, PREDICTIONS.field(name).type)
            for name, values in (("labels", ranked), ("confidences", sure))
        }
    )
    return answers.answered(pd.DataFrame({"label": list(truth), "source": "s", **columns}), saved)


def first(truth, said, sure=None, **columns):
    return answered(truth, [[s] for s in said], sure and [[s] for s in sure], **columns)


@pytest.mark.filterwarnings("ignore:A single label")
@settings(max_examples=30)
@given(PAIRS)
def test_precision_recall_their_means_and_confusions_equal_scikit_learn(pairs):
    truth, said = zip(*pairs, strict=True)
    rows = first(truth, said)
    found = classes.per_class(rows)
    precision, recall, _, support = precision_recall_fscore_support(
        truth, said, zero_division=np.nan
    )
    ours = np.array([(c.precision, c.recall, c.rows) for c in found], float)
    np.testing.assert_allclose(ours.T, [precision, recall, support])

    means = classes.averages(found)
    for prefix, average in (("", "macro"), ("weighted_", "weighted")):
        expected = precision_recall_fscore_support(
            truth, said, labels=sorted(set(truth)), average=average, zero_division=0
        )
        assert (means[f"{prefix}precision"], means[f"{prefix}recall"]) == pytest.approx(
            expected[:2]
        )
    expected, names = confusion_matrix(truth, said), [c.label for c in found]
    for pair in classes.confusions(rows).itertuples():
        assert pair.rows == expected[names.index(pair.label), names.index(pair.predicted)]


@pytest.mark.parametrize("k", [1, 3, 5])
def test_top_k_equals_scikit_learn(k):
    random, names = np.random.default_rng(k), np.array(list("ABCDEFGHI"))
    scores, truth = random.random((200, 9)), random.choice(names, 200)
    rows = answered(truth, names[np.argsort(-scores)[:, :5]].tolist())
    assert (rows["rank"] <= k).mean() == top_k_accuracy_score(truth, scores, k=k, labels=names)


def test_a_row_with_no_answer_is_wrong_and_shifts_no_other():
    rows = answered("AAB", [["B", "A", "A"], None, ["B"]])
    assert rows["rank"].tolist() == [2, np.inf, 1]
    assert [(c.label, c.predicted, c.recall) for c in classes.per_class(rows)] == [
        ("A", 0, 0),
        ("B", 2, 1),
    ]


def test_a_row_with_no_view_is_in_no_slice():
    rows = first("AAAA", "ABAA", view=["front", "front", "rear", None])
    assert answers.sliced(rows, "view") == {
        "front": answers.Slice(2, 0.5),
        "rear": answers.Slice(1, 1.0),
    }


def test_a_track_answers_by_summed_confidence_or_else_by_vote():
    # Track 1 sums to A 1.7, B 1.3, though B comes first twice. Track 2 is wrong either way.
    ranked = [["A", "B"], ["B", "A"], ["B", "A"], ["A", "B"], ["B", "A"]]
    sure = [[0.9, 0.1], [0.6, 0.4], [0.6, 0.4], [0.7, 0.3], [0.9, 0.1]]
    track = ["1", "1", "1", "2", None]
    assert answers.by_track(answered("AAABB", ranked, sure, track=track)) == answers.Slice(2, 0.5)
    assert answers.by_track(answered("AAABB", ranked, track=track)) == answers.Slice(2, 0.0)
    assert answers.by_track(answered("AAABB", ranked, track=list("12345"))) is None


def test_two_sources_tracks_of_one_number_are_two():
    rows = first("AAAA", "AABB", track=["1"] * 4).assign(source=list("sstt"))
    assert answers.by_track(rows) == answers.Slice(2, 0.5)


def test_confidence_and_coverage_equal_worked_values():
    rows = first("AAAAA", "AABAB", [0.95, 0.9, 0.8, 0.55, 0.4])
    assert confidence.mean(rows, correct=True) == pytest.approx(0.8)
    assert confidence.mean(rows, correct=False) == pytest.approx(0.6)
    steps = confidence.coverage(rows, [0.99, 0, 0.5, 0.9])
    assert [(s.threshold, s.coverage, s.top1) for s in steps] == [
        (0, 1, 0.6),
        (0.5, 0.8, 0.75),
        (0.9, 0.4, 1),
        (0.99, 0, None),
    ]
    assert confidence.coverage(first("A", "A")) == ()


def test_classes_fall_into_bands_of_size():
    sizes = pd.Series({"A": 9, "B": 10, "C": 29, "D": 300})
    bands = classes.by_size(classes.per_class(first("AABBCCDD", "ABBBCDDD"), sizes))
    assert [(b.least, b.most, b.classes, b.recall) for b in bands] == [
        (1, 9, 1, 0.5),
        (10, 29, 2, 0.75),
        (300, 999, 1, 1),
    ]
    assert bands[1].precision == pytest.approx((2 / 3 + 1) / 2)


def test_one_picture_in_forty_is_within_the_margin_and_two_are_not():
    def scored(right):
        said = [name if n < right[name] else "X" for name in right for n in range(40)]
        return classes.per_class(first([name for name in right for _ in range(40)], said))

    found = classes.difference(
        scored({"A": 34, "B": 32, "C": 20, "D": 40}),
        scored({"A": 33, "B": 30, "C": 30, "D": 34}),
        "other",
    )
    assert (found.better, found.similar, found.worse) == (2, 1, 1)
    assert (found.mean_gain, found.mean_loss) == pytest.approx((0.1, 0.25))
