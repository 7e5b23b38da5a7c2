import dataclasses
import json
import tempfile
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from manifests import parquet, schema
from manifests.card import Comparison, Conflict, Spread, card
from manifests.errors import MotorpoolError
from manifests.headers import Credit, ManifestHeader, PublishedCount
from manifests.workspace import Workspace


def write(path, rows, columns, header=None):
    parquet.write(path, parquet.to_table(pd.DataFrame(rows), columns), header)


def workspace_with(root, rows, twins=None, left_out=(), **header):
    """A workspace whose manifest "m" has `rows`. `twins` are (id, copy, group)."""
    workspace = Workspace(root)
    plain = {"source": "web", "label": "Ford", "split": "train", "width": 40, "height": 30}
    rows = [{**plain, "copy": row["id"], "group": row["id"], **row} for row in rows]
    facts = {
        "classes": sorted({row["label"] for row in rows}),
        "credits": {r["source"]: Credit(title="T", terms="Ask.", citation="Doe") for r in rows},
        "splits": Counter(row["split"] for row in rows),
        "left_out": Counter(row["reason"] for row in left_out),
    }
    head = ManifestHeader(
        inputs="", digest="", name="m", level="make", recipe={}, **facts, **header
    )
    write(workspace.manifest_file("m"), rows, schema.MANIFEST, head)
    write(workspace.left_out_file("m"), left_out, schema.LEFT_OUT)
    if twins is not None:
        twins = [dict(zip(("id", "copy", "group"), twin, strict=True)) for twin in twins]
        write(workspace.duplicates_file, twins, schema.DUPLICATES)
    return workspace


def test_counts_match_a_manifest_counted_on_paper(tmp_path):
    rows = [
        {"id": "a", "view": "front", "width": 10, "box": [0, 0, 5, 5]},
        {"id": "b", "view": "front", "width": 20, "split": "test"},
        {"id": "c", "view": "side", "width": 30, "source": "cctv"},
        {"id": "d", "label": "NA", "width": 100, "height": 90},
    ]
    found = card(workspace_with(tmp_path, rows), "m")
    assert (found.rows, found.splits, found.boxes) == (4, {"train": 3, "test": 1}, 1)
    assert [dataclasses.astuple(count) for count in found.classes] == [
        ("Ford", 3, {"train": 2, "test": 1}, {"cctv": 1, "web": 2}),
        ("NA", 1, {"train": 1, "test": 0}, {"cctv": 0, "web": 1}),
    ]
    assert [dataclasses.astuple(count) for count in found.sources] == [
        ("cctv", 1, 1, {"train": 1, "test": 0}, "T", "Ask.", "Doe", False),
        ("web", 3, 2, {"train": 2, "test": 1}, "T", "Ask.", "Doe", False),
    ]
    assert (found.class_sizes, found.imbalance) == (Spread(1, 2, 3), 3)
    assert found.missing == {"test": ("NA",)}
    assert found.views == {"front": 2, "side": 1, "unknown": 1}
    assert (found.widths, found.heights) == (Spread(10, 25, 100), Spread(30, 30, 90))


def test_leaks_follow_the_groups_of_today_and_not_those_of_the_build(tmp_path):
    rows = [
        {"id": "a", "split": "val"},
        {"id": "b", "split": "test"},
        {"id": "c", "split": "test"},
        {"id": "parted", "split": "test", "group": "a"},
    ]
    assert card(workspace_with(tmp_path, rows), "m").leaks == 1
    joined = [("a", "a", "a"), ("b", "b", "a"), ("c", "c", "a")]
    assert card(workspace_with(tmp_path, rows, joined), "m").leaks == 2


def test_conflicts_are_listed_whether_kept_or_left_out(tmp_path):
    rows = [{"id": "a"}, {"id": "b", "label": "Kia"}, {"id": "same-track", "label": "Fiat"}]
    left_out = [
        {"id": "y", "label": "Audi", "reason": "conflicting labels"},
        {"id": "x", "label": "BMW", "reason": "conflicting labels"},
        {"id": "z", "label": "BMW", "reason": "too small"},
    ]
    twins = [("a", "a", "a"), ("b", "a", "a"), ("same-track", "same-track", "a")]
    twins += [("x", "x", "x"), ("y", "x", "x")]
    found = card(workspace_with(tmp_path, rows, twins, left_out), "m")
    assert found.conflicts == (
        Conflict(("a", "b"), ("Ford", "Kia"), left_out=False),
        Conflict(("x", "y"), ("BMW", "Audi"), left_out=True),
    )
    assert found.left_out == {"conflicting labels": 2, "too small": 1}


def test_a_published_form_shows_how_it_differs_from_its_paper(tmp_path):
    counts = [PublishedCount(what="pictures", published=10, ours=1)]
    workspace = workspace_with(
        tmp_path, [{"id": "a"}], published=True, partial=["no vmmrdb"], published_counts=counts
    )
    found = card(workspace, "m")
    assert (found.published, found.partial) == (True, ("no vmmrdb",))
    assert found.published_counts == (Comparison("pictures", 10, 1, -9),)


def test_a_misspelt_manifest_is_an_error_that_names_the_right_one(tmp_path):
    with pytest.raises(MotorpoolError, match="Did you mean 'm'"):
        card(workspace_with(tmp_path, [{"id": "a"}]), "mm")


ROW = st.tuples(st.sampled_from("ABC"), st.sampled_from(schema.SPLITS), st.integers(0, 9))


@settings(max_examples=30)
@given(st.lists(ROW, max_size=12))
def test_any_card_is_json_and_agrees_with_plain_loops(drawn):
    rows = [{"id": f"r{i}", "label": row[0], "split": row[1]} for i, row in enumerate(drawn)]
    copies = Counter(copy for *_, copy in drawn)
    twins = [(f"r{i}", f"c{c}", f"c{c}") for i, (*_, c) in enumerate(drawn) if copies[c] > 1]
    with tempfile.TemporaryDirectory() as root:
        found = card(workspace_with(Path(root), rows, twins), "m")
    json.dumps(dataclasses.asdict(found), allow_nan=False)
    trained = {copy for _, split, copy in drawn if split != "test"}
    assert found.leaks == sum(split == "test" and copy in trained for _, split, copy in drawn)
    assert {c.name: c.rows for c in found.classes} == Counter(label for label, *_ in drawn)
    labels = [{label for label, _, copy in drawn if copy == each} for each in copies]
    assert len(found.conflicts) == sum(len(each) > 1 for each in labels)
