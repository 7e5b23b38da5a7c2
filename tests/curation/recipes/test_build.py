import json
import shutil

import pandas as pd
import pyarrow.parquet as pq
import pytest

import motorpool
from curation import synthetic
from curation.recipes.fusion import most_shared
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace
from tests.making import classes, edit, lay_out, write


def rows_of(workspace, recipe):
    write(workspace.recipes / "mine.toml", recipe)
    motorpool.build("mine", workspace=workspace.root)
    return workspace.manifest("mine")


def locations(rows):
    return set(rows["source"] + "/" + rows["path"])


@pytest.fixture
def listed(tmp_path):
    """A table of 60 vehicles with years, views, boxes, tracks of two, and five cameras."""
    paths = [f"pictures/{n}.jpg" for n in range(60)]
    lay_out(tmp_path, paths)
    table = pd.DataFrame(
        {
            "path": path,
            "make": "Ford" if n < 50 else "Kia",
            "year": 2000 + n // 10 if n % 10 else None,
            "view": ["front", "rear", "side"][n % 3],
            "box": [0, 0, 100, 30 + n],
            "track": f"t{n // 2}",
            "drive": f"d{n // 6}",
        }
        for n, path in enumerate(paths)
    )
    table.astype({"year": "Int64"}).to_parquet(tmp_path / "cars.parquet")
    motorpool.ingest(tmp_path / "cars.parquet", workspace=tmp_path / "w")
    return Workspace.open(tmp_path / "w")


def test_a_manifest_is_plain_parquet_that_describes_itself(built):
    path = built.manifest_file("fusion-makers")
    rows, header = pd.read_parquet(path), json.loads(pq.read_schema(path).metadata[b"motorpool"])
    assert (
        header["classes"]
        == sorted(set(rows["label"]))
        == sorted({m.make for m in synthetic.MODELS})
    )
    assert header["recipe"]["sources"] == ["stanford_cars", "synthetic_listings", "vmmrdb"]
    assert header["credits"]["vmmrdb"]["synthetic"]
    assert rows["id"].is_unique


def test_every_row_of_its_sources_is_in_a_manifest_or_left_out_for_a_reason(built):
    kept, left = (
        built.manifest("synthetic_listings-makers"),
        built.left_out("synthetic_listings-makers"),
    )
    assert sorted([*kept["id"], *left["id"]]) == sorted(
        built.vehicles(["id"], ["synthetic_listings"])["id"]
    )
    assert left["reason"].value_counts().to_dict() == {
        "conflicting labels": 2,
        "unknown label": 2,
        "blank": 1,
    }


def test_the_largest_copy_is_kept(synthetic_downloads, built):
    kept = locations(built.manifest("fusion-makers"))
    shrunk = [
        t for t in synthetic_downloads[1] if t.path.endswith(("thumbnail.jpg", "x5_2007_1.jpg"))
    ]
    assert len(shrunk) == 2
    assert all(truth.copy_of in kept and truth.location not in kept for truth in shrunk)


def test_copies_are_left_out_only_at_the_level_where_their_labels_differ(tmp_path):
    cars = classes(tmp_path / "cars", ["Ford Focus", "Ford Fiesta", "Ford"])
    shutil.copy(cars / "Ford Focus/cars0.jpg", cars / "Ford Fiesta/twin.jpg")
    shutil.copy(cars / "Ford Focus/cars1.jpg", cars / "Ford/vaguer.jpg")
    motorpool.ingest(cars, workspace=tmp_path / "w")
    assert len(motorpool.manifest("cars-makers", workspace=tmp_path / "w")) == 6
    models = motorpool.manifest("cars-models", workspace=tmp_path / "w")
    assert sorted(models["path"]) == [
        "Ford Fiesta/cars0.jpg",
        "Ford Fiesta/cars1.jpg",
        "Ford Focus/cars1.jpg",
    ]


@pytest.mark.parametrize(
    ("makes", "members"),
    [
        ({"a": "FKT", "b": "FKT", "c": "FK", "d": "FA"}, ("a", "b", "c")),
        ({"a": "FKT", "b": "FKT", "c": "F"}, ("a", "b")),
        ({"a": "FK", "b": "TA"}, ()),
        ({"a": "FK"}, ()),
    ],
)
def test_fusion_is_of_the_sources_that_share_the_most_makes(makes, members):
    assert most_shared({source: dict.fromkeys(own, 1) for source, own in makes.items()}) == members


def test_fusion_has_the_shared_classes_and_a_later_source_never_redefines_it(tmp_path):
    root = tmp_path / "w"
    motorpool.ingest(classes(tmp_path / "a", ["Ford Focus", "Kia Rio", "Audi A4"]), workspace=root)
    motorpool.ingest(classes(tmp_path / "b", ["FORD_FOCUS", "kia ceed", "VW Polo"]), workspace=root)
    assert "members are a, b" in motorpool.build(workspace=root).notes[0]
    before = motorpool.manifest("fusion-makers", workspace=root)
    assert set(before["label"]) == {"Ford", "Kia"}
    assert set(motorpool.manifest("fusion-models", workspace=root)["label"]) == {"Ford Focus"}
    motorpool.ingest(classes(tmp_path / "c", ["Ford Focus", "Kia Rio", "Audi A4"]), workspace=root)
    assert motorpool.manifest("fusion-makers", workspace=root).equals(before)


@pytest.mark.parametrize(
    ("rule", "wanted"),
    [
        ('views = ["front", "rear"]', lambda n: n % 3 < 2),
        ("min_year = 2002\nmax_year = 2003", lambda n: 20 <= n < 40 and n % 10),
        ("min_size = 70", lambda n: n >= 40),
        ("min_per_class = 11", lambda n: n < 50),
    ],
)
def test_filters_keep_what_they_say(listed, rule, wanted):
    rows = rows_of(listed, f'sources = ["cars"]\nlevel = "make"\n[filter]\n{rule}')
    assert set(rows["path"]) == {f"pictures/{n}.jpg" for n in range(60) if wanted(n)}


