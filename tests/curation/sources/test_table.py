import csv

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from curation.sources import table
from curation.sources.records import Note, Official, Vehicle
from manifests.errors import MotorpoolError


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "cars.csv").write_text(text, encoding="utf-8")
        return list(table.read_file(tmp_path / "cars.csv"))

    return read


WHOLE = Vehicle(
    "a/1.jpg",
    "Mazda/3",
    box=(1, 2.5, 30, 40),
    year=2012,
    view="front-side",
    track="7",
    drive="d1",
    official=(Official("official", "val", "Mazda/3"),),
)


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("box", "1 2.5 30 40"),
        ("box", '"[1.0, 2.5, 30.0, 40.0]"'),
        ("x,y,width,height", '1,"2,5",30,40'),
        ("box_x,box_y,box_width,box_height,width", "1,2.5,30,40,640"),
        ("xmin,ymin,xmax,ymax,width,height", "1,2.5,31,42.5,640,480"),
    ],
)
def test_a_row_gives_a_vehicle_however_its_box_is_written(read, columns, cells):
    text = f"Path,Make,Model,Year,View,Track,Drive,Split,{columns}\n"
    assert read(f"{text}a/1.jpg,Mazda,3,2012.0,Front Side,7,d1,Validation,{cells}") == [WHOLE]


def test_parquet_gives_the_same_vehicle_from_typed_columns(tmp_path):
    row = {"path": "a/1.jpg", "make": "Mazda", "model": 3, "year": 2012, "view": "front-side"}
    row |= {"box": [1, 2.5, 30, 40], "track": 7, "drive": "d1", "split": "val"}
    frame = pd.DataFrame([row, {"path": "b.jpg", "make": "Audi"}]).astype({"make": "category"})
    frame.to_parquet(tmp_path / "cars.parquet")
    assert list(table.read_file(tmp_path / "cars.parquet")) == [WHOLE, Vehicle("b.jpg", "Audi")]


def test_three_decimals_are_read_where_another_cell_settles_the_mark(read):
    [car] = read("path,make,x,y,width,height\n1.jpg,Kia,1.250,2.000,300.500,40.000")
    assert car.box == (1.25, 2, 300.5, 40)


def test_width_and_height_alone_are_the_pictures(read):
    assert read("path,label,width,height\n1.jpg,VW Golf,640,480") == [Vehicle("1.jpg", "VW Golf")]


@pytest.mark.parametrize("model", ["3", "500", "NA", "1E2", "9-3", "007", "None"])
def test_a_models_name_stays_text(read, model):
    assert read(f"path,make,model\n1.jpg,M,{model}")[0].raw_label == f"M/{model}"


def test_a_missing_track_does_not_join_rows(read):
    assert read("path,make,track,view\n1.jpg,Audi,NA,unknown") == [Vehicle("1.jpg", "Audi")]


@pytest.mark.parametrize("year", ["5008", "1900", "12"])
def test_an_impossible_year_is_no_year_and_is_reported(read, year):
    car, note = read(f"path,make,year\n1.jpg,Audi,{year}")
    assert car.year is None
    assert f"'{year}' on line 2" in note.text


def test_paths_are_relative_to_the_tables_folder(read, tmp_path):
    paths = ["./a\\1.jpg", "../2.jpg", f"{tmp_path}/b/3.jpg", f"{tmp_path.parent}/4.jpg"]
    cars = read("path,make\n" + "".join(f"{path},Audi\n" for path in paths))
    assert [car.path for car in cars] == ["a/1.jpg", "../2.jpg", "b/3.jpg", "../4.jpg"]


def test_an_absolute_path_is_found_from_a_linked_folder(tmp_path):
    (tmp_path / "deep/real").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "deep/real")
    (tmp_path / "1.jpg").touch()
    (tmp_path / "link/cars.csv").write_text(f"path,make\n{tmp_path}/1.jpg,Audi")
    [car] = table.read_file(tmp_path / "link/cars.csv")
    assert (tmp_path / "link" / car.path).samefile(tmp_path / "1.jpg")


