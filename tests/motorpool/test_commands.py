import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

import motorpool
from motorpool.cli import main
from tests.making import TINY, edit

MODEL = [f"--{key}={value}" for key, value in TINY.items()]
CHECKOUT = Path(__file__).parents[2]


def command(workspace, *words):
    return CliRunner().invoke(
        main, ["-w", str(workspace.root), *map(str, words)], catch_exceptions=False
    )


def imported_by(*words):
    process = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "motorpool", *words],
        capture_output=True,
        text=True,
        check=True,
    )
    return {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["run", *MODEL], "Trained 0 of 8 runs"),
        (["status"], "fusion-makers:vmmrdb"),
        (["taxonomy", "resolve", "VW Tiguan"], "Volkswagen"),
        (["taxonomy", "check"], "Zorblax Quasar"),
        (["taxonomy", "show"], "synthetic_frontal"),
        (["dedupe"], "3 identical"),
        (["build"], "stanford_cars-official"),
        (["audit", "fusion-makers"], "Leaks: 0"),
        (["train", "fusion-makers", "--probe", *MODEL], "was up to date"),
        (["evaluate", "fusion-models"], "95% interval"),
        (["matrix", *MODEL], "synthetic_frontal-makers"),
        (["report"], "index.html"),
    ],
)
def test_each_command_answers_in_words_and_in_json(studied, words, said):
    result = command(studied, *words)
    assert result.exit_code == 0 and said in result.stdout
    assert json.loads(command(studied, *words, "--json").stdout)


def test_resolve_needs_no_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["taxonomy", "resolve", "bmw_325i_2004", "--json"])
    (found,) = json.loads(result.stdout)
    expected = {"label": "bmw_325i_2004", "make": "BMW", "model": "3 Series", "year": 2004}
    assert found.items() >= expected.items()
    assert list(tmp_path.iterdir()) == []


def test_export_writes_todays_labels(built, tmp_path):
    edit(built, built.manifest("vmmrdb-makers")["id"][0], make="Kia")
    result = command(built, "export", "vmmrdb-makers", tmp_path / "out", "--format", "imagefolder")
    assert result.exit_code == 0
    assert len(list((tmp_path / "out").glob("*/Kia/*"))) == 1


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["ingest", "/no/such/folder"], "/no/such/folder does not exist"),
        (["ingest", ".", "--as", "vmrdb"], "Did you mean 'vmmrdb'"),
        (["build", "fusion"], "There is no recipe 'fusion'"),
        (["train", "fusion-maker"], "Did you mean 'fusion-m"),
        (["ingest", "--name", "cars"], "need the path"),
        (["evaluate", "fusion-makers"], "name one with `--run`"),
        (["run", "--study", "defualt"], "Did you mean 'default'"),
    ],
)
def test_an_expected_failure_is_one_message(built, words, said):
    result = command(built, *words)
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.startswith("Error: ") and said in result.stderr


def test_status_leads_from_an_edit_back_to_up_to_date(studied):
    def following():
        return motorpool.status(workspace=studied.root).next

    edit(
        studied,
        studied.manifest("fusion-makers").query("split == 'train'")["id"].iloc[0],
        excluded="toy",
    )
    before = {path: path.stat().st_mtime_ns for path in studied.root.rglob("*")}
    assert following() == "motorpool build"
    assert before == {path: path.stat().st_mtime_ns for path in studied.root.rglob("*")}
    command(studied, "build")
    assert following() == f"motorpool matrix default {' '.join(sorted(MODEL))}"
    command(studied, *following().split()[1:])
    assert following() == "motorpool report"
    command(studied, "report")
    assert following() is None


def test_help_imports_no_heavy_library():
    assert imported_by("--help").isdisjoint({"torch", "pandas", "pyarrow", "numpy", "pydantic"})


def test_a_second_run_imports_no_torch(studied, synthetic_downloads):
    found = imported_by("-w", studied.root, "run", synthetic_downloads[0], *MODEL)
    assert "pandas" in found and found.isdisjoint({"torch", "numba", "scipy.io"})


def test_every_command_is_a_documented_function():
    assert all(getattr(motorpool, name).__doc__ for name in main.commands)


def test_the_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=CHECKOUT,
        check=True,
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path)
    script = (
        "import motorpool, curation, benchmarks, manifests, os\n"
        "for package in (motorpool, curation, benchmarks, manifests):\n"
        "    assert os.path.abspath(package.__file__).startswith(os.getcwd())\n"
        f"print(motorpool.demo(**{TINY}).report.path)"
    )
    (tmp_path / "script.py").write_text(script)  # With no `__main__` guard, as people write them.
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True
    )
    report = Path(done.stdout.strip()).read_text()
    assert "top-1 accuracy" in report and "Tested on <b>prevention-models</b>" in report
    assert re.search(r"PCK \d", report)
