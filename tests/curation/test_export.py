import errno
import json
import shutil
import unicodedata
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from torchvision.datasets import ImageFolder

import motorpool
from curation import synthetic
from curation.export import FORMATS, export
from curation.export.classes import folder_names
from curation.recipes.build import build
from curation.sources.ingest import ingest
from manifests import digests, parquet, schema
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace
from tests.making import lay_out, write

NAME = "fusion-models"
AWKWARD = ["<b>x</b>", "=1+1", "C/V", "C_V", "..", "SAAB", "Saab", "NA", "nul", "君越"]
FOR_CLASSES = [name for name, format in FORMATS.items() if "classes" in format.TAKES]
every_format = pytest.mark.parametrize("format", FOR_CLASSES)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A workspace of synthetic cars, and a function from a picture's file to its truth."""
    downloads = tmp_path_factory.mktemp("downloads")
    truths = synthetic.write_downloads(downloads, per_model=2)
    (downloads / synthetic.BLANK).unlink()
    workspace = Workspace.open(tmp_path_factory.mktemp("workspace"), create=True)
    ingest(workspace, [downloads])
    build(workspace, [NAME])
    by_digest = {digests.of_files([downloads / t.location]): t for t in truths}
    return workspace, lambda file: by_digest[digests.of_files([Path(file)])]


@pytest.fixture
def own(built, tmp_path):
    """A copy of that workspace and of its downloads, which a test may change."""
    downloads = built[0].settings().downloads
    shutil.copytree(built[0].root / downloads, tmp_path / "downloads")
    workspace = Workspace(shutil.copytree(built[0].root, tmp_path / "workspace"))
    settings = workspace.settings_file.read_text()
    workspace.settings_file.write_text(settings.replace(downloads, str(tmp_path / "downloads")))
    return workspace


def rewrite(workspace, rows):
    table = parquet.to_table(rows, schema.MANIFEST)
    parquet.write(workspace.manifest_file(NAME), table, workspace.manifest_header(NAME))


def read_csv(path):
    return pd.read_csv(path, keep_default_na=False, na_values=[""], dtype={"label": str})


