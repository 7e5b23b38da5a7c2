import shutil
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from curation.sources import matlab, stanford_cars
from curation.sources.records import Official
from manifests.errors import MotorpoolError
from tests.curation.sources.laying_out import (
    Reading,
    cell_array,
    lines,
    put,
    roots,
    save_mat,
    touch,
)

NAMES = ["smart fortwo Convertible 2012", "Ram C/V Cargo Van Minivan 2012", "Audi S4 Sedan 2007"]
CORNERS = ["bbox_x1", "bbox_y1", "bbox_x2", "bbox_y2"]
# The split, the name within it, the name in the merged copy, the corners and the class.
CARS = [
    ("train", "00001.jpg", "000003.jpg", (1, 1, 255, 255), 3),
    ("train", "00002.jpg", "000002.jpg", (11, 21, 300, 120), 2),
    ("test", "00001.jpg", "000001.jpg", (5, 6, 7, 9), 1),
]
TRUTH = {
    ("Audi S4 Sedan 2007", (0, 0, 255, 255), "train"),
    ("Ram C/V Cargo Van Minivan 2012", (10, 20, 290, 100), "train"),
    ("smart fortwo Convertible 2012", (4, 5, 3, 4), "test"),
}


def structs(fields, rows):
    small = [
        tuple(v if isinstance(v, str) else np.min_scalar_type(v).type(v) for v in row)
        for row in rows
    ]
    return np.array([small], dtype=[(field, object) for field in fields])


def side_annotations(side):
    rows = [(*box, number, name) for split, name, _, box, number in CARS if split == side]
    return structs([*CORNERS, "class", "fname"], rows)


def devkit(root, kit="devkit", doubled=False, labels="devkit"):
    folders = {side: f"cars_{side}/" * (1 + doubled) for side in ("train", "test")}
    touch(root, [folders[split] + name for split, name, *_ in CARS])
    touch(root / kit, ["README.txt", "eval_train.m"])
    save_mat(root / kit / "cars_meta.mat", class_names=cell_array([NAMES]))
    save_mat(root / kit / "cars_train_annos.mat", annotations=side_annotations("train"))
    classless = structs([*CORNERS, "fname"], [(5, 6, 7, 9, "00001.jpg")])
    save_mat(root / kit / "cars_test_annos.mat", annotations=classless)
    if labels:
        file = root / labels / "cars_test_annos_withlabels.mat"
        save_mat(file, annotations=side_annotations("test"))


def merged_annotations(root):
    rows = [(f"car_ims/{name}", *box, n, int(split == "test")) for split, _, name, box, n in CARS]
    annotations = structs(["relative_im_path", *CORNERS, "class", "test"], rows)
    save_mat(root / "cars_annos.mat", annotations=annotations, class_names=cell_array([NAMES]))


def merged(root):
    touch(root / "car_ims", [name for _, _, name, *_ in CARS])
    merged_annotations(root)


def kaggle(root):
    put(root / "names.csv", "\r\n".join(NAMES))
    for side in ("train", "test"):
        cars = [(name, box, number) for split, name, _, box, number in CARS if split == side]
        rows = [",".join(map(str, (name, *box, number))) for name, box, number in cars]
        put(root / f"anno_{side}.csv", "\n".join(rows))
        paths = [f"{NAMES[number - 1].replace('/', '-')}/{name}" for name, _, number in cars]
        touch(root / "car_data/car_data" / side, paths)


LAYOUTS = {
    "devkit": devkit,
    "merged": merged,
    "torchvision": lambda root: devkit(root, labels="."),
    "doubled": lambda root: devkit(root, kit="car_devkit/devkit", doubled=True, labels="."),
    "class folders": kaggle,
}


def facts(reading):
    return [(v.raw_label, v.box, v.official[0].split) for v in reading.vehicles.values()]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_labels_boxes_and_split(tmp_path, layout):
    LAYOUTS[layout](tmp_path / "downloads/archive/cars")
    reading = Reading(stanford_cars, tmp_path / "downloads/archive/cars")
    assert roots(stanford_cars, tmp_path) == ["downloads/archive/cars"]
    assert set(facts(reading)) == TRUTH
    assert all(map(reading.folder.has, reading.vehicles))
    assert (reading.unaccounted, reading.notes) == (set(), "")


def test_test_annotations_without_classes_give_unlabelled_rows_and_name_the_file(tmp_path):
    devkit(tmp_path, labels=None)
    reading = Reading(stanford_cars, tmp_path)
    car = reading.vehicles["cars_test/00001.jpg"]
    assert (car.raw_label, car.box, car.official) == (None, (4, 5, 3, 4), ())
    assert "cars_test_annos_withlabels.mat" in reading.notes


def test_labelled_test_annotations_under_the_classless_name_are_read(tmp_path):
    devkit(tmp_path, labels=None)
    save_mat(tmp_path / "devkit/cars_test_annos.mat", annotations=side_annotations("test"))
    assert set(facts(Reading(stanford_cars, tmp_path))) == TRUTH


def test_merged_annotations_never_label_the_devkits_pictures(tmp_path):
    devkit(tmp_path, doubled=True)
    merged_annotations(tmp_path)
    reading = Reading(stanford_cars, tmp_path)
    assert set(facts(reading)) == TRUTH
    assert "cars_annos.mat is not used" in reading.notes
    shutil.rmtree(tmp_path / "devkit")
    with pytest.raises(MotorpoolError, match=r"cars_annos.mat .* numbers the pictures differently"):
        Reading(stanford_cars, tmp_path)


