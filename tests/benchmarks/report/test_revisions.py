import pandas as pd
import pytest
from click.testing import CliRunner

import motorpool
from curation.edits.writing import Change, append
from motorpool.cli import main
from tests.making import TINY, edit, write

NAME = "vmmrdb-makers"


def run(workspace):
    write(workspace.studies / "one.toml", f'train = ["{NAME}"]')
    return motorpool.matrix("one", workspace=workspace.root, **TINY).tables[0].cells[0]


def revision(workspace):
    motorpool.report(workspace=workspace.root)
    (row,) = pd.read_csv(workspace.reports / "edits.csv", dtype={"earlier_run": str}).itertuples()
    return row


def mistakes(workspace, cell):
    saved = pd.read_parquet(workspace.runs / cell.run / "predictions.parquet").set_index("id")
    test = workspace.manifest(NAME).query("split == 'test' and id == copy").set_index("id")
    said = saved["labels"].str[0][test.index]
    return said[said != test["label"]]


def test_a_score_says_how_many_rows_were_changed_at_a_models_prompting(built):
    before = run(built)
    assert before.edits is None
    wrong = mistakes(built, before)
    a, b, c, d = wrong.index[:4]
    changes = [
        Change(a, {"make": wrong[a]}, queue="mistakes", run=before.run),
        Change(b, {"make": wrong[b]}, queue="doubts"),
        Change(c, {"make": wrong[c]}),
        Change(d, {"excluded": "too dark"}, queue="mistakes", run=before.run),
    ]
    append(built, "test", changes)
    after = run(built)
    counts = after.edits.relabelled, after.edits.removed, after.edits.prompted
    assert (after.run, counts, after.edits.by_this_run) == (before.run, (3, 1, 3), 2)

    found = revision(built)
    assert (found.before, found.before_rows) == pytest.approx((before.top1, before.scored))
    assert found.after == pytest.approx((before.correct + 3) / (before.scored - 1))
    assert found.prompted == 3 and pd.isna(found.earlier_run_now)
    assert "3 edited at a model's prompting" in (built.reports / "index.html").read_text()
    words = CliRunner().invoke(main, ["-w", str(built.root), "evaluate", NAME]).stdout
    assert "3 at a model's prompting, 2 of them this run's" in words

    built.edits_file.unlink()
    motorpool.report(workspace=built.root)
    assert not (built.reports / "edits.csv").exists()


def test_a_stale_runs_score_is_shown_as_before_and_never_as_todays(built):
    before = run(built)
    wrong = mistakes(built, before)
    training = built.manifest(NAME).query("split == 'train' and label == 'Ford'")["id"]
    edit(built, wrong.index[0], make=wrong.iloc[0])
    assert [each.state for each in motorpool.status(workspace=built.root).runs] == ["done"]
    edit(built, training.iloc[0], excluded="blurred")
    assert "are stale" in CliRunner().invoke(main, ["-w", str(built.root), "status"]).stdout
    found = revision(built)
    assert (found.earlier_run, found.before) == (before.run, pytest.approx(before.top1))
    assert found.earlier_run_now == pytest.approx((before.correct + 1) / before.scored)
    assert pd.isna(found.after)

    run(built)
    edit(built, training.iloc[1], excluded="blurred")
    latest, found = run(built), revision(built)
    assert (found.earlier_run, found.after) == (before.run, pytest.approx(latest.top1))
