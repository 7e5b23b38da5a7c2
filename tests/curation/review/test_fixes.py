"""From changes in FiftyOne to lines of the log, and on to manifests."""

import pytest

import motorpool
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
from tests.making import edit


def pull(workspace):
    return motorpool.edits.pull(workspace=workspace.root)


@pytest.mark.parametrize("name", ["cars-models", "keypoints-19", "prevention-models"])
def test_saving_every_sample_unchanged_writes_no_edit(load, workspace, name):
    dataset = load(name)
    for each in dataset:
        each.tags.append("seen")
        each.save()
    assert len(dataset) > 3
    assert pull(workspace).edits == 0
    assert not workspace.edits_file.exists()


def test_samples_are_what_fiftyone_would_have_made_of_the_rows(fo, load, workspace):
    dataset, row = load(), workspace.manifest("cars-models").set_index("id").loc[car(2)]
    one = sample(dataset, car(2))
    assert (one.make.label, one.model.label, one.split) == ("Ford", "Ford F-150", row["split"])
    assert one.filepath == str(workspace.source_root("cars") / "2.jpg")
    pixels = [v * side for v, side in zip(one.box.detections[0].bounding_box, (320, 240) * 2)]  # noqa: B905
    assert pixels == pytest.approx(row["box"])
    theirs = fo.Dataset()
    theirs.add_samples(dataset)
    assert theirs.values("box.detections.bounding_box") == dataset.values(
        "box.detections.bounding_box"
    )
    assert not dataset.get_dynamic_field_schema()
    assert {"Ford", "Kia"} < {*dataset.label_schemas["make"]["classes"]}


def test_rows_left_out_for_their_labels_are_queued_until_they_are_fixed(load, workspace):
    dataset = load()
    assert {*queue(dataset, "Conflicting labels")} == {car(15), car("copy")}
    assert queue(dataset, "Unknown labels") == [car(16)]
    press(dataset, "mark_right", car(15))
    press(dataset, "set_make_model", car(16), make="BMW", model="3 Series", view="rear")
    assert queue(dataset, "Unknown labels") == []

    rows = rebuilt(workspace, "cars-models")
    assert rows.loc[car(16), ["label", "view"]].tolist() == ["BMW 3 Series", "rear"]
    assert rows["label"][rows.index.isin([car(15), car("copy")])].tolist() == ["Ford Focus"]
    assert {edit["queue"] for edit in log(workspace)} == {"conflicts", "unknown"}


def test_not_duplicates_keeps_both_rows(load, workspace):
    press(load(), "not_duplicates", car(15), car("copy"))
    labels = rebuilt(workspace, "cars-models")["label"]
    assert labels[[car(15), car("copy")]].tolist() == ["Ford Focus", "Kia Rio"]


def test_an_excluded_row_can_be_brought_back(load, workspace):
    press(load(), "exclude", car(0), reason="=1+1 <b>toy</b>")
    dataset = load()
    assert left_out(workspace, "cars-models")[car(0)] == "excluded by an edit"
    assert queue(dataset, "Excluded") == [car(0)]
    assert sample(dataset, car(0)).excluded == "=1+1 <b>toy</b>"
    press(dataset, "exclude", car(0), reason="(bring it back)")
    assert car(0) in rebuilt(workspace, "cars-models").index


def test_an_operator_with_nothing_selected_changes_nothing(load, workspace):
    press(load(), "mark_right")
    assert pull(workspace).edits == 0


def test_each_pull_adds_only_what_is_new_and_an_undone_fix_stays_undone(fo, load, workspace):
    dataset = load()
    change(dataset, car(0), make=fo.Classification(label="Kia"))
    assert [pull(workspace).edits, pull(workspace).edits] == [1, 0]
    motorpool.edits.undo(workspace=workspace.root)
    change(dataset, car(1), model=fo.Classification(label="Kia Rio"))
    assert pull(workspace).edits == 1
    change(dataset, car(1), model=fo.Classification(label="BMW X5"))
    labels = rebuilt(workspace, "cars-models")["label"]
    assert labels[[car(0), car(1)]].tolist() == ["BMW 3 Series", "BMW X5"]


