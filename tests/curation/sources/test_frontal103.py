import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curation.sources import frontal103
from tests.curation.sources.laying_out import Reading, lines, roots, touch

LAYOUTS = [
    "{make}_{model}_{years}",
    "{make} {model} {years}",
    "{make}/{model}/{years}",
    "{make}/{model}_{years}",
    "{make}/{make}_{model}_{years}",
    "{make}/{make} {model}/{years}",
    "{make}_{model}/{years}",
]
AWKWARD = [
    ("Peugeot", "2008"),
    ("MINI", "MINI"),
    ("Land Rover", "Range Rover Sport"),
    ("Mitsubishi", "Lancer 1"),
    ("Saab", "Saab9-3"),
    ("FIAT", "500"),
    ("BMW", "1系(进口)"),
]
PECULIAR = ["BMW/ZagatoCoupe", "Cadillac/CTSCOUPE", "Kia/surmax", "Nissan/Kroraina"]


@given(
    st.sampled_from(LAYOUTS),
    st.sampled_from(AWKWARD),
    st.from_regex(r"20[01][0-9](-20[01][0-9]|款)?", fullmatch=True),
)
def test_every_layout_gives_back_the_make_and_model(layout, car, years):
    label = layout.format(make=car[0], model=car[1], years=years)
    assert frontal103.make_and_model(label) == car


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_thesis_names_survive_every_layout(shared, layout):
    for make, model, _ in csv.reader(
        lines(shared / "data/metadata/frontal103/thesis_model_names.csv")[1:]
    ):
        label = layout.format(make=make, model=model, years=2014)
        assert frontal103.make_and_model(label) == (make, model)


def test_a_label_is_the_class_folders_without_anyones_own_split(tmp_path):
    root = tmp_path / "Frontal-103"
    touch(root, ["train/Buick/君越/2013/1.jpg", "test/Buick/君越/2013/2.JPG", "sheet.png"])
    reading = Reading(frontal103, root)
    cars = reading.vehicles.values()
    assert [(car.raw_label, car.view, car.official) for car in cars] == [
        ("Buick/君越/2013", "front", ())
    ] * 2
    assert list(reading.rejects) == ["sheet.png"]
    assert "1 makes, 1 models and 1 classes; the published set has 103" in reading.notes


def test_the_root_is_the_innermost_folder_of_its_name(tmp_path):
    touch(tmp_path, ["Frontal-103_/frontal103/Audi_A4_2013/1.jpg"])
    assert roots(frontal103, tmp_path) == ["Frontal-103_/frontal103"]


@pytest.mark.parametrize("separator", "/_")
@pytest.mark.parametrize("sides", [[""], ["train/", "test/"]])
def test_a_renamed_copy_is_known_by_its_peculiar_names(tmp_path, separator, sides):
    classes = [f"{name}/2013".replace("/", separator) for name in PECULIAR]
    touch(tmp_path / "downloads/cars", [f"{s}{name}/1.jpg" for s in sides for name in classes])
    touch(tmp_path, ["downloads/other/audi/1.jpg"])
    assert roots(frontal103, tmp_path) == ["downloads/cars"]


def test_another_collection_of_frontal_or_chinese_cars_is_not_claimed(tmp_path):
    touch(tmp_path, ["uk_frontal/Audi_A4_2013/1.jpg", "cn/Buick/君越/1.jpg", "cn/BMW/3系/1.jpg"])
    assert roots(frontal103, tmp_path) == []


def test_names_garbled_by_unzipping_are_pointed_out(tmp_path):
    touch(tmp_path, ["Buick_君越_2013/1.jpg".encode("gbk").decode("cp437")])
    assert "unzip -O gbk" in Reading(frontal103, tmp_path).notes
