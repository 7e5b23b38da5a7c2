import csv
import shutil
from collections import Counter

import numpy as np
import pytest

from curation.sources import compcars, compcars_sv
from curation.sources.records import Official, Vehicle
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

SALOON = "1/3/2012/0123456789abcd"
UNDATED = "2/1/unknown/0123456789abcd"
MISDATED = "2/1/5008/aaaaaaaaaaaaaa"
LISTS = "train_test_split/classification"


@pytest.fixture
def web(tmp_path):
    root = tmp_path / "CompCars/data"
    touch(root, [f"image/{name}.jpg" for name in (SALOON, UNDATED, MISDATED)])
    touch(root, ["part/1/3/2012/1/bbbbbbbbbbbbbb.jpg"])
    put(root / f"label/{SALOON}.txt", "4\r\n1\n11 21 110 70\n")
    put(root / f"label/{UNDATED}.txt", "-1\n1\n231 139 231 139")
    put(root / f"label/{MISDATED}.txt", "2\n1\n1 1 9 9")
    models = cell_array([["Elantra"], [None], ["BWM 3 Series"]])
    models[1, 0] = np.zeros((0, 0), np.uint8)
    makes = cell_array([["BWM"], ["Hyundai "]])
    save_mat(root / "misc/make_model_name.mat", make_names=makes, model_names=models)
    save_mat(root / "misc/car_type.mat", types=cell_array([["MPV", "SUV", "sedan"]]))
    put(root / "misc/attributes.txt", "model_id a b c d type\n1 0 0 0 0 0\n3 235 1.8 4 5 3\n")
    put(root / LISTS / "train.txt", f"{SALOON}.jpg\r\n")
    put(root / LISTS / "test.txt", f"{UNDATED}.jpg\n")
    return root


@pytest.fixture
def surveillance(tmp_path):
    root = tmp_path / "CompCars/sv_data/sv_data"
    touch(root, ["image/1/aaaaaaaaaaaaaa.jpg", "image/2/bbbbbbbbbbbbbb.jpg", "color_list.mat"])
    names = cell_array([["BWM", "BWM 3 Series", 2], ["Hyundai ", "Elantra", 1]])
    save_mat(root / "sv_make_model_name.mat", sv_make_model_name=names)
    put(root / "train_surveillance.txt", "1/aaaaaaaaaaaaaa.jpg\n")
    put(root / "test_surveillance.txt", "2/bbbbbbbbbbbbbb.jpg\n")
    return root


def test_a_picture_has_its_names_box_year_view_body_and_split(web):
    reading = Reading(compcars, web)
    assert reading.vehicles[f"image/{SALOON}.jpg"] == Vehicle(
        f"image/{SALOON}.jpg",
        "BWM/BWM 3 Series",
        source_class="1/3",
        box=(10, 20, 100, 50),
        year=2012,
        view="front-side",
        body="sedan",
        official=(Official("official", "train", "BWM/BWM 3 Series"),),
    )
    assert (len(reading.vehicles), reading.unaccounted) == (3, set())


def test_what_compcars_does_not_know_is_null(web):
    cars = Reading(compcars, web).vehicles
    undated, misdated = cars[f"image/{UNDATED}.jpg"], cars[f"image/{MISDATED}.jpg"]
    assert (undated.raw_label, undated.box) == ("Hyundai /Elantra", (230, 138, 1, 1))
    assert (undated.year, undated.view, undated.body, misdated.year) == (None,) * 4
    assert misdated.official == ()


def test_one_download_holds_two_sources(tmp_path, web, surveillance):
    assert roots(compcars, tmp_path) == ["CompCars/data"]
    assert roots(compcars_sv, tmp_path) == ["CompCars/sv_data/sv_data"]


def test_surveillance_data_inside_the_web_set_is_pointed_out(web, surveillance):
    surveillance.rename(web / "sv_data")
    reading = Reading(compcars, web)
    assert len(reading.vehicles) == 3
    assert "ingest that folder too" in reading.notes


@pytest.mark.parametrize("content", ["", "0\n1\n1 1 9 9", "1\n1\n1 1 9", "<html>"])
def test_a_damaged_label_file_costs_the_box_but_not_the_picture(web, content):
    put(web / f"label/{SALOON}.txt", content)
    reading = Reading(compcars, web)
    assert reading.vehicles[f"image/{SALOON}.jpg"].box is None
    assert f"The first is image/{SALOON}.jpg" in reading.notes


@pytest.mark.parametrize(
    ("removed", "named"), [("misc", "misc/make_model_name.mat"), ("image", "pictures in image/")]
)
def test_a_half_unpacked_copy_is_recognised_and_names_what_it_lacks(web, removed, named):
    shutil.rmtree(web / removed)
    assert roots(compcars, web) == ["."]
    with pytest.raises(MotorpoolError, match=f"has no {named}"):
        Reading(compcars, web)