def test_a_new_make_never_keeps_the_old_makes_model(fo, load, workspace):
    dataset = load("cars-makers")
    change(dataset, car(0), make=fo.Classification(label="Kia"))
    pull(workspace)
    press(dataset, "mark_right", car(0))
    row = rebuilt(workspace, "cars-makers").loc[[car(0)]]
    assert row["make"].item() == "Kia"
    assert row["model"].isna().item()


def test_what_cannot_be_an_edit_waits_for_the_next_review_and_holds_up_nothing(fo, load, workspace):
    dataset = load()
    two = [fo.Detection(bounding_box=[0.1, 0.1, 0.5, side]) for side in (0.4, 0.5)]
    change(
        dataset, car(0), make=fo.Classification(label="Frod"), view=fo.Classification(label="side")
    )
    change(dataset, car(1), box=fo.Detections(detections=two))
    pulled = pull(workspace)
    assert [edit["to"] for edit in log(workspace)] == [{"view": "side"}]
    assert "Frod" in pulled.unsaved[0] + pulled.unsaved[1]

    dataset = load()
    assert {*queue(dataset, "Not saved")} == {car(0), car(1)}
    assert sample(dataset, car(0)).make.label == "Frod"
    assert "2 boxes" in sample(dataset, car(1)).note
    change(dataset, car(1), box=fo.Detections(detections=two[:1]))
    assert rebuilt(workspace, "cars-models")["box"][car(1)] == [32, 24, 160, 96]
    assert queue(load(), "Not saved") == [car(0)]


def test_a_deleted_sample_is_excluded_but_a_dropped_field_clears_nothing(load, workspace):
    dataset = load()
    dataset.delete_sample_field("box")
    dataset.delete_samples(sample(dataset, car(3)).id)
    pull(workspace)
    assert [(e["id"], e["to"]) for e in log(workspace)] == [
        (car(3), {"excluded": "deleted in FiftyOne"})
    ]


def test_keeping_one_view_of_the_dataset_excludes_nothing(load, workspace):
    load().limit(2).keep()
    assert pull(workspace).edits == 0


def test_two_people_who_differ_make_a_dispute_that_a_third_settles(load, workspace):
    ann, bob = load(who="ann"), load(who="bob")
    press(ann, "set_make_model", car(0), make="Kia", model="Rio")
    press(bob, "set_make_model", car(0), make="Honda", model="Civic")
    cat = load(who="cat")
    assert left_out(workspace, "cars-models")[car(0)] == "disputed"
    assert queue(cat, "Disputed edits") == [car(0)]
    assert all(word in sample(cat, car(0)).note for word in ("ann", "Kia", "bob", "Honda"))
    press(cat, "mark_right", car(0))
    assert rebuilt(workspace, "cars-models")["label"][car(0)] == "BMW 3 Series"


def test_parts_cover_every_row_once_and_no_edit_moves_a_row_to_another(load, workspace):
    whole = load().values("vehicle")
    parts = [{*load(part=f"{n}/2").values("vehicle")} for n in (1, 2)]
    assert sorted([*parts[0], *parts[1]]) == sorted(whole)
    assert any({car(15), car("copy")} <= part for part in parts)
    edit(workspace, car(0), make="Kia", model="Rio")
    assert {*load(part="1/2").values("vehicle")} == parts[0]


def test_status_names_a_review_that_is_open(load, workspace):
    load()
    assert "ann's review of cars-models is open" in pending.reviews(workspace)[0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"manifest": "cars-model"}, "Did you mean"),
        ({"part": "4/3"}, "is not a part"),
        ({"part": "999/1000"}, "has no rows to review"),
        ({"who": " "}, "cannot sign edits"),
        ({"run": "nothing"}, "nothing"),
        ({"manifest": "keypoints-19", "run": "any"}, "holds keypoints"),
    ],
)
def test_a_bad_request_is_refused_and_leaves_nothing_behind(load, workspace, options, words):
    with pytest.raises(motorpool.MotorpoolError, match=words):
        load(**options)
    assert not pending.desks(workspace)
