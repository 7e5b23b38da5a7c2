import csv

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from manifests import spreadsheets
from manifests.errors import MotorpoolError


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "cars.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return spreadsheets.read(path, ["make", "model"], ["source"])

    return read


@pytest.mark.parametrize(
    "content",
    [
        "make,model\nŠkoda,Fabia\nSaab,9-3\n",
        "\ufeffmake,model\r\nŠkoda,Fabia\r\nSaab,9-3",
        "make,model\rŠkoda,Fabia\rSaab,9-3\r",
        "sep=;\nmake;model\nŠkoda;Fabia\nSaab;9-3\n",
        "make\tmodel\nŠkoda\tFabia\nSaab\t9-3\n",
        "Model | MAKE\nFabia | Škoda\n9-3 | Saab\n",
        '"make", "model"\n"Škoda", "Fabia"\n"Saab", "9-3"\n',
        "My cars, by make,\nmake\n,,\nmake,model,\n\nŠkoda,Fabia,,\n,,\nSaab,9-3\n,,\n",
        'note;make;model\n"a; b";Škoda;Fabia\nc, d;Saab;9-3\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    frame = read(content)
    assert frame[["make", "model"]].to_numpy().tolist() == [["Škoda", "Fabia"], ["Saab", "9-3"]]
    assert frame["source"].isna().all()


def test_names_that_look_like_numbers_stay_text(read, tmp_path):
    models = [
        "3",
        "500",
        "NA",
        "1E2",
        "9-3",
        "007",
        "null",
        "TRUE",
        "March",
        "Mark 2",
        "4/4",
        "X1/9",
    ]
    frame = read("make,model\n" + "".join(f"x,{model}\n" for model in models))
    assert frame["model"].tolist() == models
    spreadsheets.refuse_dates(frame, "model", tmp_path)


def test_rows_are_indexed_by_the_line_on_which_they_start(read):
    frame = read('title\nmake,model\n\na,"two\nlines"\nb, \n')
    assert frame.index.tolist() == [4, 6]
    assert frame["model"].isna().tolist() == [False, True]


def test_a_header_alone_is_an_empty_table(read):
    assert read("make,model").shape == (0, 3)


@pytest.mark.parametrize(
    "cell",
    [
        "3-Sep",
        "09-Mar",
        "Sep-03",
        "9/3/2024",
        "03.09.24",
        "2024-09-03 00:00:00",
        "09. Mrz",
        "9月3日",
    ],
)
def test_a_model_that_became_a_date_is_refused_by_its_cell(read, tmp_path, cell):
    frame = read(f"make,model\nSaab,900\nSaab,\nSaab,{cell}\n")
    with pytest.raises(MotorpoolError, match=f"line 4, column model: '{cell}' is a date"):
        spreadsheets.refuse_dates(frame, "model", tmp_path / "cars.csv")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no column named make or model"),
        ("make,type\na,b", "line 1, has no column named model"),
        ("make,model,Model\na,b,c", "line 1: two columns are named model"),
        ("make,model,sources\na,b,c", "line 1: the column 'sources' would be passed over"),
        ("make,model\na,b\na,b,c", "line 3: 3 cells"),
        ('make,model\na,"b\nc,d\n', "line 2: the row cannot be read"),
        ("make,model\nŠkoda,Fabia".encode("cp1252"), "is not UTF-8"),
        ("make,model\na,b".encode("utf-16"), "is not UTF-8"),
    ],
)
def test_a_malformed_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(MotorpoolError, match=f"cars.csv,? {message}"):
        read(content)


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(spreadsheets, "MAX_BYTES", 10)
    with pytest.raises(MotorpoolError, match="the limit for a CSV file is 10"):
        read("make,model\na,b")


def test_a_missing_file_is_a_message(tmp_path):
    with pytest.raises(MotorpoolError, match="cannot be read"):
        spreadsheets.read(tmp_path / "none.csv", ["make"])


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_formulas_are_written_as_text_and_numbers_as_numbers(tmp_path, dtype):
    labels = pd.Series(["=1+1", "@x", "-a", "+a", "C/V", None], dtype=dtype)
    frame = pd.DataFrame({"=label": labels, "n": -1, "mixed": pd.Series([-2.5, "=x"] * 3)})
    spreadsheets.write(tmp_path / "out.csv", frame)
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        columns = list(zip(*csv.reader(file), strict=True))
    assert columns == [
        ("'=label", "'=1+1", "'@x", "'-a", "'+a", "C/V", ""),
        ("n", *["-1"] * 6),
        ("mixed", *["-2.5", "'=x"] * 3),
    ]
    assert frame.iloc[0, 0] == "=1+1"
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.text("a1=+-@'\",;\t\r\n 系").map(str.strip).filter(bool), max_size=8))
def test_what_is_written_reads_back(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    spreadsheets.write(path, pd.DataFrame({"label": pd.Series(cells, dtype="str"), "n": 1}))
    assert spreadsheets.read(path, ["label", "n"])["label"].tolist() == cells