@pytest.mark.parametrize("folder", ["1/2", "1/0", "1/4", "3/1"])
def test_an_id_without_a_name_is_never_given_a_neighbours(web, folder):
    touch(web, [f"image/{folder}/2012/a.jpg"])
    with pytest.raises(MotorpoolError, match=f"gives no name .* image/{folder}/"):
        Reading(compcars, web)


def test_a_picture_on_both_sides_of_a_split_is_refused(web):
    put(web / LISTS / "test.txt", f"{SALOON}.jpg\n")
    with pytest.raises(MotorpoolError, match="and so does"):
        Reading(compcars, web)


def test_the_arxiv_lists_are_a_second_split(web):
    put(web / "arxiv_data/train.txt", f"{UNDATED}.jpg 7\n")
    put(web / "arxiv_data/test.txt", f"{SALOON}.jpg 3\n")
    places = Reading(compcars, web).vehicles[f"image/{SALOON}.jpg"].official
    assert {p.name: p.split for p in places} == {"official": "train", "official-arxiv": "test"}
    (web / "arxiv_data").rename(web.parent / "arxiv_data")
    assert "move arxiv_data/ into data/" in Reading(compcars, web).notes


def test_a_users_image_and_label_folders_are_not_claimed(tmp_path):
    touch(tmp_path, ["image/1/2/2012/a.jpg", "label/1/2/2012/a.txt"])
    assert roots(compcars, tmp_path) == roots(compcars_sv, tmp_path) == []


def test_surveillance_folders_are_named_by_row_and_not_by_web_id(surveillance):
    reading = Reading(compcars_sv, surveillance)
    assert reading.vehicles["image/2/bbbbbbbbbbbbbb.jpg"] == Vehicle(
        "image/2/bbbbbbbbbbbbbb.jpg",
        "Hyundai /Elantra",
        source_class="2",
        view="front",
        official=(Official("official", "test", "Hyundai /Elantra"),),
    )
    assert reading.unaccounted == set()


@pytest.mark.parametrize("removed", ["sv_make_model_name.mat", "test_surveillance.txt"])
def test_half_of_the_surveillance_set_names_what_it_lacks(surveillance, removed):
    (surveillance / removed).unlink()
    with pytest.raises(MotorpoolError, match=f"has no {removed}"):
        Reading(compcars_sv, surveillance)


def test_the_real_names_lists_and_label_files_are_read_as_others_read_them(tmp_path, shared):
    real = shared / "data/metadata/compcars"
    for file in [*real.glob("data/misc/*"), *real.glob("data/label/*/*/*/*.txt")]:
        put(tmp_path / file.relative_to(real / "data"), file.read_bytes())
    labelled = [f.relative_to(tmp_path / "label") for f in tmp_path.glob("label/*/*/*/*.txt")]
    touch(tmp_path / "image", [file.with_suffix(".jpg") for file in labelled])
    for side in ("train", "test"):  # In the place of the CVPR lists, as users put them.
        listed = lines(real / f"derived/split_70_30/{side}.txt.gz")
        put(tmp_path / LISTS / f"{side}.txt", "\n".join(listed))
    cars = Reading(compcars, tmp_path).vehicles

    places = [place for car in cars.values() for place in car.official]
    assert Counter((place.name, place.split) for place in places) == {
        ("official-arxiv", "train"): 36_456,
        ("official-arxiv", "test"): 15_627,
    }
    assert Counter(place.label for place in places) == {
        f"{row['make_name']}/{row['model_name']}": int(row["images"])
        for row in csv.DictReader(lines(real / "derived/classes_431.csv"))
    }
    assert sum(car.box is not None for car in cars.values()) == len(labelled) == 38
    compared = 0
    for path, *numbers in csv.reader(lines(real / "derived/front_rear_boxes.csv.gz")[1:]):
        if (car := cars.get(f"image/{path}")) and car.box:
            view, x1, y1, x2, y2 = map(int, numbers)
            x, y, width, height = car.box
            assert (x + 1, y + 1, x + width, y + height) == (x1, y1, x2, y2)
            assert car.view == {1: "front", 2: "rear"}[view]
            compared += 1
    assert compared > 5
    assert {car.body for car in cars.values() if car.source_class == "78/1"} == {"hatchback"}


def test_the_real_surveillance_lists_give_281_classes_of_68_makes(tmp_path, shared):
    real = shared / "data/metadata/compcars/sv_data"
    shutil.copy(real / "sv_make_model_name.mat", tmp_path)
    for side in ("train", "test"):
        listed = lines(real / f"{side}_surveillance.txt.gz")
        put(tmp_path / f"{side}_surveillance.txt", "\n".join(listed))
    touch(tmp_path / "image", listed[:1])
    cars = Reading(compcars_sv, tmp_path).vehicles.values()
    assert Counter(car.official[0].split for car in cars) == {"train": 31_148, "test": 13_333}
    names = {car.source_class: car.official[0].label for car in cars}
    assert len(set(names.values())) == 281
    assert len({name.split("/")[0] for name in names.values()}) == 68
    assert names["115"].endswith("Zafira\u2019")