def everything(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_imagefolder_finds_each_picture_under_its_true_class_and_split(built, tmp_path):
    workspace, truth_of = built
    exported = export(workspace, NAME, tmp_path, "imagefolder")
    rows = workspace.manifest(NAME)
    for split, expected in rows.groupby("split"):
        dataset = ImageFolder(tmp_path / split, allow_empty=True)
        assert sorted(Path(file).stem for file, _ in dataset.samples) == sorted(expected["id"])
        assert dataset.classes == (tmp_path / "classes.txt").read_text().splitlines()
        for file, class_id in dataset.samples:
            truth = truth_of(file)
            assert dataset.classes[class_id] == f"{truth.make} {truth.model}"
    assert (exported.rows, exported.pictures, exported.classes) == (len(rows), len(rows), 10)


def test_a_class_missing_from_a_split_never_shifts_the_class_ids(own, tmp_path):
    rows = own.manifest(NAME).head(3)
    rewrite(own, rows.assign(label=["Audi", "BMW", "BMW"], split=["train", "train", "test"]))
    exported = export(own, NAME, tmp_path / "out", "imagefolder")
    assert ImageFolder(tmp_path / "out/test", allow_empty=True).targets == [1]
    with pytest.raises(FileNotFoundError, match="Audi"):
        ImageFolder(tmp_path / "out/test")
    assert any("allow_empty=True" in note for note in exported.notes)
    assert not (tmp_path / "out/val").exists()


def test_pandas_reads_true_labels_and_boxes_from_the_csv(built, tmp_path):
    workspace, truth_of = built
    export(workspace, NAME, tmp_path, "csv")
    rows = read_csv(tmp_path / "vehicles.csv")
    assert rows[["id", "split"]].equals(workspace.manifest(NAME, ["id", "split"]))
    for row in rows.itertuples():
        truth = truth_of(tmp_path / row.file)
        assert (row.make, row.model) == (truth.make, truth.model)
        box = (row.box_x, row.box_y, row.box_width, row.box_height)
        if row.source == "stanford_cars":
            assert box == pytest.approx(truth.box, abs=2)
        else:
            assert np.isnan(box).all()


def test_pycocotools_reads_true_boxes_and_scores_them_perfect_against_themselves(built, tmp_path):
    workspace, truth_of = built
    exported = export(workspace, NAME, tmp_path, "coco")
    for split, count in exported.splits.items():
        coco = COCO(tmp_path / f"annotations/{split}.json")
        assert (len(coco.anns), len(coco.cats)) == (count, 10)
        for vehicle in coco.anns.values():
            image = coco.imgs[vehicle["image_id"]]
            file = tmp_path / "images" / image["file_name"]
            truth, size = truth_of(file), Image.open(file).size
            assert (image["width"], image["height"]) == size
            assert coco.cats[vehicle["category_id"]]["name"] == f"{truth.make} {truth.model}"
            box = truth.box if vehicle["has_box"] else (0, 0, *size)
            assert vehicle["bbox"] == pytest.approx(box, abs=2)
        found = coco.loadRes([{**vehicle, "score": 1} for vehicle in coco.anns.values()])
        scoring = COCOeval(coco, found, "bbox")
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()
        assert scoring.stats[0] == pytest.approx(1)


def test_two_vehicles_in_one_picture_are_one_coco_image_and_two_crops(own, tmp_path):
    rows = own.manifest(NAME).iloc[[0, 0]]
    rows = rows.assign(shares_picture=True)
    rewrite(own, rows.assign(id=["a-1", "a-2"], split="test", box=[[0, 0, 5, 5], [9, 9, 4, 2]]))
    assert export(own, NAME, tmp_path / "coco", "coco").pictures == 1
    coco = COCO(tmp_path / "coco/annotations/test.json")
    assert [[a["area"] for a in image] for image in coco.imgToAnns.values()] == [[25, 8]]
    export(own, NAME, tmp_path / "folders", "imagefolder")
    folders = ImageFolder(tmp_path / "folders/test")
    assert [picture.size for picture, _ in folders] == [(5, 5), (4, 2)]


def test_awkward_labels_keep_one_class_id_in_every_format(own, tmp_path):
    rows = own.manifest(NAME).head(len(AWKWARD)).assign(label=AWKWARD, split="train")
    rewrite(own, rows)
    for format in FOR_CLASSES:
        export(own, NAME, tmp_path / format, format)
    samples = ImageFolder(tmp_path / "imagefolder/train").samples
    ids = {Path(file).stem: class_id for file, class_id in samples}
    assert sorted(ids.values()) == list(range(len(AWKWARD)))

    table = read_csv(tmp_path / "csv/vehicles.csv")
    assert dict(zip(table["id"], table["class_id"], strict=True)) == ids
    assert table["label"].tolist() == [label.replace("=", "'=") for label in AWKWARD]
    coco = COCO(tmp_path / "coco/annotations/train.json")
    assert {a["vehicle_id"]: a["category_id"] - 1 for a in coco.anns.values()} == ids
    assert [coco.cats[a["category_id"]]["name"] for a in coco.anns.values()] == AWKWARD


@given(st.lists(st.text() | st.text("aAßsS.~12/_ é\u0301", max_size=3)))
@example([*AWKWARD, "COM1.x", "x" * 300, "x" * 301, "é" * 200, "é", "e\u0301", "a.", "a", "a~1"])
def test_any_labels_get_safe_and_distinct_folders(labels):
    folders = folder_names(labels)
    assert folders.keys() == set(labels)
    on_a_mac = {unicodedata.normalize("NFD", name.casefold()) for name in folders.values()}
    assert len(on_a_mac) == len(folders)
    for name in folders.values():
        assert 0 < len(name.encode()) < 255 and name.isprintable()
        assert not set(name) & set('<>:"/\\|?*') and not PureWindowsPath(name).is_reserved()
        assert name[0] not in ".=+-@ " and name[-1] not in ". "


def test_plain_labels_are_their_own_folders():
    labels = ["Ford F-150", "Citroën C4", "Chrysler Town & Country", "BMW 1系(进口)", "Saab 9-3"]
    assert list(folder_names(labels).items()) == [(label, label) for label in sorted(labels)]


@every_format
def test_odd_pictures_come_out_upright_in_rgb_and_plain_ones_untouched(own, tmp_path, format):
    rows = own.manifest(NAME).head(9)
    root = own.source_root("vmmrdb")
    car = synthetic.draw(synthetic.MODELS[0], 0, size=(48, 32)).image
    grey, exif = car.convert("L"), Image.Exif()
    exif[0x0112] = 6
    car.save(root / "turned.jpg", exif=exif)
    car.convert("CMYK").save(root / "cmyk.jpg")
    grey.save(root / "grey.png")
    Image.fromarray(np.array(grey, np.uint16) * 257).save(root / "deep.png")
    Image.new("RGBA", car.size).save(root / "clear.png")
    Image.new("RGB", car.size).save(root / "keyed.png", transparency=(0, 0, 0))
    car.save(root / "car.avif")
    car.save(root / "jpeg.png", "JPEG")
    car.save(root / "png.JFIF", "PNG")
    white = Image.new("RGB", car.size, "white")
    expected = {
        "turned.jpg": Image.open(root / "turned.jpg").rotate(-90, expand=True),
        "grey.png": grey,
        "deep.png": grey,
        "clear.png": white,
        "keyed.png": white,
    }
    expected |= {n: Image.open(root / n) for n in ("cmyk.jpg", "car.avif", "jpeg.png", "png.JFIF")}
    digest = [digests.of_bytes((root / name).read_bytes()) for name in expected]
    rewrite(own, rows.assign(source="vmmrdb", path=list(expected), digest=digest))

    export(own, NAME, tmp_path / "out", format)
    for id, (name, picture) in zip(rows["id"], expected.items(), strict=True):
        [file] = (tmp_path / "out").rglob(f"{id}.[jp]*")
        assert file.suffix == (".jpg" if name == "jpeg.png" else ".png")
        copied = file.read_bytes() == (root / name).read_bytes()
        assert copied == (name in ("jpeg.png", "png.JFIF"))
        for seen in (Image.open(file), ImageOps.exif_transpose(Image.open(file))):
            assert np.array_equal(seen, picture.convert("RGB")), name


@every_format
def test_terms_of_use_go_along_and_synthetic_pictures_are_called_so(built, tmp_path, format):
    export(built[0], NAME, tmp_path, format)
    text = (tmp_path / "README.txt").read_text()
    header = built[0].manifest_header(NAME)
    assert header.digest in text and "are synthetic" in text
    for source, credit in header.credits.items():
        assert f"{source}: {credit.title}\n  Terms: {credit.terms}" in text


def test_a_published_form_says_that_it_leaks_and_is_partial(own, tmp_path):
    twins = own.duplicates()
    pair = twins[twins["group"] == twins["group"].mode()[0]]["id"].tolist()[:2]
    rows = own.manifest(NAME).head(2).assign(id=pair, split=["train", "test"])
    header = own.manifest_header(NAME).model_copy(update={"partial": ("no CompCars",)})
    parquet.write(own.manifest_file(NAME), parquet.to_table(rows, schema.MANIFEST), header)
    export(own, NAME, tmp_path / "out", "coco")
    text = (tmp_path / "out/README.txt").read_text()
    assert "partial: no CompCars" in text and "also in train or val" in text
    assert json.loads((tmp_path / "out/annotations/test.json").read_text())["licenses"]


@every_format
@pytest.mark.parametrize("fate", ["changed", "No such file"])
def test_a_changed_or_lost_picture_is_an_error_and_leaves_nothing(own, tmp_path, format, fate):
    last = own.manifest(NAME).iloc[-1]
    picture = own.source_root(last["source"]) / last["path"]
    picture.unlink()
    if fate == "changed":
        Image.new("RGB", (9, 9)).save(picture)
    with pytest.raises(MotorpoolError, match=fate) as caught:
        export(own, NAME, tmp_path / "new/out", format)
    assert last["path"] in str(caught.value)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left"), MotorpoolError),
        (KeyboardInterrupt, KeyboardInterrupt),
    ],
)
def test_a_failure_at_the_last_moment_leaves_the_folder_empty(
    built, tmp_path, monkeypatch, failure, raised
):
    rename = Path.rename

    def failing(path, target):
        if path.name == "annotations":
            raise failure
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises(raised):
        export(built[0], NAME, tmp_path, "coco")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("destination", "message"),
    [
        ("older", "already holds README.txt"),
        ("older/README.txt", "is a file"),
        ("older/README.txt/below", "Cannot export"),
        ("downloads/vmmrdb/new", "never written to"),
        ("older/../downloads/vmmrdb", "never written to"),
        ("link/new", "never written to"),
        ("downloads/vmmrdb/linked_class/new", "never written to"),
    ],
)
def test_a_folder_in_use_is_refused_and_left_as_it_was(own, tmp_path, destination, message):
    export(own, NAME, tmp_path / "older", "csv")
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "downloads/vmmrdb/bmw_x5_2007")
    (tmp_path / "downloads/vmmrdb/linked_class").symlink_to(tmp_path / "elsewhere")
    before = everything(tmp_path)
    with pytest.raises(MotorpoolError, match=message):
        export(own, NAME, tmp_path / destination, "coco")
    assert everything(tmp_path) == before


def test_the_current_folder_can_be_the_destination(built, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert export(built[0], NAME, Path(), "csv").destination == tmp_path
    names = {path.name for path in Path().iterdir()}
    assert names == {"README.txt", "classes.csv", "images", "vehicles.csv"}


def test_a_misspelt_format_is_an_error_that_names_the_right_one(built, tmp_path):
    with pytest.raises(MotorpoolError, match="Did you mean 'imagefolder'"):
        export(built[0], NAME, tmp_path, "ImageFolders")


def test_an_export_may_lie_beside_a_table_but_not_among_its_pictures(tmp_path):
    lay_out(tmp_path, ["photos/day1/a.jpg"])
    table = write(tmp_path / "cars.csv", "path,make\nphotos/day1/a.jpg,Kia")
    motorpool.ingest(table, workspace=tmp_path / "w")
    assert motorpool.export("cars-makers", tmp_path / "out", "csv", workspace=tmp_path / "w").rows
    with pytest.raises(MotorpoolError, match="inside the download"):
        motorpool.export("cars-makers", tmp_path / "photos/out", "csv", workspace=tmp_path / "w")
