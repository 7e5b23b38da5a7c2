"""Sending jobs to Slurm as arrays: first those that need no other, then those that need them."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import submitit

from benchmarks.cluster import jobs as queued
from benchmarks.cluster.jobs import Job
from benchmarks.cluster.sbatch import Resources
from benchmarks.training.runs import Run
from manifests import digests
from manifests.errors import MotorpoolError
from manifests.files import replacing, write_text
from manifests.progress import log
from manifests.workspace import Workspace

MOST_RESTARTS = 50
_LONGEST_ARRAY = 1000
"""Slurm's own default limit."""
_WARNING_SECONDS = 60


def job_name(workspace: Workspace) -> str:
    return f"motorpool-{digests.of_values(str(workspace.root))[:8]}"


def last_id(job: Job) -> str:
    """Slurm's id for the last job that was sent for this run."""
    return job.file(".id").read_text() if job.file(".id").exists() else ""


def log_file(job: Job) -> Path:
    return queued.folder(job.workspace) / f"{last_id(job)}_0_log.out"


def submit(jobs: list[Job], live: dict[Run, str], asked: Resources, at_once: int | None) -> None:
    """`live` has the ids of jobs that are in the queue already, which these may need."""
    ids = dict(live)
    while jobs:
        unsent = {job.run for job in jobs}
        wave = [job for job in jobs if unsent.isdisjoint(job.needs)][:_LONGEST_ARRAY]
        # After any end, so that one failure holds up no other run. A job checks its own needs.
        after = sorted({ids[run] for job in wave for run in job.needs if run in ids})
        for job, sent in zip(wave, _send(wave, after, asked, at_once), strict=True):
            write_text(job.file(".id"), sent)
            ids[job.run] = sent
            log.info("%s is job %s", job.name, sent)
        jobs = [job for job in jobs if job.run not in ids]


def _send(jobs: list[Job], after: list[str], asked: Resources, at_once: int | None) -> list[str]:
    for job in jobs:
        job.file(".error").unlink(missing_ok=True)
        with replacing(job.file(".job")) as draft:
            draft.write_bytes(pickle.dumps(job))
    workspace, cpus = jobs[0].workspace, asked.options.get("cpus-per-task")
    executor = submitit.SlurmExecutor(queued.folder(workspace), max_num_timeout=MOST_RESTARTS)
    executor.update_parameters(
        job_name=job_name(workspace),
        time=asked.minutes,
        ntasks_per_node=1,
        signal_delay_s=_WARNING_SECONDS,
        array_parallelism=at_once or len(jobs),
        dependency=":".join(["afterany", *after]) if after else None,
        stderr_to_stdout=True,
        wckey=None,
        srun_args=[f"--cpus-per-task={cpus}"] if cpus else [],  # srun does not inherit it.
        additional_parameters=asked.options | _requeue(asked),
    )
    try:
        with _outside_any_job():
            files = [str(job.file(".job")) for job in jobs]
            sent = executor.map_array(_Launch(), files, [asked.gpus] * len(jobs))
    except submitit.core.utils.FailedJobError as error:
        raise MotorpoolError(
            f"Slurm refused the jobs: {str(error).strip()}\nEach asked for {asked.describe()}. "
            "Change `--partition`, `--time`, `--gpus`, `--cpus`, `--memory` or `--sbatch`."
        ) from error
    return [each.job_id for each in sent]


def _requeue(asked: Resources) -> dict[str, bool]:
    return {} if "no-requeue" in asked.options else {"requeue": True}


@contextmanager
def _outside_any_job() -> Iterator[None]:
    """So that jobs sent from within a job do not inherit its resources."""
    kept = {name: value for name, value in os.environ.items() if name.startswith("SLURM_CONF")}
    with submitit.helpers.clean_env():
        os.environ.update(kept)
        yield


class _Launch(submitit.helpers.Checkpointable):
    """What Slurm runs. submitit puts it back in the queue when Slurm warns of its end.

    The work is in a child, so that submitit's signal handlers never interrupt it with an error.
    """

    def __call__(self, file: str, gpus: int) -> None:
        command, environment = ["-m", "benchmarks.cluster.worker", file], dict(os.environ)
        if gpus > 1:
            one_node = ["--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={gpus}"]
            command = ["-m", "torch.distributed.run", *one_node, *command]
            environment.setdefault("GLOO_SOCKET_IFNAME", "lo")
        if code := subprocess.run([sys.executable, "-P", *command], env=environment).returncode:
            time.sleep(2)  # A warning may reach the child first.
            sys.exit(code)
