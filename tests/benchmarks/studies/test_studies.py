import pytest

import motorpool
from curation.synthetic import drives
from manifests.errors import MotorpoolError
from tests.making import TINY, classes, lay_out, write


def axes(table):
    return [
        list(dict.fromkeys(getattr(c, side) for c in table.cells)) for side in ("train", "test")
    ]


def test_the_default_trains_on_fusion_and_its_parts_and_tests_outside_too(studied):
    tables = motorpool.matrix(workspace=studied.root, **TINY).tables
    for table, ending in zip(tables, ("makers", "models"), strict=True):
        members = ("", ":stanford_cars", ":synthetic_listings", ":vmmrdb")
        inside = [f"fusion-{ending}{member}" for member in members]
        assert axes(table) == [inside, [*inside, f"synthetic_frontal-{ending}"]]


def test_without_fusion_the_default_trains_on_each_source(tmp_path):
    classes(tmp_path / "downloads" / "a", ["Ford Focus", "Kia Rio"], 10)
    classes(tmp_path / "downloads" / "b", ["Audi A4", "BMW X5"], 10)
    table = motorpool.run(tmp_path / "downloads", workspace=tmp_path / "w", **TINY).matrix.tables[0]
    assert axes(table) == [["a-makers", "b-makers"]] * 2
    assert [c.state for c in table.cells] == ["scored", *["no shared classes"] * 2, "scored"]


def test_all_crosses_every_manifest_with_those_of_its_level(studied):
    tables = motorpool.matrix("all", workspace=studied.root, **TINY).tables
    for table in tables:
        names = [
            n for n in studied.manifest_names() if studied.manifest_header(n).level == table.level
        ]
        assert axes(table) == [names, names]
    assert [table.level for table in tables] == ["make", "model", "source"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('train = ["fusion-maker"]', "Did you mean 'fusion-makers'"),
        ('train = ["fusion-makers:vmrdb"]', "Did you mean 'vmmrdb'"),
        ('train = ["fusion-makers"]\ntest = ["fusion-models"]', "different levels"),
        ('trian = ["fusion-makers"]', r"mine\.toml: unknown key 'trian'"),
        ('train = ["*"]\n[model]\nmethod = "zero-shot"', r"mine\.toml: model.method"),
    ],
)
def test_a_bad_study_is_named_with_its_cause(built, text, message):
    write(built.studies / "mine.toml", text)
    with pytest.raises(MotorpoolError, match=message):
        motorpool.matrix("mine", workspace=built.root, **TINY)


def test_two_sources_own_classes_are_not_matched_by_their_numbers(tmp_path):
    for name in ("a", "b"):
        paths = [f"{s}/{c}/{name}{s}{n}.jpg" for s in ("train", "test") for c in "12" for n in "12"]
        lay_out(tmp_path / "downloads" / name, paths)
    job = motorpool.run(tmp_path / "downloads", study="all", workspace=tmp_path / "w", **TINY)
    states = [cell.state for cell in job.matrix.tables[0].cells]
    assert states == ["scored", "no shared classes", "no shared classes", "scored"]


def test_an_edited_study_is_no_longer_shown_as_done(built):
    study = write(
        built.studies / "mine.toml", 'train = ["vmmrdb-makers"]\ntest = ["*-makers", "x*"]'
    )
    assert motorpool.run(study=study, workspace=built.root, **TINY).matrix.notes == (
        "x* matches nothing.",
    )
    assert motorpool.status(workspace=built.root).next is None
    write(study, 'train = ["fusion-makers"]')
    assert motorpool.status(workspace=built.root).next.startswith(f"motorpool matrix {study} --")
    assert "not trained" in motorpool.report(workspace=built.root).path.read_text()


def test_a_new_outside_source_leaves_the_study_unfinished(studied, tmp_path):
    motorpool.ingest(classes(tmp_path / "more", ["Ford Focus"], 10), workspace=studied.root)
    motorpool.report(workspace=studied.root)
    assert motorpool.status(workspace=studied.root).next.startswith("motorpool matrix")
    assert motorpool.matrix(workspace=studied.root, **TINY).trained == ()


def test_the_same_rows_under_two_names_are_one_run(studied):
    trained = motorpool.train(
        "stanford_cars-makers", method="probe", workspace=studied.root, **TINY
    )
    assert trained.up_to_date
    assert (
        motorpool.evaluate("fusion-makers:stanford_cars", workspace=studied.root).run == trained.run
    )


def test_probe_on_the_command_overrides_a_fine_tuning_study(built):
    write(
        built.studies / "mine.toml",
        'train = ["vmmrdb-makers"]\nmodel = {method = "finetune", epochs = 5}',
    )
    assert motorpool.matrix("mine", method="probe", workspace=built.root, **TINY).model.startswith(
        "probe"
    )


@pytest.mark.parametrize(
    "lost", ["runs/*/trained.parquet", "runs/*/*.safetensors", "reports/*.csv", "rejects/*"]
)
def test_run_makes_again_whatever_was_deleted(studied, lost):
    before, files = (studied.reports / "matrix.csv").read_text(), list(studied.root.glob(lost))
    for path in files:
        path.unlink()
    motorpool.run(workspace=studied.root, **TINY)
    assert files and all(path.exists() for path in files)
    assert (studied.reports / "matrix.csv").read_text() == before


def test_an_unlabelled_drive_is_sent_to_review_and_not_to_training(tmp_path):
    drives.write_drive(tmp_path / "drive", drives.traffic(2), size=(640, 200))
    motorpool.ingest(tmp_path / "drive", workspace=tmp_path / "w")
    motorpool.build(workspace=tmp_path / "w")
    assert motorpool.status(workspace=tmp_path / "w").next == "motorpool review prevention-models"
