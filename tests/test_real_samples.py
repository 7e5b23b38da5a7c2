"""The whole job on the real samples, with the default pretrained backbone."""

import pandas as pd
import pytest

import motorpool

SEVEN = {"Chevrolet", "Dodge", "Ford", "GMC", "Honda", "Nissan", "Toyota"}


@pytest.fixture(scope="module")
def real(shared, tmp_path_factory):
    root = tmp_path_factory.mktemp("real")
    return root, motorpool.run(shared / "data" / "downloads", workspace=root)


def test_six_sources_and_4731_pictures_all_have_a_make(real):
    root, job = real
    assert {source.name: source.rows for source in job.ingest.sources} == {
        "ru_listings": 602,
        "stanford_cars": 1782,
        "uk_frontal": 475,
        "uk_listings": 600,
        "us_web": 222,
        "vmmrdb": 1050,
    }
    assert all(
        source.with_make == source.rows for source in motorpool.taxonomy.show(workspace=root)
    )


def test_fusion_has_seven_makes_and_the_other_sources_are_outside_tests(real):
    root, job = real
    fusion = pd.read_parquet(root / "manifests" / "fusion-makers.parquet")
    assert set(fusion["label"]) == SEVEN
    assert set(fusion["source"]) == {"stanford_cars", "us_web", "vmmrdb"}
    assert fusion["digest"].is_unique
    outside = {cell.test for cell in job.matrix.tables[0].cells if "fusion" not in cell.test}
    assert outside == {"ru_listings-makers", "uk_frontal-makers", "uk_listings-makers"}


def test_the_probe_reaches_70_percent_and_a_source_does_far_worse_next_door(real):
    top1 = {(cell.train, cell.test): cell.top1 for cell in real[1].matrix.tables[0].cells}
    vmmrdb, stanford = "fusion-makers:vmmrdb", "fusion-makers:stanford_cars"
    assert top1["fusion-makers", "fusion-makers"] >= 0.70
    assert top1[vmmrdb, vmmrdb] > 0.8 and top1[vmmrdb, stanford] < 0.5


def test_a_second_run_does_nothing(real, shared):
    again = motorpool.run(shared / "data" / "downloads", workspace=real[0])
    steps = [*again.ingest.sources, again.dedupe, *again.build.manifests, again.report]
    assert all(step.up_to_date for step in steps) and again.matrix.trained == ()


@pytest.mark.parametrize(
    ("part", "keys"),
    [
        ("fusion-makers", {"class_weights": "log", "epochs": 2}),
        ("fusion-makers:vmmrdb", {"head": "cooc", "cooc_width": 32, "head_epochs": 1}),
        (
            "fusion-makers:vmmrdb",
            {"curriculum": "progressive", "classes_per_epoch": 4, "class_order": "random"},
        ),
    ],
)
def test_a_short_fine_tuning_does_clearly_better_than_chance(real, part, keys):
    model = {"backbone": "resnet18.a1_in1k", "size": 64, "epochs": 3, "learning_rate": 2e-3}
    assert motorpool.train(part, workspace=real[0], **model | keys).cell.low > 1.5 / len(SEVEN)
