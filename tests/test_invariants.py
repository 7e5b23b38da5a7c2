"""What must always hold, from downloads to scores."""

import os
import random
import shutil

import pandas as pd
import pytest
from PIL import Image
from safetensors.torch import load_file

import motorpool
from benchmarks.training import probe
from benchmarks.training.runs import PREDICTIONS
from curation import synthetic
from manifests.workspace import Workspace
from tests.making import TINY, classes, edit, write


def digests(root):
    return {built.name: built.digest for built in motorpool.build(workspace=root).manifests}


def cells(result):
    return {(cell.train, cell.test): cell for table in result.tables for cell in table.cells}


def answers(workspace, run):
    saved = pd.read_parquet(workspace.runs / run / "predictions.parquet")
    return saved.set_index("id")["labels"].map(lambda ranked: ranked[0])


def test_digests_depend_on_neither_place_nor_file_order(
    synthetic_downloads, built, tmp_path, monkeypatch
):
    elsewhere = shutil.copytree(synthetic_downloads[0], tmp_path / "other disk" / "cars")
    real = os.scandir

    class Shuffled(list):
        def __enter__(self):
            return self

        def __exit__(self, *error):
            pass

    def scandir(path):
        with real(path) as found:
            entries = Shuffled(found)
        random.Random(0).shuffle(entries)
        return entries

    monkeypatch.setattr(os, "scandir", scandir)
    for download in sorted(elsewhere.iterdir(), reverse=True):
        motorpool.ingest(download, workspace=tmp_path / "w")
    assert digests(tmp_path / "w") == digests(built.root)


def test_every_file_is_a_row_a_reject_or_metadata(synthetic_downloads, built):
    folder, truths = synthetic_downloads
    rejected = set()
    for name, header in built.sources().items():
        files = {p.relative_to(folder / name).as_posix() for p in (folder / name).rglob("*.*")}
        rows, rejects = set(built.vehicles(["path"], [name])["path"]), built.rejects(name)
        metadata = files - rows - set(rejects["path"])
        assert rows >= {truth.path for truth in truths if truth.source == name}
        assert rows.isdisjoint(rejects["path"]) and rejects["reason"].notna().all()
        assert len(metadata) == header.metadata_files
        assert all(path.endswith((".mat", ".txt")) for path in metadata)
        rejected |= {f"{name}/{path}" for path in rejects["path"]}
    assert rejected == {synthetic.TRUNCATED, synthetic.EMPTY}


def test_a_picture_that_became_unreadable_fails_the_run_and_is_not_swapped(tmp_path):
    cars = classes(tmp_path / "cars", ["Ford Focus", "Kia Rio"], each=6)
    motorpool.ingest(cars, workspace=tmp_path / "w")
    rows = motorpool.manifest("cars-makers", workspace=tmp_path / "w")
    broken = cars / rows[rows["split"] == "train"]["path"].iloc[0]
    broken.write_bytes(b"gone")
    with pytest.raises(motorpool.MotorpoolError, match=f"{broken.name}: changed since"):
        motorpool.train("cars-makers", method="probe", workspace=tmp_path / "w", **TINY)


def test_a_misspelt_make_is_listed_with_a_suggestion_and_never_decided(tmp_path):
    cars = classes(tmp_path / "cars", ["Ford Focus", "Toyotta Camry"])
    motorpool.ingest(cars, workspace=tmp_path / "w")
    (unknown,) = motorpool.taxonomy.check(workspace=tmp_path / "w")
    assert (unknown.label, unknown.make) == ("Toyotta Camry", None)
    assert "Toyota" in unknown.suggestions[0]
    assert set(motorpool.manifest("cars-makers", workspace=tmp_path / "w")["label"]) == {"Ford"}
    assert "Toyotta Camry" in motorpool.report(workspace=tmp_path / "w").path.read_text()


def test_a_group_has_one_split_in_all_our_manifests(synthetic_downloads, built):
    ours = [name for name in built.manifest_names() if not built.manifest_header(name).published]
    rows = pd.concat([built.manifest(name) for name in ours])
    assert rows.groupby("group")["split"].nunique().max() == 1
    group = dict(zip(rows["source"] + "/" + rows["path"], rows["group"], strict=True))
    planted = [t for t in synthetic_downloads[1] if t.location in group and t.copy_of in group]
    assert len(planted) >= 2
    assert all(group[truth.location] == group[truth.copy_of] for truth in planted)


