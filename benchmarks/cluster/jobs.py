"""A study as jobs: each trains one run and saves its predictions, in whichever process takes it."""

from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.data.parts import Part, Parts
from benchmarks.keypoints.config import GUIDE
from benchmarks.studies import tasks
from benchmarks.studies.plan import Grid
from benchmarks.training.config import Config
from benchmarks.training.runs import AnyConfig, Run
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace


@dataclass(frozen=True)
class Job:
    workspace: Workspace
    run: Run
    config: AnyConfig
    train: str
    tests: tuple[str, ...] = ()
    needs: tuple[Run, ...] = ()
    """The runs that must be trained first."""

    @property
    def name(self) -> str:
        return f"Run {self.run.id} on {self.train}"

    def file(self, suffix: str) -> Path:
        return folder(self.workspace) / f"{self.run.id}{suffix}"

    def finished(self, parts: Parts) -> bool:
        if not is_trained(self.run):
            return False
        task = tasks.of(parts[self.train].header.level)
        return not self.tests or task.unpredicted(self.run, [parts[t] for t in self.tests]).empty


def folder(workspace: Workspace) -> Path:
    """Where jobs keep their logs and what they were asked."""
    return workspace.runs / "jobs"


def is_trained(run: Run) -> bool:
    return run.state == "done" and run.weights_file.exists()


def unfinished(grids: list[Grid], parts: Parts) -> list[Job]:
    """One job for each run with work left, after those that it needs."""
    jobs: dict[Run, Job] = {}

    def add(config: AnyConfig, part: Part, tests: tuple[str, ...] = ()) -> Run:
        run = Run.of(parts.workspace, config, part)
        if run not in jobs:
            first = [] if is_trained(run) else _prerequisites(config, part, parts)
            needs = tuple(add(*each) for each in first)
            jobs[run] = Job(parts.workspace, run, config, part.name, needs=needs)
        jobs[run] = replace(jobs[run], tests=tuple(dict.fromkeys(jobs[run].tests + tests)))
        return run

    for grid in grids:
        for row in grid.rows:
            add(row.config, row.part, tuple(test.name for test in row.tests))
    return [job for job in jobs.values() if not job.finished(parts)]


def _prerequisites(config: AnyConfig, part: Part, parts: Parts) -> list[tuple[AnyConfig, Part]]:
    first = [(other, part) for other in tasks.of(part.header.level).prerequisites(config, part)]
    built = parts.workspace.manifest_names()
    if isinstance(config, Config) and config.head == "guided" and config.guide in built:
        if reason := tasks.named("keypoints").untrainable(parts[config.guide]):
            raise MotorpoolError(f"The guide {reason}")
        first.append((GUIDE, parts[config.guide]))
    return first


def work(job: Job) -> None:
    """Do what is left of a job. It builds nothing, and trains no run but its own."""
    parts = Parts(job.workspace)
    part, task = parts[job.train], tasks.of(parts[job.train].header.level)
    if Run.of(job.workspace, job.config, part) != job.run:
        raise MotorpoolError(f"{job.name} did not start: its training rows have changed.")
    for other in job.needs:
        if not is_trained(other):
            raise MotorpoolError(f"{job.name} needs run {other.id}, which did not finish.")
    task.train(job.workspace, job.config, part)
    task.predict(job.workspace, job.run, [parts[name] for name in job.tests])