def test_a_smaller_cap_takes_some_of_a_larger_ones_rows(listed):
    recipe = 'sources = ["cars"]\nlevel = "make"\n[filter]\nmax_per_class = '
    small, large = rows_of(listed, recipe + "12"), rows_of(listed, recipe + "30")
    assert small["label"].value_counts().to_dict() == {"Ford": 12, "Kia": 10}
    assert set(small["id"]) < set(large["id"])


@pytest.mark.parametrize(("by", "unit"), [("group", "track"), ("drive", "drive")])
def test_a_track_or_a_drive_stays_in_one_split(listed, by, unit):
    rows = rows_of(listed, f'sources = ["cars"]\nlevel = "make"\n[split]\nby = "{by}"')
    assert rows.groupby(unit)["split"].nunique().max() == 1
    assert rows["split"].nunique() > 1


def test_splitting_by_a_column_that_is_empty_is_refused(listed):
    with pytest.raises(MotorpoolError, match="none of its rows has a camera"):
        rows_of(listed, 'sources = ["cars"]\nlevel = "make"\n[split]\nby = "camera"')


def test_a_test_only_source_is_all_test_and_its_copies_never_train(synthetic_downloads, built):
    rows = rows_of(
        built, 'sources = ["vmmrdb"]\ntest_only = ["synthetic_listings"]\nlevel = "make"'
    )
    assert set(rows["split"][rows["source"] == "synthetic_listings"]) == {"test"}
    reposted = next(t for t in synthetic_downloads[1] if t.path.endswith("reposted.jpg"))
    assert reposted.location in locations(rows) and reposted.copy_of not in locations(rows)


def test_the_source_level_keeps_the_sources_own_classes(built):
    rows = rows_of(built, 'sources = ["vmmrdb"]\nlevel = "source"')
    assert (rows["label"] == rows["path"].str.split("/").str[0]).all()


def test_published_forms_ignore_edits_and_aliases(built):
    before = built.manifest("stanford_cars-official")
    edit(built, before["id"][0], make="Kia", excluded="not a car")
    write(built.taxonomy_file, f"label,make,model\n{before['raw_label'][1]},Kia,Rio\n")
    assert motorpool.manifest("stanford_cars-official", workspace=built.root).equals(before)
    assert "Kia Rio" in set(built.manifest("stanford_cars-models")["label"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('source = ["vmmrdb"]\nlevel = "make"', r"mine\.toml: unknown key 'source'.*'sources'"),
        ('sources = ["vmmrdb"]\nlevel = "trim"', r"mine\.toml: level"),
        ('sources = ["vmrdb"]\nlevel = "make"', "no source 'vmrdb'. Did you mean 'vmmrdb'"),
        ("sources = [", r"mine\.toml is not valid TOML"),
        ('sources = ["vmmrdb"]\nlevel = "make"\n[filter]\nmin_size = 9999', "filtered by size"),
    ],
)
def test_a_bad_recipe_is_named_with_its_cause(built, text, message):
    with pytest.raises(MotorpoolError, match=message):
        rows_of(built, text)


def test_a_manifest_goes_with_its_recipe_and_the_users_own_file_stays(built):
    rows_of(built, 'sources = ["vmmrdb"]\nlevel = "make"').to_parquet(built.manifest_file("notes"))
    (built.recipes / "mine.toml").unlink()
    assert all(m.up_to_date for m in motorpool.build(workspace=built.root).manifests)
    assert not built.manifest_file("mine").exists() and built.manifest_file("notes").exists()


def test_the_seed_changes_the_split_and_nothing_else(built):
    before = built.manifest("fusion-makers")
    built.settings_file.write_text(built.settings_file.read_text().replace("seed = 0", "seed = 1"))
    after = motorpool.manifest("fusion-makers", workspace=built.root)
    assert after.drop(columns="split").equals(before.drop(columns="split"))
    assert (after["split"] != before["split"]).mean() > 0.3


def test_a_changed_table_is_stale_and_is_read_again(listed, tmp_path):
    motorpool.build(workspace=listed.root)
    table = pd.read_parquet(tmp_path / "cars.parquet")
    table.assign(make="Audi", drive=table["drive"][1:]).to_parquet(tmp_path / "cars.parquet")
    assert all(m.stale for m in motorpool.status(workspace=listed.root).manifests)
    assert set(motorpool.manifest("cars-makers", workspace=listed.root)["label"]) == {"Audi"}
    with pytest.raises(MotorpoolError, match=r"1 rows have none.*pictures/0\.jpg"):
        rows_of(listed, 'sources = ["cars"]\nlevel = "make"\n[split]\nby = "drive"')


def test_the_users_own_files_alone_rebuild_the_same_manifests(built, tmp_path):
    edit(built, built.manifest("fusion-makers")["id"][0], make="Honda")
    rebuilt = shutil.ignore_patterns("*.parquet", "cache")
    clone = shutil.copytree(built.root, tmp_path / "clone", ignore=rebuilt)
    motorpool.ingest(workspace=clone)
    first, second = (motorpool.build(workspace=root).manifests for root in (built.root, clone))
    assert [m.digest for m in first] == [m.digest for m in second]


def test_asking_for_an_empty_manifest_says_why_it_is_empty(built):
    write(
        built.recipes / "mine.TOML", 'sources = ["vmmrdb"]\nlevel = "make"\nfilter.min_size = 999'
    )
    with pytest.raises(MotorpoolError, match="filtered by size"):
        motorpool.audit("mine", workspace=built.root)
