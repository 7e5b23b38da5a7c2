import logging
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import motorpool
from benchmarks.cluster import slurm, squeue
from benchmarks.training.runs import Run
from manifests.errors import MotorpoolError
from tests.benchmarks.cluster import one_node
from tests.benchmarks.cluster.one_node import ask, until
from tests.benchmarks.cluster.studying import assert_same_runs, study

SMALL = {"cpus": 1, "memory": "1G", "time": 10}


@pytest.fixture(scope="module", autouse=True)
def _cluster():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", "/usr/sbin" + os.pathsep + os.environ["PATH"])
        if absent := [name for name in one_node.PROGRAMS if not shutil.which(name)]:
            pytest.skip(f"Slurm is not installed: there is no {', '.join(absent)}")
        with one_node.started(patch):
            yield


def job_of(workspace, run):
    return (workspace.runs / "jobs" / f"{run.id}.id").read_text()


def log_of(workspace, run):
    return (workspace.runs / "jobs" / f"{job_of(workspace, run)}_0_log.out").read_text()


def test_a_cancelled_and_a_warned_job_resume_to_the_local_result(
    small, twin, one_thread, monkeypatch, tmp_path
):
    local = motorpool.matrix(study(twin, 6), workspace=twin.root)
    plan = motorpool.matrix(study(small, 6), workspace=small.root, dry_run=True)
    first, follower, other = (Run(small.runs / each.run) for each in plan.runs)
    monkeypatch.setenv("MOTORPOOL_CHECKPOINT_SECONDS", "0")
    monkeypatch.setenv("MOTORPOOL_PICTURE_CACHE", f"{tmp_path}/node/$SLURM_JOB_PARTITION")

    def cancel():
        until(first.checkpoint_file.exists)
        ask("scancel", job_of(small, first))

    def warn():
        """As Slurm does before a time limit. It would then hold the job for two minutes."""
        until(other.checkpoint_file.exists)
        ask("scancel", "--signal=USR2", job := job_of(small, other))
        until(lambda: ask("squeue", "-h", "-j", job, "-o", "%T") == ["PENDING"])
        ask("scontrol", "update", f"JobId={job}", "StartTime=now")

    with ThreadPoolExecutor() as threads:
        mishaps = [threads.submit(cancel), threads.submit(warn)]
        broken = motorpool.matrix("three", workspace=small.root, slurm=SMALL)
        for mishap in mishaps:
            mishap.result()
    assert job_of(small, first).removesuffix("_0") == job_of(small, other).removesuffix("_1")
    assert [run.state for run in (first, follower, other)] == ["unfinished", "not trained", "done"]
    assert "was cancelled" in broken.failures[0]
    assert f"needs run {first.id}" in broken.failures[1]
    assert "Resuming in epoch" in log_of(small, other)

    done = job_of(small, other)
    resumed = motorpool.matrix("three", workspace=small.root, slurm=SMALL)
    assert (resumed.trained, resumed.failures) == ((follower.id,), ())
    assert "Resuming in epoch" in log_of(small, first) and job_of(small, other) == done
    assert_same_runs(small, twin)
    assert resumed.tables == local.tables or torch.cuda.is_available()
    assert list(tmp_path.glob("node/main/squares/32/*.npy"))
    assert not (small.cache / "squares").exists()

    before = ask("squeue", "-h", "--states=all", "-o", "%i")
    assert motorpool.matrix("three", workspace=small.root, slurm=SMALL).trained == ()
    assert ask("squeue", "-h", "--states=all", "-o", "%i") == before


def test_a_second_command_joins_the_queued_jobs_and_sends_again_those_slurm_lost(
    small, monkeypatch, caplog
):
    def interrupt(*_):
        raise KeyboardInterrupt

    def queued():
        return ask("squeue", "-h", "--array", "-o", "%i")

    held = SMALL | {"hold": True, "comment": "it's $(mine)"}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(slurm, "_in_words", interrupt)
        motorpool.matrix(study(small), workspace=small.root, slurm=held, workers=1)
    sent, real, seen = queued(), squeue.states, []
    assert len(sent) == 3 and "The jobs go on" in caplog.text
    assert "Comment=it's $(mine)" in " ".join(shown := ask("scontrol", "show", "job"))
    assert {"ArrayTaskThrottle=1", "TimeLimit=00:10:00", "MinMemoryNode=1G"} <= set(shown)

    def states(name):
        """Cancels all that it finds queued, and calls those of the first command pre-empted."""
        found, live = real(name), queued()
        if live:
            seen.append(live)
            ask("scancel", *live)
        lost = {job: squeue.State("PREEMPTED") for job in sent if job not in live}
        return found | lost

    monkeypatch.setattr(squeue, "states", states)
    with caplog.at_level(logging.INFO, "motorpool"):
        matrix = motorpool.matrix("three", workspace=small.root, slurm=held)
    assert seen[0] == sent and len(seen[1]) == 3 and not set(seen[1]) & set(sent)
    assert len(seen) == 2 and "Already in the queue" in caplog.text
    assert [("was cancelled" in failure) for failure in matrix.failures] == [True] * 3


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"slurm": SMALL | {"partition": "absent"}}, "(?i)refused.*invalid partition"),
        ({"slurm": SMALL | {"acount": "x"}}, "(?s)refused.*acount"),
        ({"slurm": SMALL, "backbone": "resnett18"}, "Did you mean 'resnet18'"),
    ],
)
def test_a_mistake_is_named_and_queues_nothing(small, asked, message):
    with pytest.raises(MotorpoolError, match=message):
        motorpool.matrix(study(small), workspace=small.root, **asked)
    assert ask("squeue", "-h") == []
