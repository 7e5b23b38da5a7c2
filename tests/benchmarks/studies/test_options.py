"""Variants, seeds, published figures, and the options that point and shorten a study."""

import json
import shlex
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

import motorpool
from benchmarks.data.parts import Parts
from benchmarks.report.layout import layout
from benchmarks.studies import study as studies
from benchmarks.studies.plan import plan
from benchmarks.studies.summary import summary
from benchmarks.training import estimate
from benchmarks.training.runs import Run
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace
from motorpool.cli import main
from tests.making import TINY, write

SHORT = TINY | {"size": 32, "epochs": 1}


def planned(workspace, name, **how):
    request = studies.load(workspace, name, {}, **how)
    return request, *plan(request, Parts(workspace))


def test_seeds_give_a_mean_and_a_sample_deviation(built):
    write(built.studies / "s.toml", 'train = ["vmmrdb-makers"]\nmodel.recipe = "plain"')
    result = motorpool.matrix("s", seeds=3, seed=5, workspace=built.root, **SHORT)
    cells, (figure,) = result.tables[0].cells, result.summary.figures
    assert [cell.seed for cell in cells] == [5, 6, 7] and len(set(result.trained)) == 3
    scores = [cell.top1 for cell in cells]
    assert len(set(scores)) > 1
    assert (figure.ours, figure.spread) == pytest.approx((np.mean(scores), np.std(scores, ddof=1)))
    page = motorpool.report(workspace=built.root).path.read_text()
    assert f"{100 * figure.ours:.2f}</b> ± {100 * figure.spread:.2f}" in page


def test_a_mean_says_which_seeds_it_lacks(built):
    write(built.studies / "s.toml", 'train = ["vmmrdb-makers"]\nmodel.recipe = "plain"')
    result = motorpool.matrix("s", seeds=2, workspace=built.root, **SHORT)
    assert result.summary.differences == ()
    run = Run.named(built, result.trained[0])
    run.save(run.record(), state="failed", error="The loss diverged.")
    page = motorpool.report(workspace=built.root).path
    for file in (page, built.reports / "studies" / "s.tex"):
        assert "leave out 1 of 2 seeds of vmmrdb-makers, which failed" in file.read_text()


def test_a_pretrained_probes_seeds_are_one_run_and_claim_no_spread(_built_once):
    _, grids, notes = planned(_built_once, "default", seeds=3)
    assert [row.seed for row in grids[0].rows] == [None] * 4
    assert "its seeds are one run" in notes[0]


def test_a_dry_run_lists_each_run_once_and_leaves_nothing_behind(built):
    command = "matrix thesis-5.10 --on fusion-models --backbone test_resnet --size 32 --dry-run"
    runner, command = CliRunner(), ["-w", str(built.root), *command.split()]
    result = json.loads(runner.invoke(main, [*command, "--json"]).stdout)
    # The easy-first and inverse orders share the run that ranks the classes.
    assert [bool(run["tests"]) for run in result["runs"]] == [True, False, True, True, True]
    standard, ranking = (run["seconds"] for run in result["runs"][:2])
    assert standard / ranking == pytest.approx(50 / 22, rel=0.05)
    assert result["seconds"] == pytest.approx(sum(run["seconds"] for run in result["runs"]))
    assert "5 of 5 runs are left to train, in about" in runner.invoke(main, command).stdout
    assert not built.runs.exists()


def test_a_dry_run_of_a_finished_study_takes_no_time(studied):
    result = motorpool.matrix(dry_run=True, workspace=studied.root, **TINY)
    assert (len(result.runs), result.seconds) == (8, 0)


def test_a_dry_run_counts_each_pictures_features_once_and_cached_ones_never(studied, monkeypatch):
    monkeypatch.setattr(estimate, "_timed", lambda config: (1, 0, 0))
    monkeypatch.setattr(estimate, "_seconds_a_row", lambda *shape: 0)
    shutil.rmtree(studied.runs)
    assert motorpool.matrix(dry_run=True, workspace=studied.root, **TINY).seconds == 0
    computed = sum(len(k.read_text().split()) for k in studied.cache.glob("features/*/*.keys"))
    shutil.rmtree(studied.cache / "features")
    assert motorpool.matrix(dry_run=True, workspace=studied.root, **TINY).seconds == computed > 0


