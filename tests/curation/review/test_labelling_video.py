"""Several people name a drive's vehicles, each blind to the others."""

import json
from pathlib import Path

from tests.curation.review.reviewing import left_out, press, queue, rebuilt, sample
from tests.making import TINY

NAME = "prevention-models"


def test_labellers_see_only_their_own_answers_and_disagreements_are_settled(load, workspace):
    ann = load(NAME, who="ann")
    same, other, vague, unknown = queue(ann, "To label")
    press(ann, "set_make_model", same, other, vague, make="Kia", model="Rio")
    press(ann, "set_make_model", unknown, make="(cannot tell)")

    bob = load(NAME, who="bob")
    assert len(workspace.manifest(NAME)) == 3
    assert queue(bob, "To label") == [same, other, vague, unknown]
    everything = json.dumps([each.to_dict() for each in bob], default=str)
    assert "Kia" not in everything
    assert not {"split", "left_out"} & bob.get_field_schema().keys()
    press(bob, "set_make_model", same, make="Kia", model="Rio")
    press(bob, "set_make_model", other, make="Honda", model="Civic")
    press(bob, "set_make_model", vague, make="Kia")

    ann = load(NAME, who="ann")
    assert sample(ann, other).model.label == "Kia Rio"
    assert queue(ann, "To label") == queue(ann, "Disagreements") == []
    assert workspace.manifest(NAME)["id"].tolist() == [same]
    assert {*workspace.manifest("prevention-makers")["id"]} == {same, vague}

    cat = load(NAME, who="cat", settle=True)
    assert {*queue(cat, "Disagreements")} == {other, vague}
    assert sample(cat, other).note == "ann: Kia Rio; bob: Honda Civic"
    press(cat, "set_make_model", other, make="Honda", model="Civic")
    assert rebuilt(workspace, NAME)["label"][other] == "Honda Civic"
    assert left_out(workspace, NAME)[vague] == "labellers disagree"


def test_a_vehicle_opens_as_its_contact_sheet(load):
    dataset = load(NAME)
    assert dataset.app_config.modal_media_field == "sheet"
    for crop, sheet in zip(*dataset.values(["filepath", "sheet"]), strict=True):
        assert Path(sheet).is_file()
        assert Path(sheet).name == Path(crop).name
        assert sheet != crop


def test_suggestions_are_off_unless_asked_for_and_then_counted(load, workspace):
    assert load(NAME, suggestions=None, **TINY).count("suggestion") == 0
    dataset = load(NAME, suggestions=True, **TINY)
    assert dataset.count("suggestion") == len(dataset)
    first, second, *_ = queue(dataset, "To label")
    press(dataset, "accept_suggestion", first)
    press(dataset, "set_make_model", second, make="Audi", model="A4")
    assert len(rebuilt(workspace, NAME)) == 2
    assert workspace.manifest_header(NAME).suggestions == 1