def test_a_copy_in_both_layouts_gives_each_car_once(tmp_path):
    devkit(tmp_path)
    merged(tmp_path)
    reading = Reading(stanford_cars, tmp_path)
    assert sorted(facts(reading)) == sorted(TRUTH)
    assert len(reading.rejects) == len(CARS)


@pytest.mark.parametrize(
    ("layout", "removed"),
    [
        ("devkit", "devkit/cars_meta.mat"),
        ("devkit", "devkit/cars_train_annos.mat"),
        ("merged", "cars_annos.mat"),
        ("class folders", "names.csv"),
        ("class folders", "anno_test.csv"),
    ],
)
def test_a_half_unpacked_copy_is_recognised_and_names_what_it_lacks(tmp_path, layout, removed):
    LAYOUTS[layout](tmp_path)
    (tmp_path / removed).unlink()
    assert roots(stanford_cars, tmp_path) == ["."]
    with pytest.raises(MotorpoolError, match=f"has no {removed}"):
        Reading(stanford_cars, tmp_path)


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", b"MATLAB 5.0" + bytes(200)])
def test_a_damaged_mat_file_is_named(tmp_path, content):
    devkit(tmp_path)
    put(tmp_path / "devkit/cars_train_annos.mat", content)
    with pytest.raises(MotorpoolError, match=r"cars_train_annos\.mat"):
        Reading(stanford_cars, tmp_path)


def test_classes_numbered_from_zero_are_refused(tmp_path):
    kaggle(tmp_path)
    put(tmp_path / "anno_test.csv", "00001.jpg,5,6,7,9,0")
    with pytest.raises(MotorpoolError, match="no name for class 0"):
        Reading(stanford_cars, tmp_path)


def test_a_picture_filed_under_another_class_than_its_annotation_is_rejected(tmp_path):
    kaggle(tmp_path)
    put(tmp_path / "anno_test.csv", "00001.jpg,5,6,7,9,3")
    reading = Reading(stanford_cars, tmp_path)
    assert list(reading.rejects) == [f"car_data/car_data/test/{NAMES[0]}/00001.jpg"]
    assert len(reading.vehicles) == 2


def test_a_users_own_cars_train_is_not_claimed(tmp_path):
    touch(tmp_path, ["cars_train/audi/00001.jpg", "cars_test/audi/00001.jpg", "names.csv"])
    assert roots(stanford_cars, tmp_path) == []


def test_a_copy_sorted_into_ordinary_class_folders_is_not_claimed_for_its_devkit(tmp_path):
    touch(tmp_path, ["train/Audi S4 Sedan 2007/00001.jpg", "devkit/cars_meta.mat"])
    assert roots(stanford_cars, tmp_path) == []


def test_parts_loose_among_other_downloads_do_not_hide_them(tmp_path):
    devkit(tmp_path)
    touch(tmp_path, ["listings/audi/1.jpg"])
    assert roots(stanford_cars, tmp_path) == ["cars_test", "cars_train"]
    with pytest.raises(MotorpoolError, match="Put it in a folder with only its devkit"):
        Reading(stanford_cars, tmp_path / "cars_train")


@given(*[st.lists(st.integers(1, 300), min_size=2, max_size=2).map(sorted)] * 2)
def test_a_box_covers_the_pixels_that_matlab_would_index(columns, rows):
    x, y, width, height = matlab.box(columns[0], rows[0], columns[1], rows[1])
    numbered = list(range(1, 301))
    assert numbered[x : x + width] == list(range(columns[0], columns[1] + 1))
    assert numbered[y : y + height] == list(range(rows[0], rows[1] + 1))


def test_the_real_annotations_agree_across_layouts_and_with_kaggles_lists(tmp_path, shared):
    real = shared / "data/metadata/stanford_cars"
    names = lines(real / "kaggle_class_folders/names.csv")
    truth = {}
    for side in ("train", "test"):
        listed = lines(real / f"kaggle_class_folders/anno_{side}.csv.gz")
        put(tmp_path / f"kaggle/anno_{side}.csv", "\n".join(listed))
        touch(tmp_path, [f"kaggle/car_data/{side}/any/00001.jpg", f"kit/cars_{side}/00001.jpg"])
        for name, *numbers in (line.split(",") for line in listed):
            x1, y1, x2, y2, number = map(int, numbers)
            box = (x1 - 1, y1 - 1, x2 - (x1 - 1), y2 - (y1 - 1))
            truth[f"cars_{side}/{name}"] = (names[number - 1], box, side)
    shutil.copy(real / "kaggle_class_folders/names.csv", tmp_path / "kaggle")
    for file in [*real.glob("devkit/*.mat"), real / "cars_test_annos_withlabels.mat"]:
        put(tmp_path / "kit/devkit" / file.name, file.read_bytes())
    touch(tmp_path, ["merged/car_ims/000001.jpg"])
    shutil.copy(real / "cars_annos.mat", tmp_path / "merged")

    kit = Reading(stanford_cars, tmp_path / "kit")
    assert dict(zip(kit.vehicles, facts(kit), strict=True)) == truth
    assert Counter(side for *_, side in truth.values()) == {"train": 8144, "test": 8041}
    for layout in ("kaggle", "merged"):
        assert Counter(facts(Reading(stanford_cars, tmp_path / layout))) == Counter(truth.values())


def test_the_real_samples_boxes_fill_their_pictures_which_were_cut_to_the_car(shared):
    root = shared / "data/downloads/stanford_cars"
    reading = Reading(stanford_cars, root)
    assert (reading.recognised, len(reading.vehicles), reading.unaccounted) == (True, 1782, set())
    for path, car in list(reading.vehicles.items())[::20]:
        with Image.open(root / path) as picture:
            assert car.box == (0, 0, *picture.size)
        assert car.official == (Official("official", "train", car.raw_label),)