def test_a_picture_may_show_several_vehicles_but_a_repeated_row_is_one(read):
    *cars, note = read("path,make,box\n1.jpg,Kia,0 0 9 9\n1.jpg,Kia,9 0 9 9\n1.jpg,Kia,0 0 9 9")
    assert [car.box for car in cars] == [(0, 0, 9, 9), (9, 0, 9, 9)]
    assert isinstance(note, Note)


@pytest.mark.parametrize(
    ("columns", "cells", "message"),
    [
        ("model", "09-Mar", "column model: '09-Mar' is a date"),
        ("view", "top", "column view: 'top' is not a view"),
        ("split", "holdout", "column split: 'holdout' is not a split"),
        ("box", "1 2 3", "column box: '1 2 3' is not a box"),
        ("box", "1 2 inf 4", "column box: 'inf' is not a number"),
        ("box", "0.5 0.5 0.2 0.1", "column box: the box is in fractions"),
        ("x,y,width,height", "1,2,,4", "column width: it is blank"),
        ("x,y,width,height", '1,2,"1,234",4', "column width: '1,234' may have a thousands"),
        ("x,y,width,height", '1,"2,5",1.234,4', "column width: '1.234' may have a thousands"),
        ("xmin,ymin,xmax,ymax", "50,50,20,20", "column xmax: the box has a negative size"),
    ],
)
def test_a_cell_that_could_be_misread_is_named(read, columns, cells, message):
    with pytest.raises(MotorpoolError, match=f"cars.csv, line 2, {message}"):
        read(f"path,{columns}\n1.jpg,{cells}")


@pytest.mark.parametrize("path", ["", "C:\\cars\\1.jpg", "https://example.org/1.jpg"])
def test_a_path_that_cannot_be_a_file_here_is_named(read, path):
    with pytest.raises(MotorpoolError, match="line 2, column path"):
        read(f"path,make\n{path},Audi")


def test_a_file_that_is_not_a_parquet_table_of_paths_is_named(tmp_path):
    pd.DataFrame({"file": ["1.jpg"]}).to_parquet(tmp_path / "a.parquet")
    (tmp_path / "b.parquet").write_text("path\n1.jpg")
    for name, cause in [("a", "has no column named path"), ("b", "cannot be read as Parquet")]:
        with pytest.raises(MotorpoolError, match=f"{name}.parquet {cause}"):
            list(table.read_file(tmp_path / f"{name}.parquet"))


@settings(max_examples=30)
@given(
    st.from_regex(r'[A-Zé君][a-z ,;"&]{0,8}[xyz]', fullmatch=True),
    st.tuples(*[st.floats(0, 9000)] * 2, *[st.floats(100, 9000)] * 2),
    st.sampled_from(",;\t"),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, make, box, separator):
    file = tmp_path_factory.getbasetemp() / "written.csv"
    with file.open("w", newline="", encoding="utf-8-sig") as text:
        rows = [("path", "make", "x", "y", "width", "height"), ("1.jpg", make, *box)]
        csv.writer(text, delimiter=separator).writerows(rows)
    assert list(table.read_file(file)) == [Vehicle("1.jpg", make, box=box)]


@pytest.mark.parametrize(
    ("cells", "label"),
    [
        ("Peugeot,308.0,", "Peugeot/308"),
        ("Toyota,N/A,", "Toyota"),
        ("Toyota,nan,", "Toyota"),
        ("#N/A,#N/A,VW Golf", "VW Golf"),
        (",Golf,VW Golf", "VW Golf"),
    ],
)
def test_what_a_program_wrote_for_a_name_is_no_new_class(read, cells, label):
    assert read(f"path,make,model,label\n1.jpg,{cells}")[0].raw_label == label