def test_no_cell_scores_a_copy_of_a_training_picture_even_across_manifests(tmp_path):
    root = tmp_path / "w"
    first = classes(tmp_path / "downloads" / "first", ["Ford Focus", "Kia Rio"], each=10)
    second = classes(tmp_path / "downloads" / "second", ["Ford Focus", "Kia Rio"], each=3)
    motorpool.ingest(first, workspace=root)
    for number, path in enumerate(sorted(first.glob("*/*.jpg"))):
        Image.open(path).save(second / path.parent.name / f"copy{number}.jpg", quality=60)
    motorpool.ingest(second, workspace=root)
    write(root / "recipes" / "outside.toml", 'test_only = ["second"]\nlevel = "make"')
    run = motorpool.train("first-makers", method="probe", workspace=root, **TINY).run
    trained = (motorpool.manifest("first-makers", workspace=root)["split"] != "test").sum()
    cell = motorpool.evaluate("outside", run, workspace=root)
    assert (cell.test_rows, cell.leaked, cell.scored) == (26, trained, 26 - trained)
    assert cell.top1_with_leaks is None
    assert f"{trained} left out as leaks" in motorpool.report(workspace=root).path.read_text()


def test_a_published_form_shows_its_leaky_score_beside_the_clean_one(tmp_path):
    cars = classes(tmp_path / "cars" / "train", ["Ford Focus", "Kia Rio"], each=5).parent
    classes(cars / "test", ["Ford Focus", "Kia Rio"], each=3)
    for name in ("Ford Focus", "Kia Rio"):
        shutil.copy(cars / "train" / name / "train0.jpg", cars / "test" / name / "leak.jpg")
    motorpool.ingest(cars, workspace=tmp_path / "w")
    trained = motorpool.train("cars-official", method="probe", workspace=tmp_path / "w", **TINY)
    workspace = Workspace.open(tmp_path / "w")
    test = workspace.manifest("cars-official").query("split == 'test'").set_index("id")
    right = answers(workspace, trained.run)[test.index] == test["label"]
    cell = trained.cell
    assert (cell.leaked, cell.scored) == (2, 6)
    assert cell.top1_with_leaks == right.mean()
    assert cell.top1 == right[~test["path"].str.endswith("leak.jpg")].mean()
    page = motorpool.report(workspace=workspace.root).path.read_text()
    assert f"{cell.top1:.1%} without the leaks, {cell.top1_with_leaks:.1%} with them" in page


def test_label_edits_move_no_row_between_splits(built):
    before = built.manifest("fusion-makers").set_index("id")
    for row in before.index[before["label"] == "Ford"][:15]:
        edit(built, row, make="Toyota", model="Camry")
    result = motorpool.build(workspace=built.root)
    after = built.manifest("fusion-makers").set_index("id")
    assert (after["label"] != before["label"]).sum() == 15
    assert after["split"].equals(before["split"])
    assert sum(manifest.moved for manifest in result.manifests) == 0


def test_regrouping_can_move_rows_and_build_says_how_many(tmp_path):
    root = tmp_path / "w"
    later = classes(tmp_path / "zz", ["Ford Focus"], each=20)
    motorpool.ingest(later, workspace=root)
    before = motorpool.manifest("zz-makers", workspace=root)
    motorpool.ingest(shutil.copytree(later, tmp_path / "aa"), workspace=root)  # Smaller ids.
    (result,) = motorpool.build("zz-makers", workspace=root).manifests
    after = motorpool.manifest("zz-makers", workspace=root)
    assert result.moved == (before["split"] != after["split"]).sum() > 0


def test_classes_are_matched_by_name_and_the_model_chooses_among_all_its_own(studied):
    result = motorpool.matrix(workspace=studied.root, **TINY)
    cell = cells(result)["fusion-makers", "synthetic_frontal-makers"]
    test = studied.manifest("synthetic_frontal-makers").query("split == 'test'").set_index("id")
    said = answers(studied, cell.run)[test.index]
    assert set(said) - set(test["label"])  # Makes that the test set lacks.
    assert cell.top1 == (said == test["label"]).mean()

    write(
        studied.studies / "reverse.toml",
        'train = ["synthetic_frontal-makers"]\ntest = ["fusion-makers"]',
    )
    (cell,) = cells(motorpool.matrix("reverse", workspace=studied.root, **TINY)).values()
    test = studied.manifest("fusion-makers").query("split == 'test'")
    assert (cell.shared_classes, cell.test_classes) == (3, 5)
    assert cell.scored == test["label"].isin(["BMW", "Ford", "Volkswagen"]).sum()


@pytest.mark.parametrize("model", [{"method": "probe"}, {"epochs": 2}])
def test_test_rows_have_no_say_in_the_weights(built, model):
    def weights():
        shutil.rmtree(built.runs, ignore_errors=True)
        run = motorpool.train("fusion-makers", workspace=built.root, **TINY, **model)
        return load_file(run.folder / "weights.safetensors")

    before = weights()
    rows = built.manifest("fusion-makers")
    for row in rows["id"][rows["split"] == "test"]:
        edit(built, row, make="Ford")
    after = weights()
    assert all(before[name].allclose(after[name], atol=1e-2, rtol=1e-2) for name in before)


