import os
import shutil
import tarfile
import zipfile

import pytest

import motorpool
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace
from tests.making import classes, edit, lay_out, write

CARS = ["Ford Focus", "Kia Rio"]


@pytest.fixture
def ingest(tmp_path):
    def ingest(*paths, into="w", **options):
        result = motorpool.ingest(*paths, workspace=tmp_path / into, **options)
        return result, Workspace.open(tmp_path / into)

    return ingest


def labels(workspace, level="models"):
    (name,) = workspace.sources()
    return set(motorpool.manifest(f"{name}-{level}", workspace=workspace.root)["label"])


def test_a_folder_of_downloads_gives_each_its_kind_and_the_true_labels(synthetic_downloads, built):
    kinds = {name: header.kind for name, header in built.sources().items()}
    assert kinds == {
        "stanford_cars": "stanford_cars",
        "synthetic_frontal": "folders",
        "synthetic_listings": "folders",
        "vmmrdb": "vmmrdb",
    }
    truths = {(truth.source, truth.path): truth for truth in synthetic_downloads[1]}
    for row in built.manifest("fusion-models").itertuples():
        truth = truths[row.source, row.path]
        assert row.make == truth.make
        assert row.model == motorpool.taxonomy.resolve(f"{truth.make} {truth.model}")[0].model


@pytest.mark.parametrize("source", ["vmmrdb", "stanford_cars", "synthetic_listings"])
@pytest.mark.parametrize("deeper", ["data", "unpacked/cars 2019"])
def test_a_deeper_download_with_system_files_gives_the_same_rows(
    synthetic_downloads, built, ingest, tmp_path, source, deeper
):
    top = tmp_path / "downloads" / source
    root = shutil.copytree(synthetic_downloads[0] / source, top / deeper)
    picture = next(root.glob("*/*.jpg"))
    write(picture.with_name(f"._{picture.name}"), "resource fork")
    write(picture.with_name("Thumbs.db"), "thumbnails")
    write(root / ".DS_Store", "")
    lay_out(top, [f"__MACOSX/{picture.parent.name}/a.jpg"])
    result, workspace = ingest(tmp_path / "downloads")
    assert workspace.sources()[source].digest == built.sources()[source].digest
    assert workspace.rejects(source).equals(built.rejects(source))
    assert result.notes == ()


@pytest.mark.parametrize(
    "paths",
    [
        ["Ford Focus/a.jpg", "Kia Rio/b.jpg"],
        ["train/Ford Focus/a.jpg", "train/Kia Rio/b.jpg", "test/Kia Rio/c.jpg"],
        ["Train/images/Ford Focus/a.jpg", "Valid/images/Kia Rio/b.jpg"],
        ["Ford/Focus/a.jpg", "Kia/Rio/b.jpg"],
        ["Ford/Ford Focus/2012/a.jpg", "KIA/rio/b.jpg"],
        ["train/Ford/Focus/a.jpg", "test/Kia/Rio/b.jpg"],
        ["Ford Focus/front/a.jpg", "Ford Focus/rear/b.jpg", "Kia Rio/c.jpg"],
        ["Ford Focus/Ford Focus/a.jpg", "Kia Rio/Kia Rio 2012/b.jpg"],
        ["Ford Focus/train/a.jpg", "Kia Rio/test/b.jpg"],
        ["train/ford_focus_2012/ford_focus_2012_1.jpg", "test/kia_rio_2012/kia_rio_2012_1.jpg"],
        ["ford_focus_2012/a.jpg", "kia_rio_2012/b.jpg"],
    ],
)
def test_every_layout_of_class_folders_is_one_source(ingest, tmp_path, paths):
    result, workspace = ingest(lay_out(tmp_path / "cars", paths))
    assert [(s.name, s.kind, s.rows) for s in result.sources] == [("cars", "folders", len(paths))]
    assert labels(workspace) == set(CARS)


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("cars", "Ford Focus/a.jpg"),
        ("cars", "train/Ford Focus/a.jpg"),
        ("cars", "Ford/Focus/a.jpg"),
        ("Ford", "Focus/a.jpg"),
        ("Ford Focus", "a.jpg"),
    ],
)
def test_a_single_class_is_a_source(ingest, tmp_path, given, path):
    assert labels(ingest(lay_out(tmp_path / given, [path]))[1]) == {"Ford Focus"}


