from collections import Counter

import pytest

from curation.taxonomy import shipped
from curation.taxonomy.spelling import key_of

MAKES = {row["make"] for row in shipped.rows("makes")}
MODELS = {(row["make"], row["model"]) for row in shipped.rows("models")}


def repeated(keys):
    return [key for key, count in Counter(keys).items() if count > 1]


@pytest.mark.parametrize("table", [path.stem for path in shipped.TABLES.glob("*.csv")])
def test_no_row_has_a_stray_cell_or_space(table):
    for row in shipped.rows(table):
        assert None not in row, row
        assert all(cell == cell.strip() for cell in row.values()), row


def test_no_name_stands_for_two_makes():
    rows = shipped.rows("makes")
    names = [name for row in rows for name in [row["make"], *shipped.names(row["aliases"])]]
    assert repeated(map(key_of, names)) == []


def test_no_name_stands_for_two_models_of_a_make():
    keys = [
        (row["make"], key_of(name))
        for row in shipped.rows("models")
        for name in [row["model"], *shipped.names(row["labels"])]
    ]
    assert repeated(keys) == []


@pytest.mark.parametrize("table", ["models", "badges", "equivalences", "verbatim"])
def test_every_row_points_at_a_listed_make_and_model(table):
    for row in shipped.rows(table):
        make = row.get("other_make") or row["make"]
        assert {make, row["make"]} <= MAKES, row
        assert not row["model"] or (make, row["model"]) in MODELS, row


@pytest.mark.parametrize("table", ["equivalences", "verbatim"])
def test_every_equivalence_has_a_reason_and_is_marked_model_labelled(table):
    assert all(row["reason"] and row["origin"] == "model-labelled" for row in shipped.rows(table))


def test_every_name_has_one_meaning_without_conditions_and_it_comes_last():
    markets = {None, *(row["market"] for row in shipped.rows("markets"))}
    for make in MAKES:
        for key, meanings in shipped.model_names(make).items():
            plain = [meaning.market is None and meaning.years is None for meaning in meanings]
            assert plain == [False] * (len(plain) - 1) + [True], (make, key)
            assert {meaning.market for meaning in meanings} <= markets


def test_every_make_resolves_to_itself(name_of):
    assert [make for make in MAKES if name_of(make, kind="table") != make] == []


@pytest.mark.parametrize("form", ["{make} {name}", "{make}/{make} {name}", "{make}_{name}_sedan"])
def test_every_listed_name_resolves_to_its_model(name_of, form):
    for row in shipped.rows("models"):
        for name in [row["model"], *shipped.names(row["labels"])]:
            label = form.format(make=row["make"], name=name)
            assert name_of(label, kind="table") == f"{row['make']} {row['model']}"