def test_predictions_never_become_labels(built, studied):
    assert digests(studied.root) == digests(built.root)
    assert not studied.edits_file.exists()


def test_an_edit_retrains_only_what_it_touched(studied):
    before = motorpool.matrix(workspace=studied.root, **TINY)
    assert before.trained == ()
    rows = studied.manifest("fusion-models").query("split == 'train' and source == 'vmmrdb'")
    edit(studied, rows[rows["label"] == "Ford Focus"]["id"].iloc[0], model="F-150")

    motorpool.report(workspace=studied.root)
    shown = pd.read_csv(studied.reports / "matrix.csv")
    touched = {"fusion-models", "fusion-models:vmmrdb"}
    assert set(shown["train"][shown["top1"].isna()]) == touched
    status = motorpool.status(workspace=studied.root)
    assert {run.trained_on for run in status.runs if run.state == "stale"} == touched
    with pytest.raises(motorpool.MotorpoolError, match="stale"):
        old = cells(before)["fusion-models", "fusion-models"].run
        motorpool.evaluate("fusion-models", old, workspace=studied.root)

    after = motorpool.matrix(workspace=studied.root, **TINY)
    assert {cell.train for cell in cells(after).values() if cell.run in after.trained} == touched


def test_an_edit_to_a_test_row_rescores_without_training(studied):
    key = "fusion-makers", "fusion-makers"
    before = cells(motorpool.matrix(workspace=studied.root, **TINY))[key]
    test = studied.manifest("fusion-makers").query("split == 'test'").set_index("id")
    said = answers(studied, before.run)[test.index]
    mistake = said.index[said != test["label"]][0]
    edit(studied, mistake, make=said[mistake])
    after = motorpool.matrix(workspace=studied.root, **TINY)
    assert after.trained == ()
    assert cells(after)[key].correct == before.correct + 1


def test_a_failed_run_is_shown_as_failed_and_tried_again(built, monkeypatch):
    def fit(workspace, run, rows):
        if run.record().trained_on == ("fusion-makers:vmmrdb",):
            raise RuntimeError("out of memory")
        real(workspace, run, rows)

    real = probe.fit
    with monkeypatch.context() as patch:
        patch.setattr(probe, "fit", fit)
        job = motorpool.run(workspace=built.root, **TINY)
    failed = [cell for cell in cells(job.matrix).values() if cell.state == "failed"]
    assert {(cell.train, cell.top1) for cell in failed} == {("fusion-makers:vmmrdb", None)}
    assert "failed. RuntimeError: out of memory" in job.report.path.read_text()
    assert motorpool.matrix(workspace=built.root, **TINY).trained == (failed[0].run,)


def test_scores_come_from_the_saved_predictions_alone(studied):
    key = "fusion-makers", "fusion-makers"
    run = cells(motorpool.matrix(workspace=studied.root, **TINY))[key].run
    saved = pd.read_parquet(studied.runs / run / "predictions.parquet")
    test = studied.manifest("fusion-makers").query("split == 'test'")
    truth = dict(test[test["source"] == "vmmrdb"][["id", "label"]].to_numpy())
    saved["labels"] = [[truth.get(row, "Nothing")] for row in saved["id"]]
    saved.to_parquet(studied.runs / run / "predictions.parquet", schema=PREDICTIONS)
    cell = motorpool.evaluate("fusion-makers", run, workspace=studied.root)
    assert cell.top1 == len(truth) / len(test)
    assert cell.mean_over_sources == pytest.approx(1 / 3)


def test_a_column_whose_cells_score_different_rows_says_so(studied):
    remark = "cells score different pictures"
    assert remark not in motorpool.report(workspace=studied.root).path.read_text()
    write(studied.studies / "mixed.toml", 'train = ["synthetic_frontal-makers", "fusion-makers"]')
    job = motorpool.run(study="mixed", workspace=studied.root, **TINY)
    assert job.report.path.read_text().count(remark) == 1


def test_leaks_are_found_though_another_command_regroups_during_training(tmp_path, monkeypatch):
    root, cars = tmp_path / "w", classes(tmp_path / "zz" / "train", ["Ford Focus", "Kia Rio"], 4)
    classes(cars.with_name("test"), ["Ford Focus", "Kia Rio"])
    for path in cars.glob("*/*.jpg"):
        Image.open(path).save(cars.with_name("test") / path.relative_to(cars), quality=60)
    motorpool.ingest(cars.parent, workspace=root)
    real = probe.fit

    def fit(*arguments):
        motorpool.ingest(shutil.copytree(cars, tmp_path / "aa"), workspace=root)  # Smaller ids.
        motorpool.build(workspace=root)
        real(*arguments)

    monkeypatch.setattr(probe, "fit", fit)
    assert motorpool.train("zz-official", method="probe", workspace=root, **TINY).cell.leaked == 8