def test_a_collections_own_split_is_kept_as_its_official_one(ingest, tmp_path):
    paths = ["train/Kia Rio/a.jpg", "val/Kia Rio/b.jpg", "test/Kia Rio/c.jpg", "test/d.jpg"]
    result, workspace = ingest(lay_out(tmp_path / "cars", paths))
    rows = motorpool.manifest("cars-official", workspace=workspace.root)
    assert dict(zip(rows["path"], rows["split"], strict=True)) == {
        path: path.split("/")[0] for path in paths[:3]
    }
    assert "no label" in result.sources[0].notes[0]


def test_an_unknown_make_among_known_ones_stays_in_the_source(ingest, tmp_path):
    paths = ["Ford/Focus/a.jpg", "Kia/Rio/b.jpg", "Zorblax/Quasar/c.jpg"]
    _, workspace = ingest(lay_out(tmp_path / "cars", paths))
    assert [u.label for u in motorpool.taxonomy.check(workspace=workspace.root)] == [
        "Zorblax/Quasar"
    ]


@pytest.mark.parametrize("names", [("mini", "smart"), ("ford_photos", "test"), ("one", "two")])
def test_downloads_named_like_makes_lend_no_label(ingest, tmp_path, names):
    for name in names:
        classes(tmp_path / "downloads" / name, CARS)
    _, workspace = ingest(tmp_path / "downloads")
    assert len(workspace.sources()) == 2
    assert set(workspace.vehicles()["raw_label"]) == set(CARS)


def test_pictures_outside_every_download_are_mentioned(ingest, tmp_path):
    classes(tmp_path / "downloads" / "cars", CARS)
    lay_out(tmp_path / "downloads", ["screenshots/a.png"])
    result, _ = ingest(tmp_path / "downloads")
    assert [source.name for source in result.sources] == ["cars"]
    assert "screenshots has 1 pictures" in result.notes[0]


