"""Seeing a study's jobs through Slurm. All that is known of them is on disk or in the queue."""

import time
from collections import Counter

from benchmarks.cluster import jobs as queued
from benchmarks.cluster import squeue, submitting
from benchmarks.cluster.jobs import Job
from benchmarks.cluster.sbatch import Resources
from benchmarks.cluster.squeue import State
from benchmarks.data.parts import Parts
from benchmarks.training.runs import Run
from manifests.errors import MotorpoolError
from manifests.progress import log
from manifests.workspace import locked

_NOT_ITS_FAULT = ("BOOT_FAIL", "NODE_FAIL", "PREEMPTED", "TIMEOUT")
_LONGEST_PAUSE = 30
_ENDINGS = {
    "CANCELLED": "was cancelled",
    "OUT_OF_MEMORY": "ran out of memory, so raise `--memory`",
    "COMPLETED": "ended, but its results are not here",
    "FORGOTTEN": "was cancelled or stopped, and Slurm no longer lists it",
}


def run(jobs: list[Job], parts: Parts, asked: Resources, at_once: int | None) -> dict[Run, str]:
    """Wait for the jobs, and say why each that did not finish stopped."""
    if set("%\\\n") & set(str(parts.workspace.root)):
        raise MotorpoolError(
            f"Slurm cannot write logs in {parts.workspace.root}, whose path has a %, a backslash "
            "or a line break. Rename that folder."
        )
    log.info("Each job asks Slurm for %s", asked.describe())
    log.info("Logs are in %s", queued.folder(parts.workspace))
    stopped: dict[Run, str] = {}
    for _ in range(submitting.MOST_RESTARTS):
        joined = _enqueue(jobs, parts, asked, at_once)
        ends, again = _wait(jobs, parts), dict[Run, Job]()
        for job in jobs:
            stopped.pop(job.run, None)
            if job.finished(parts):
                continue
            end = ends[job.run].name
            stopped[job.run] = _why(job, end)
            # Another study's job for the same run may have had other test sets.
            partly = job.run in joined and end == "COMPLETED"
            held_up = end != "CANCELLED" and again.keys() & job.needs
            if end in _NOT_ITS_FAULT or partly or held_up:
                again[job.run] = job
        if not (jobs := list(again.values())):
            break
    return stopped


def _enqueue(jobs: list[Job], parts: Parts, asked: Resources, at_once: int | None) -> set[Run]:
    """Send the jobs that are not in the queue. The runs of those that are."""
    with locked(queued.folder(parts.workspace) / ".lock"):
        states = _states(jobs, parts)
        live = {job.run: submitting.last_id(job) for job in jobs if not states[job.run].ended}
        if live:
            log.info("Already in the queue: %s", ", ".join(live.values()))
        submitting.submit([job for job in jobs if job.run not in live], live, asked, at_once)
    return set(live)


def _states(jobs: list[Job], parts: Parts) -> dict[Run, State]:
    listed = squeue.states(submitting.job_name(parts.workspace))
    return {job.run: listed.get(submitting.last_id(job), State()) for job in jobs}


def _wait(jobs: list[Job], parts: Parts) -> dict[Run, State]:
    started, said, states = time.monotonic(), "", dict[Run, State]()
    try:
        while True:
            for run, state in _states(jobs, parts).items():
                if state != State() or not states.get(run, State("")).ended:
                    states[run] = state
            counts = Counter(_in_words(state) for state in states.values())
            if (words := ", ".join(f"{n} {name}" for name, n in sorted(counts.items()))) != said:
                log.info("Jobs: %s", said := words)
            if all(state.ended for state in states.values()):
                return states
            time.sleep(min(_LONGEST_PAUSE, 1 + (time.monotonic() - started) / 30))
    except KeyboardInterrupt:
        log.warning(
            "The jobs go on. Run the same command to wait for them, or stop them with "
            "`scancel --name=%s`.",
            submitting.job_name(parts.workspace),
        )
        raise


def _in_words(state: State) -> str:
    waits = state.name == "PENDING" and state.reason != "None"
    return state.name.lower().replace("_", " ") + (f" ({state.reason})" if waits else "")


def _why(job: Job, end: str) -> str:
    if job.file(".error").exists():
        return job.file(".error").read_text(encoding="utf-8")
    ending, file = _ENDINGS.get(end, f"ended as {end}"), submitting.log_file(job)
    return (
        f"{job.name} did not finish: job {submitting.last_id(job)} {ending}. "
        f"The same command resumes it.{f' See {file}' if file.exists() else ''}"
    )
