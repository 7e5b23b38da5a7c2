import json
import shutil

import pandas as pd
import pytest
from click.testing import CliRunner

import motorpool
from benchmarks.studies import single
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace
from motorpool.cli import main
from tests.making import TINY, classes, edit, write

NAME = "cars-official"


@pytest.fixture(scope="module")
def cars(tmp_path_factory):
    """Eight test rows, of which two are copies of training rows and two of an untrained class."""
    root = tmp_path_factory.mktemp("outside")
    folder = classes(root / "cars" / "train", ["Ford Focus", "Kia Rio"], each=4).parent
    classes(folder / "test", ["Ford Focus", "Kia Rio", "Audi A4"], each=2)
    for name in ("Ford Focus", "Kia Rio"):
        shutil.copy(folder / "train" / name / "train0.jpg", folder / "test" / name / "leak.jpg")
    motorpool.ingest(folder, workspace=root / "w")
    motorpool.build(workspace=root / "w")
    return Workspace.open(root / "w")


@pytest.fixture
def truth(cars):
    rows = cars.manifest(NAME).query("split == 'test'").sort_values("path")
    return rows[["id", "label"]].reset_index(drop=True)


@pytest.fixture
def score(cars, tmp_path):
    def scored(table, **options):
        text = table if isinstance(table, str) else table.to_csv(index=False)
        return single.evaluate(cars, NAME, predictions=write(tmp_path / "p.csv", text), **options)

    return scored


def test_missing_ids_are_wrong_and_unchecked_leaks_are_said(cars, truth, tmp_path):
    truth.loc[0, "label"], truth.loc[1, "label"] = "Kia Rio", None
    truth[:-1].to_csv(file := tmp_path / "p.csv", index=False)
    command = ["-w", str(cars.root), "evaluate", NAME, "--predictions", str(file)]
    cell = json.loads(CliRunner().invoke(main, [*command, "--json"]).stdout)
    assert (cell["top1"], cell["scored"], cell["missing"]) == (5 / 8, 8, 2)
    assert cell["leaked"] is cell["top5"] is cell["confidence_right"] is None
    assert "Leaks were not checked" in cell["notes"][0]
    words = CliRunner().invoke(main, command).stdout
    assert "Leaks were not checked" in words and "2 test rows have no answer" in words


def test_trained_on_leaves_out_leaks_and_unknown_classes(score, truth):
    truth.loc[2, "label"] = "Kia Rio"  # Ford Focus/leak.jpg
    cell = score(truth, trained_on=NAME)
    assert (cell.scored, cell.leaked, cell.shared_classes, cell.notes) == (4, 2, 2, ())
    assert (cell.top1, cell.top1_with_leaks) == (1, 5 / 6)
    assert cell.with_leaks["recall"] == pytest.approx((2 / 3 + 1) / 2)


def test_a_runs_own_answers_score_as_the_run_does(cars, score):
    trained = motorpool.train(NAME, method="probe", workspace=cars.root, **TINY)
    saved = pd.read_parquet(trained.folder / "predictions.parquet")
    table = saved[["id"]].assign(
        **{
            f"{name}{end}": saved[f"{name}s"].str[at]
            for name in ("label", "confidence")
            for at, end in enumerate(("", "_2"))
        }
    )
    cell = score(table, trained_on=NAME, against=trained.run, threshold=0.55)
    assert cell.figures() == pytest.approx(
        {key: value for key, value in trained.cell.figures().items() if key not in ("top3", "top5")}
    )
    assert (cell.against.similar, cell.rows_digest) == (2, trained.cell.rows_digest)
    assert 0.55 in [step.threshold for step in cell.coverage]


def test_a_spreadsheets_spelling_gives_the_same_score(score, truth):
    lines = [f"{i};{name.upper().replace(' ', '_')};93,5 %" for i, name in truth.to_numpy()]
    cell = score("My model\n\nID;Label;Confidence\n" + "\n".join(lines))
    assert (cell.top1, cell.confidence_right) == pytest.approx((1, 0.935))


def test_ranked_answers_give_top_k(score, truth):
    cell = score(truth.assign(label_3=truth["label"], label="Lada", label_2="Fiat"))
    assert (cell.top1, cell.top3, cell.top5) == (0, 1, None)
    assert "8 answers name no class" in cell.notes[0] and "'Lada'" in cell.notes[0]


@pytest.mark.parametrize("text", ["id,label\n", "id,label\n{0},\n"])
def test_a_file_with_no_answers_scores_nothing(score, truth, text):
    cell = score(text.format(*truth["id"]))
    assert (cell.top1, cell.missing, cell.precision) == (0, 8, 0)


def test_rows_that_are_not_tested_are_passed_over(built, tmp_path):
    rows = built.manifest("vmmrdb-makers")
    rows[["id", "label"]].to_csv(file := tmp_path / "p.csv", index=False)
    test = rows["id"][rows["split"] == "test"]
    edit(built, test.iloc[0], excluded="not a car")
    cell = motorpool.evaluate("vmmrdb-makers", predictions=file, workspace=built.root)
    assert (cell.top1, cell.scored, cell.edits.removed) == (1, len(test) - 1, 1)
    assert cell.notes[0].startswith(f"{len(rows) - len(test) + 1} lines")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,label\n{0},A\nnobody,A", "line 3: the id 'nobody' is unknown"),
        ("id,label\n{0},A\n{1},A\n{0},A", "line 4: the id .* is repeated from line 2"),
        ("id,label,Prediction\n{0},Audi A4,A", "true classes under label"),
        ("id,label\n,A", "line 2: the row has no id"),
        ("id,class\n{0},A", "no column named label"),
        ("id,label\n{0},0\n{1},2", "line 2, column label: '0' is a number"),
        ("id,label\n{0},Kia Rio\n{1},09-Mar", "line 3, column label: '09-Mar' is a date"),
        ("id,label,label_2\n{0},,A", "line 2: there is a label_2 but no label"),
        ("id,label,confidence\n{0},A,7.2", "column confidence: '7.2' is not a confidence"),
        ("id,label,confidence\n{0},A,nan", "column confidence: 'nan' is not a confidence"),
        ("id,label,confidence\n{0},A,1\n{1},A,", "line 3, column confidence: it is blank"),
    ],
)
def test_a_bad_file_is_named_with_its_line(score, truth, text, message):
    with pytest.raises(MotorpoolError, match=rf"p\.csv.*{message}"):
        score(text.format(*truth["id"]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"run": "abc"}, "not both"),
        ({"alpha": 0.1}, "`--alpha` does not apply"),
        ({"threshold": 90}, "from 0 to 1"),
    ],
)
def test_options_that_cannot_hold_are_refused(score, truth, options, message):
    with pytest.raises(MotorpoolError, match=message):
        score(truth, **options)
