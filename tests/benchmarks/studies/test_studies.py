import pytest

import motorpool
from manifests.errors import MotorpoolError
from tests.making import TINY, classes, write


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
