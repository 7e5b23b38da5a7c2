import shutil

import pandas as pd
import pytest

import motorpool
from curation import edits, synthetic
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace
from tests.making import classes, edit


def current(workspace, name="fusion-makers"):
    return motorpool.manifest(name, workspace=workspace.root).set_index("id")


def id_at(workspace, location):
    rows = workspace.vehicles(["id", "source", "path"])
    return rows["id"][rows["source"] + "/" + rows["path"] == location].item()


@pytest.fixture
def ford(built):
    return built.manifest("fusion-models").query("label == 'Ford Focus'")["id"].iloc[0]


def test_an_edit_sets_each_field_in_the_taxonomys_spelling(built, ford):
    edit(built, ford, make="vw", model="golf", year=2011, view="rear", box=[-5, 10, 55, 40])
    row = current(built, "fusion-models").loc[ford]
    assert (row["label"], row["year"], row["view"]) == ("Volkswagen Golf", 2011, "rear")
    assert row["box"] == [0, 10, 50, 40]
    assert "ford" in row["raw_label"].lower()


def test_a_new_make_does_not_keep_the_old_model(built, ford):
    edit(built, ford, make="Toyota")
    assert pd.isna(current(built).loc[ford, "model"])
    assert ford not in current(built, "fusion-models").index


@pytest.mark.parametrize("first", [{"make": "Ford"}, {"model": "F-150"}])
def test_confirming_the_make_keeps_the_model(built, ford, first):
    edit(built, ford, **first)
    before = current(built).loc[ford, "model"]
    edit(built, ford, make="Ford")
    assert (
        current(built).loc[ford, "model"]
        == before
        == motorpool.taxonomy.resolve(f"Ford {first.get('model', 'Focus')}")[0].model
    )


def test_the_latest_edit_wins_in_whatever_order_the_lines_are(built, ford):
    edit(built, ford, make="Toyota", excluded="a toy")
    edit(built, ford, make="Honda", excluded=None)
    lines = built.edits_file.read_text().splitlines()
    built.edits_file.write_text("\ufeff" + "\r\n\r\n".join(reversed(lines)))
    assert current(built).loc[ford, "label"] == "Honda"


def test_one_edit_settles_a_conflict_between_copies(built):
    before = len(current(built))
    edit(built, id_at(built, synthetic.MISLABELLED), make="Honda", model="Civic")
    assert len(current(built)) == before + 1


def test_what_is_said_of_the_kept_copy_holds_for_the_hidden_one(built):
    hidden = id_at(built, "synthetic_listings/Ford F150/thumbnail.jpg")
    copy = built.duplicates().set_index("id").loc[hidden, "copy"]
    kept = current(built).query("copy == @copy").index.item()
    edit(built, kept, make="Toyota")
    assert current(built).loc[kept, "label"] == "Toyota"
    assert current(built, "synthetic_listings-makers").loc[hidden, "label"] == "Toyota"
    edit(built, kept, excluded="a drawing")
    assert copy not in set(current(built)["copy"])
    edit(built, hidden, excluded=None, view="rear")
    assert current(built).loc[kept, "view"] == "rear"


def test_not_the_same_brings_a_copy_back_and_survives_a_lost_cache(built):
    hidden = id_at(built, "synthetic_listings/Ford F150/thumbnail.jpg")
    edit(built, hidden, not_the_same_as=[built.duplicates().set_index("id").loc[hidden, "twin"]])
    shutil.rmtree(built.cache)
    assert current(built).loc[hidden, "copy"] == hidden


@pytest.mark.parametrize(
    ("to", "message"),
    [
        ({"mkae": "Kia"}, "line 1: to: unknown key 'mkae'. Did you mean 'make'"),
        ({"view": "top"}, "line 1: to.view"),
        ({"make": "Frod"}, "'Frod', which is not known"),
        ({"model": "Fcous"}, "model 'Fcous', which is not known"),
        ({"box": [0.1, 0.1, 0.5, 0.5]}, "in pixels"),
    ],
)
def test_a_bad_edit_stops_the_build_and_is_named(built, ford, to, message):
    edit(built, ford, **to)
    with pytest.raises(MotorpoolError, match=message):
        current(built)


def test_a_line_that_is_not_json_is_named(built, ford):
    edit(built, ford, make="Kia")
    built.edits_file.write_text(built.edits_file.read_text() + '{"id": ')
    with pytest.raises(MotorpoolError, match="line 2 is not JSON"):
        current(built)


def test_an_edit_to_a_row_that_is_gone_is_reported_and_kept(built):
    edit(built, "gone-0123456789abcdef", make="Kia")
    current(built)
    assert "gone-0123456789abcdef" in motorpool.build(workspace=built.root).notes[0]
    assert len(edits.read(built)) == 1


def test_a_new_picture_under_an_old_name_does_not_take_its_edits(tmp_path):
    cars = classes(tmp_path / "cars", ["Kia Rio"])
    motorpool.ingest(cars, workspace=tmp_path / "w")
    workspace = Workspace.open(tmp_path / "w")
    replaced, kept = (id_at(workspace, f"cars/Kia Rio/cars{n}.jpg") for n in (0, 1))
    for row in (replaced, kept):
        edit(workspace, row, make="Audi")
    log = workspace.edits_file.read_text()
    synthetic.draw(synthetic.MODELS[0], 99).image.save(cars / "Kia Rio/cars0.jpg")
    motorpool.ingest(workspace=workspace.root)
    assert current(workspace, "cars-makers")["label"].to_dict() == {replaced: "Kia", kept: "Audi"}
    assert workspace.edits_file.read_text().startswith(log)
    motorpool.edits.undo(edits.read(workspace)[-1].key, workspace=workspace.root)
    assert set(current(workspace, "cars-makers")["label"]) == {"Audi"}