def test_the_command_that_status_suggests_asks_for_the_same_study(built, monkeypatch):
    overrides = {"epochs": 2, "schedule": "milestones", "milestones": [0.5, 0.8], "fold_val": False}
    asked = studies.load(built, "thesis-5.14", overrides, ["fusion-makers"], ["no weights"], 2)
    again = []
    monkeypatch.setattr("benchmarks.studies.matrix.matrix", lambda _, r, where: again.append(r))
    CliRunner().invoke(main, ["-w", str(built.root), *shlex.split(asked.command)[1:], "--json"])
    assert again == [asked]
    studies.remember(built, asked)
    assert studies.remembered(built) == [asked]


def test_a_papers_study_runs_on_what_is_there_and_names_the_rest(_built_once):
    _, grids, notes = planned(_built_once, "thesis-5.12", on=["thesis-vmmrdb-makers=vmmrdb-makers"])
    assert [row.part.name for grid in grids for row in grid.rows] == ["vmmrdb-makers"]
    assert notes[0].startswith("thesis-compcars-makers is not built")


def test_another_test_set_can_stand_in_for_prevention(_built_once):
    on = ["vmmrdb-makers", "prevention-makers=synthetic_frontal-makers"]
    _, (grid,), _ = planned(_built_once, "thesis-5.14", on=on)
    assert [test.name for test in grid.tests] == ["vmmrdb-makers", "synthetic_frontal-makers"]


def test_only_what_was_changed_is_said_to_differ(_built_once):
    def said(**overrides):
        request = studies.load(_built_once, "cooc-1", overrides)
        return [d for d in summary(request, [], []).differences if "differ" in d]

    assert said() == said(epochs=30, seed=4) == []
    assert said(epochs=3) == ["The model or schedule differs: epochs 3 in place of 30."]


def test_one_manifest_in_place_of_two_hides_neither_published_figure(_built_once):
    request, grids, _ = planned(_built_once, "cooc-1", on=["vmmrdb-makers"], only=["vgg19"])
    lines = layout(summary(request, grids, [])).lines
    assert [f.published for line in lines for f in line.figures if f] == [0.754, 0.7674]
    assert lines[1].train == "vmmrdb-makers (for boxcars116k-official-hard)"


@pytest.mark.parametrize(
    ("name", "how", "message"),
    [
        ("thesis-5.8", {}, "needs thesis-compcars-models.*\n.*--on thesis-compcars-models="),
        ("thesis-5.18", {"on": ["fusion-makers"]}, "needs prevention-makers"),
        ("thesis-5.8", {"on": ["fusion-model"]}, "Did you mean 'fusion-models'"),
        ("thesis-5.8", {"on": ["compcars=fusion-models"]}, "does not use 'compcars'"),
        ("thesis-5.8", {"on": ["=fusion-models"]}, "neither MANIFEST nor OLD=NEW"),
        ("thesis-5.8", {"on": ["a", "b"]}, "once"),
        ("thesis-5.8", {"only": ["VGG"]}, "no variant 'VGG'. Choose from: ResNet-50;"),
        ("thesis-5.8", {"seeds": 0}, "1 to 100 seeds"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(_built_once, name, how, message):
    with pytest.raises(MotorpoolError, match=message):
        planned(_built_once, name, **how)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("published = [{ top_1 = 90 }]", "unknown measure 'top_1'. Did you mean 'top1'"),
        ("published = [{ top1 = 900 }]", "should be a percentage"),
        ('published = [{ top1 = "high" }]', "published.0.top1"),
        ('variant = [{ name = "a" }, { name = "a" }]', "two variants are named 'a'"),
        ('variant = [{ name = "a", against = "b" }]', "no earlier variant is 'b'"),
        ('variant = [{ name = "a", model = { sise = 64 } }]', "variant 'a': model: unknown key"),
        ("seeds = 1000000", "seeds"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, text, message):
    file = write(tmp_path / "mine.toml", f'train = ["a"]\n{text}')
    with pytest.raises(MotorpoolError, match=rf"mine\.toml.*{message}"):
        studies.load(Workspace(tmp_path), str(file), {})


def test_studies_are_listed_with_what_they_lack_even_beside_a_broken_one(built):
    write(built.studies / "broken.toml", "train = ")
    write(built.studies / "mine.toml", 'train = ["fusion-makers:vmmrdb", "gone", "x*"]')
    listed = {study.name: study for study in motorpool.studies(workspace=built.root)}
    assert "not valid TOML" in listed["broken"].error
    assert (listed["mine"].missing, listed["default"].missing) == (("gone",), ())
    assert list(listed).index("thesis-5.9") < list(listed).index("thesis-5.10")


def test_studies_needs_no_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "needs: thesis-compcars-models" in CliRunner().invoke(main, ["studies"]).stdout
    assert not any(tmp_path.iterdir())