def test_any_picture_name_is_read_and_any_other_file_is_rejected(ingest, tmp_path):
    names = ["a.JPG", "b.jpeg", "c.JPEG", "d.png", "e.webp", "f & g + h.jpg", "宝马.jpg", "i.jpg"]
    cars = lay_out(tmp_path / "cars", [f"Kia Rio/{name}" for name in names] + ["loose.jpg"])
    (cars / "Kia Rio/i.jpg").rename(cars / "Kia Rio/really a JPEG.png")
    whole = (cars / "Kia Rio/a.JPG").read_bytes()
    (cars / "Kia Rio/cut.jpg").write_bytes(whole[: len(whole) * 3 // 4])
    write(cars / "Kia Rio/empty.jpg", "")
    write(cars / "Kia Rio/page.jpg", "<!DOCTYPE html><html>404</html>")
    write(cars / "Kia Rio/clip.mp4", "video")
    (cars / "Kia Rio/link.jpg").symlink_to("nowhere.jpg")
    (cars / "Kia Rio/loop").symlink_to(cars)
    os.mkfifo(cars / "Kia Rio/pipe.jpg")
    (cars / os.fsdecode(b"Kia Rio/\xb1\xa6.jpg")).write_bytes(whole)
    result, workspace = ingest(cars)
    assert result.sources[0].rows == len(names)
    reasons = {
        r.path.removeprefix("Kia Rio/"): r.reason for r in workspace.rejects("cars").itertuples()
    }
    expected = {
        "loose.jpg": "not in a class folder",
        "cut.jpg": "damaged",
        "empty.jpg": "empty",
        "page.jpg": "web page",
        "clip.mp4": "not a kind of picture",
        "link.jpg": "missing",
        "loop/": "a link",
        "pipe.jpg": "not a file",
        "\\xb1\\xa6.jpg": "not UTF-8",
    }
    assert reasons.keys() == expected.keys()
    assert all(expected[path] in reason for path, reason in reasons.items())


def test_a_download_still_in_its_archive_is_named(ingest, tmp_path):
    cars = classes(tmp_path / "cars", CARS)
    packed = shutil.make_archive(tmp_path / "downloads" / "cars", "zip", cars)
    for given in (packed, tmp_path / "downloads"):
        with pytest.raises(MotorpoolError, match=r"cars\.zip is still in its archive"):
            ingest(given)
    with tarfile.open(tmp_path / "downloads" / "more.tar.gz", "w:gz") as archive:
        archive.add(cars, "more")
    shutil.move(cars, tmp_path / "downloads")
    (note,) = ingest(tmp_path / "downloads")[0].notes
    assert "more.tar.gz is still in its archive" in note


def test_a_half_unpacked_download_says_what_is_missing(ingest, tmp_path):
    cars = classes(tmp_path / "cars", CARS)
    with zipfile.ZipFile(shutil.make_archive(tmp_path / "downloads/cars", "zip", cars)) as archive:
        archive.extract("Ford Focus/cars0.jpg", tmp_path / "downloads" / "cars")
    (note,) = ingest(tmp_path / "downloads")[0].notes
    assert "half unpacked: 3 of its 4 pictures are missing" in note


def test_one_broken_download_does_not_stop_the_others(synthetic_downloads, ingest, tmp_path):
    downloads = shutil.copytree(synthetic_downloads[0], tmp_path / "downloads")
    (downloads / "stanford_cars/devkit/cars_meta.mat").unlink()
    with pytest.raises(MotorpoolError, match=r"cars_meta\.mat"):
        ingest(downloads)
    assert len(Workspace.open(tmp_path / "w").sources()) == 3


def test_only_a_changed_download_is_read_again(ingest, tmp_path):
    first, second = (classes(tmp_path / "downloads" / name, CARS) for name in ("a", "b"))
    before = {path: path.stat().st_mtime_ns for path in first.rglob("*")}
    ids = set(ingest(tmp_path / "downloads")[1].vehicles()["id"])
    lay_out(second, ["Audi A4/new.jpg"])
    result, workspace = ingest(tmp_path / "downloads")
    assert [source.up_to_date for source in result.sources] == [True, False]
    assert len(set(workspace.vehicles()["id"]) - ids) == 1
    assert before == {path: path.stat().st_mtime_ns for path in first.rglob("*")}


@pytest.mark.parametrize("mend", ["one line", "ingest"])
def test_moved_downloads_are_mended_and_no_edit_is_lost(ingest, tmp_path, mend):
    old, new = tmp_path / "old", tmp_path / "new"
    for name in ("a", "b"):
        classes(old / name, CARS)
    _, workspace = ingest(old)
    edit(workspace, workspace.vehicles()["id"][0], make="Audi")
    before = motorpool.manifest("a-makers", workspace=workspace.root)
    old.rename(new)

    assert motorpool.manifest("a-makers", workspace=workspace.root).equals(before)
    assert "`downloads`" in motorpool.status(workspace=workspace.root).next
    with pytest.raises(MotorpoolError, match="change `downloads`"):
        motorpool.Dataset("a-makers", workspace=workspace.root)
    settings = workspace.settings_file.read_text()
    assert settings.count(str(old)) == 1
    if mend == "ingest":
        ingest(new)
    else:
        workspace.settings_file.write_text(settings.replace(str(old), str(new)))
    assert workspace.roots() == {"a": new / "a", "b": new / "b"}
    assert motorpool.manifest("a-makers", workspace=workspace.root).equals(before)
    assert "Audi" in set(before["label"])


def test_an_empty_mount_point_deletes_nothing(ingest, tmp_path):
    cars = classes(tmp_path / "cars", CARS)
    _, workspace = ingest(cars)
    shutil.rmtree(cars)
    cars.mkdir()
    with pytest.raises(MotorpoolError, match="no readable picture"):
        ingest(cars)
    assert len(workspace.vehicles()) == 4


def test_a_name_never_passes_to_other_pictures(ingest, tmp_path):
    ingest(classes(tmp_path / "one" / "cars", CARS))
    other = classes(tmp_path / "two" / "cars", ["Audi A4"])
    with pytest.raises(MotorpoolError, match="--name"):
        ingest(other)
    _, workspace = ingest(other, name="audis")
    assert {name: h.rows for name, h in workspace.sources().items()} == {"audis": 2, "cars": 4}
    assert ingest(other)[0].sources[0].name == "audis"


@pytest.mark.parametrize("name", ["../up", "fusion", "a:b", ""])
def test_an_unsafe_name_is_refused(ingest, tmp_path, name):
    with pytest.raises(MotorpoolError, match="cannot be called"):
        ingest(classes(tmp_path / "cars", CARS), name=name)


def test_a_forced_kind_is_remembered(synthetic_downloads, ingest):
    vmmrdb = synthetic_downloads[0] / "vmmrdb"
    ingest(vmmrdb, kind="folders")
    assert ingest(vmmrdb)[0].sources[0].kind == "folders"


def test_a_workspace_inside_the_downloads_is_not_read(ingest, tmp_path):
    cars = classes(tmp_path / "cars", CARS)
    ingest(cars, into="cars/workspace")
    (source,) = ingest(cars, into="cars/workspace")[0].sources
    assert (source.rejects, source.up_to_date) == (0, True)


def test_nesting_past_the_limit_is_refused(ingest, tmp_path):
    (tmp_path / "cars").joinpath(*"d" * 50).mkdir(parents=True)
    with pytest.raises(MotorpoolError, match="limit of 40 folders"):
        ingest(tmp_path / "cars")


@pytest.mark.parametrize(
    ("path", "label"),
    [
        ("Volvo/V40", "Volvo V40"),
        ("Mercedes/V250/images", "Mercedes-Benz V-Class"),
        ("Ford/Focus/v2", "Ford Focus"),
        ("Range Rover/Sport", "Land Rover Range Rover Sport"),
        ("Toyota Land Cruiser/Prado/front", "Toyota Land Cruiser Prado"),
        ("BMW 3 Series/M3", "BMW M3"),
        ("BMW X5/3", "BMW X5"),
        ("Mazda CX-3/0", "Mazda CX-3"),
        ("Audi A5/Coupe", "Audi A5"),
        ("Ford Mustang/GT", "Ford Mustang"),
        ("Mercedes C-Class/a", "Mercedes-Benz C-Class"),
        ("Audi A3/S3", "Audi A3S3"),
        ("tesla_dataset/Model 3", "Tesla Model 3"),
        ("Ford Focus/batch 2", "Ford Focus"),
        ("Ford Focus/Sedan", "Ford Focus"),
    ],
)
def test_a_folder_that_names_a_model_is_never_passed_over(ingest, tmp_path, path, label):
    _, workspace = ingest(lay_out(tmp_path / "cars", [f"{path}/a.jpg", "Kia/Rio/b.jpg"]))
    assert labels(workspace) == {label, "Kia Rio"}


@pytest.mark.parametrize(
    "sides",
    [
        ("train_images", "test_images"),
        ("Training Data", "TestData"),
        ("cars_train", "cars_test"),
        ("train2017", "test2017"),
        ("train/SUV", "test/front view"),
    ],
)
def test_the_sides_of_a_split_are_one_source_however_they_are_named(ingest, tmp_path, sides):
    _, workspace = ingest(lay_out(tmp_path / "cars", [f"{s}/Kia Rio/{len(s)}.jpg" for s in sides]))
    rows = motorpool.manifest("cars-official", workspace=workspace.root)
    assert set(zip(rows["label"], rows["split"], strict=True)) == {
        ("Kia Rio", "train"),
        ("Kia Rio", "test"),
    }


@pytest.mark.parametrize("shelves", [("2015", "2016"), ("front", "rear"), ("SUV", "Sedan")])
def test_classes_sorted_by_year_view_or_body_are_one_source(ingest, tmp_path, shelves):
    paths = [f"{shelf}/{car}/{shelf}.jpg" for shelf in shelves for car in CARS]
    assert labels(ingest(lay_out(tmp_path / "cars", paths))[1]) == set(CARS)


def test_a_dataset_in_a_folder_named_after_a_year_is_found(synthetic_downloads, ingest, tmp_path):
    shutil.copytree(synthetic_downloads[0] / "stanford_cars", tmp_path / "downloads/2023/data")
    classes(tmp_path / "downloads/2024", CARS)
    kinds = {source.kind for source in ingest(tmp_path / "downloads")[0].sources}
    assert kinds == {"stanford_cars", "folders"}


def test_a_download_inside_a_dataset_is_mentioned(ingest, tmp_path):
    root = lay_out(tmp_path / "vmmrdb", ["kia_rio_2012/a.jpg", "mine/Ford Focus/b.jpg"])
    assert "in mine/ are no part" in ingest(root)[0].sources[0].notes[0]


def test_an_id_never_passes_to_another_vehicle_in_the_picture(ingest, tmp_path):
    cars = lay_out(tmp_path / "cars", ["a.jpg"])
    rows = ["a.jpg,Kia,60 0 30 30", "a.jpg,Ford,30 0 30 30", "a.jpg,Audi,0 0 30 30"]
    ids = []
    for count in (1, 2, 3):
        table = write(cars / "cars.csv", "\n".join(["path,make,box", *rows[:count]]))
        ids.append(ingest(table)[1].vehicles().set_index("id")["raw_label"].to_dict())
    assert ids[1].items() <= ids[2].items()
    assert not ids[0].keys() & ids[2].keys()


@pytest.mark.parametrize("source", ["vmmrdb", "stanford_cars", "synthetic_listings"])
def test_a_download_unpacked_again_deeper_is_the_same_source(
    synthetic_downloads, ingest, tmp_path, source
):
    root = shutil.copytree(synthetic_downloads[0] / source, tmp_path / "downloads" / source)
    before = ingest(tmp_path / "downloads")[1].sources()[source].digest
    shutil.rmtree(root)
    shutil.copytree(synthetic_downloads[0] / source, root / "data")
    _, workspace = ingest(tmp_path / "downloads")
    assert {name: header.digest for name, header in workspace.sources().items()} == {source: before}


def test_an_archive_whose_folder_has_a_shorter_name_is_not_called_packed(ingest, tmp_path):
    cars = classes(tmp_path / "cars", CARS)
    write(cars / "car_devkit.tgz", "")
    write(cars / "devkit/README.txt", "")
    assert ingest(cars)[0].notes == ()


@pytest.mark.parametrize(
    "paths",
    [
        ["Ford Focus/front/a.jpg", "Kia Rio/front/b.jpg", "Zorblax Quasar/front/c.jpg"],
        ["Ford/Focus/a.jpg", "Kia/Rio/b.jpg", "Citroen/DS3/c.jpg"],
    ],
)
def test_an_odd_class_does_not_become_a_source(ingest, tmp_path, paths):
    assert [source.rows for source in ingest(lay_out(tmp_path / "cars", paths))[0].sources] == [3]
