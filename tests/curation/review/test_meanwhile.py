"""The workspace goes on changing while a review is open. No fix may be lost or made up by that."""

import shutil

import pytest

import motorpool
from curation import synthetic
from curation.review import pending
from tests.curation.review.reviewing import (
    car,
    change,
    left_out,
    log,
    press,
    queue,
    rebuilt,
    sample,
)
from tests.making import write


def pull(workspace):
    return motorpool.edits.pull(workspace=workspace.root)


@pytest.mark.parametrize("name", ["cars-models", "prevention-models"])
def test_confirming_a_model_that_was_chosen_before_a_pull_keeps_it(fo, load, workspace, name):
    dataset = load(name)
    id = car(0) if name == "cars-models" else dataset.first().vehicle
    change(dataset, id, model=fo.Classification(label="Kia Rio"))
    pull(workspace)
    change(dataset, id, confirmed=True)
    assert rebuilt(workspace, name)["label"][id] == "Kia Rio"


def test_setting_a_make_drops_another_makes_model(fo, load, workspace):
    dataset = load("cars-makers")
    change(dataset, car(0), model=fo.Classification(label="Kia Rio"))
    press(dataset, "set_make_model", car(0), make="BMW")
    assert rebuilt(workspace, "cars-makers")["label"][car(0)] == "BMW"


def test_a_fix_that_was_undone_can_be_made_again_in_the_same_review(load, workspace):
    dataset = load("cars-makers")

    def fix():
        press(dataset, "set_make_model", car(0), make="Kia", model="Rio", view="rear")
        press(dataset, "exclude", car(1), reason="a toy")
        press(dataset, "mark_right", car(2))
        return pull(workspace).edits

    assert [fix(), fix()] == [4, 0]
    motorpool.edits.undo(workspace=workspace.root)
    assert fix() == 4
    rows = rebuilt(workspace, "cars-models")
    assert rows.loc[car(0), ["label", "view"]].tolist() == ["Kia Rio", "rear"]
    assert car(1) not in rows.index


def test_a_make_alone_takes_back_a_model_that_was_pulled(load, workspace):
    dataset = load()
    press(dataset, "set_make_model", car(0), make="Kia", model="Rio")
    pull(workspace)
    press(dataset, "set_make_model", car(0), make="Kia")
    assert car(0) not in rebuilt(workspace, "cars-models").index


def test_one_persons_two_reviews_do_not_silently_overrule_each_other(load, workspace):
    makers, models = load("cars-makers"), load("cars-models")
    press(models, "mark_right", car(0))
    press(makers, "set_make_model", car(0), make="Kia", model="Rio")
    assert car(0) not in rebuilt(workspace, "cars-models").index
    assert left_out(workspace, "cars-models")[car(0)] == "disputed"
    press(load("cars-models"), "set_make_model", car(0), make="Kia", model="Rio")
    assert rebuilt(workspace, "cars-models")["label"][car(0)] == "Kia Rio"


def test_a_change_that_was_not_saved_never_overrules_a_later_fix(fo, load, workspace, tmp_path):
    make, model = fo.Classification(label="Kia"), fo.Classification(label="Honda Civic")
    dataset = load()
    change(dataset, car(0), make=make, model=model)
    write(tmp_path / "bob.csv", f"id,make,model\n{car(0)},Kia,Rio\n")
    motorpool.edits.import_(tmp_path / "bob.csv", who="bob", workspace=workspace.root)
    dataset = load()
    assert rebuilt(workspace, "cars-models")["label"][car(0)] == "Kia Rio"
    assert queue(dataset, "Not saved") == [car(0)]
    assert "Honda Civic" in sample(dataset, car(0)).note


def test_a_fix_does_not_pass_to_a_picture_that_took_the_files_name(load, workspace, tmp_path):
    own = shutil.copytree(workspace.download("cars"), tmp_path / "elsewhere/cars")
    settings = workspace.settings_file.read_text()
    write(workspace.settings_file, settings.replace('path = "cars"', f'path = "{own}"'))
    dataset = load()
    synthetic.draw(synthetic.MODELS[0], 99, size=(320, 240)).image.save(own / "0.jpg")
    motorpool.ingest(workspace=workspace.root)
    press(dataset, "set_make_model", car(0), car(1), make="Kia", model="Rio")
    labels = rebuilt(workspace, "cars-models")["label"]
    assert labels[[car(0), car(1)]].tolist() == ["BMW 3 Series", "Kia Rio"]
    motorpool.edits.undo(log(workspace)[-1]["key"], workspace=workspace.root)
    assert rebuilt(workspace, "cars-models")["label"][car(0)] == "Kia Rio"


def test_a_copy_of_the_workspace_leaves_the_originals_fixes_in_the_database(
    load, workspace, tmp_path
):
    dataset = load()
    press(dataset, "set_make_model", car(0), make="Kia", model="Rio")
    copy = shutil.copytree(workspace.root, tmp_path / "copy")
    assert motorpool.edits.pull(workspace=copy).edits == 1
    dataset.reload()
    assert dataset.persistent
    assert pending.desks(workspace)


def test_a_labeller_finds_their_answers_under_other_capitals(load):
    dataset = load("prevention-models", who="ann")
    id = dataset.first().vehicle
    press(dataset, "set_make_model", id, make="Kia", model="Rio")
    assert id not in queue(load("prevention-models", who="Ann"), "To label")


def test_a_review_that_is_open_under_another_login_holds_up_no_command(
    workspace, monkeypatch, load
):
    press(load(), "set_make_model", car(0), make="Kia", model="Rio")
    (desk,) = pending.desks(workspace)
    desk.save(desk.record().model_copy(update={"folder": "database-unreadable"}))
    (pending.home(workspace) / "database-unreadable").touch()
    monkeypatch.setenv("LOGNAME", "ben")
    assert pull(workspace).edits == 0
    assert pending.desks(workspace) == [desk]


def test_a_build_pulls_fixes_beside_a_restored_manifest_of_another_source(
    load, workspace, built, synthetic_downloads, tmp_path
):
    bundle = tmp_path / "theirs.motorpool"
    motorpool.publish("vmmrdb-makers", bundle, workspace=built.root)
    motorpool.restore(bundle, synthetic_downloads[0], workspace=workspace.root)
    press(load(), "set_make_model", car(0), make="Kia", model="Rio")
    motorpool.build(workspace=workspace.root)
    assert workspace.manifest("cars-models").set_index("id")["model"][car(0)] == "Rio"
