import pytest
from click.testing import CliRunner

from benchmarks.cluster import sbatch, squeue
from manifests.errors import MotorpoolError
from motorpool.cli import main


@pytest.fixture(autouse=True)
def _partitions(monkeypatch):
    monkeypatch.setattr(squeue, "_ask", lambda *_: ["cpu*|(null)", "big|gpu:a100:8(S:0-1)"])
    for name in ("ACCOUNT", "PARTITION", "QOS", "RESERVATION"):
        monkeypatch.delenv(f"SBATCH_{name}", raising=False)


@pytest.mark.parametrize(
    ("time", "minutes"),
    {"90": 90, "10:30": 11, "4:00:00": 240, "2-0": 2880, "1-2:30": 1590, "1-0:0:1": 1441}.items(),
)
def test_each_of_sbatchs_six_forms_of_time_is_read(time, minutes):
    assert sbatch.minutes(time) == minutes


@pytest.mark.parametrize(
    ("asked", "gpus", "words"),
    [
        ({}, 0, "--cpus-per-task=4 --mem=16G"),
        ({"partition": "big"}, 1, "--partition=big --gres=gpu:1 --cpus-per-task=4 --mem=16G"),
        ({"partition": "big", "gpus": 0}, 0, "--partition=big --cpus-per-task=4 --mem=16G"),
        ({"gpus": "a100:2", "memory": 20}, 2, "--mem=20G --gres=gpu:a100:2 --cpus-per-task=8"),
        ({"gres": "tmp:9,gpu:v100:2"}, 2, "--gres=tmp:9,gpu:v100:2 --cpus-per-task=8 --mem=32G"),
        ({"mem_per_cpu": "2G", "cpus": 3}, 0, "--mem-per-cpu=2G --cpus-per-task=3"),
    ],
)
def test_a_job_asks_for_what_its_gpus_need(asked, gpus, words):
    found = sbatch.resources(asked)
    assert (found.gpus, found.describe()) == (gpus, f"--time=240 {words}")


def test_a_gres_of_another_kind_does_not_take_away_the_gpu():
    assert sbatch.resources({"partition": "big", "gres": "tmp:9"}).options["gres"] == "gpu:1,tmp:9"


def test_an_option_wins_over_sbatchs_variable(monkeypatch):
    monkeypatch.setenv("SBATCH_ACCOUNT", "lab")
    monkeypatch.setenv("SBATCH_PARTITION", "big")
    assert "--account=lab --partition=cpu" in sbatch.resources({"partition": "cpu"}).describe()


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"time": "4:00"}, "Four hours is 4:00:00"),
        ({"time": "4h"}, "not a time"),
        ({"gpus": "two"}, "neither a number"),
        ({"memory": 32000}, "a unit"),
        ({"comment": "one\ntwo"}, "on one line"),
        ({"-A": "lab"}, "long options"),
        ({"array": "0-9"}, "--workers"),
        ({"nodes": 2}, "does not suit"),
    ],
)
def test_a_bad_option_is_named(asked, message):
    with pytest.raises(MotorpoolError, match=message):
        sbatch.resources(asked)


@pytest.mark.parametrize(
    ("words", "message"),
    [("--gpus=2", "goes with `--slurm`"), ("--slurm", "needs sbatch"), ("--workers=0", "from 1")],
)
def test_the_command_says_what_is_missing(small, monkeypatch, words, message):
    monkeypatch.setenv("PATH", "")
    result = CliRunner().invoke(main, ["-w", str(small.root), "matrix", words])
    assert result.exit_code and message in result.output
