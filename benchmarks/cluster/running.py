"""Training a study's runs and saving their predictions: in turn, side by side, or on Slurm."""

from collections.abc import Mapping
from dataclasses import dataclass

from benchmarks.cluster import jobs as queued
from benchmarks.cluster import ranks, sbatch, squeue
from benchmarks.cluster.jobs import Job
from benchmarks.data.parts import Parts
from benchmarks.studies import study as studies
from benchmarks.studies.plan import Grid
from benchmarks.training.runs import Run
from benchmarks.training.train import RunFailed
from manifests.errors import MotorpoolError
from manifests.progress import log

_MOST_WORKERS = 1000


@dataclass(frozen=True)
class Where:
    slurm: sbatch.Resources | None = None
    workers: int | None = None
    """The most runs at once. By default one for each GPU, or on Slurm all."""

    @classmethod
    def asked(cls, slurm: bool | Mapping[str, object], workers: int | None) -> "Where":
        if workers is not None and not 1 <= workers <= _MOST_WORKERS:
            raise MotorpoolError(f"`--workers` is from 1 to {_MOST_WORKERS:,}, not {workers}.")
        on_slurm = isinstance(slurm, Mapping) or slurm
        if ranks.group() and (on_slurm or (workers or 1) > 1):
            raise MotorpoolError(
                "Under torchrun each run uses every process, so leave out `--slurm` and "
                "`--workers`.\nFor several GPUs a run on Slurm, use `--slurm --gpus N` alone."
            )
        if not on_slurm:
            return cls(workers=workers)
        squeue.require()
        return cls(sbatch.resources(slurm if isinstance(slurm, Mapping) else {}), workers)


def run(
    request: studies.Request, grids: list[Grid], parts: Parts, where: Where | None = None
) -> tuple[list[str], list[str]]:
    """The ids of the runs that were trained now, and why any failed."""
    workspace, rows = parts.workspace, [(grid.task, row) for grid in grids for row in grid.rows]
    untrained = dict.fromkeys(row.run for _, row in rows if not queued.is_trained(row.run))
    stopped = _elsewhere(request, grids, parts, where or Where(), len(untrained))
    failures = list(stopped.values())
    for failure in dict.fromkeys(failures):
        log.error("%s", failure)
    for task, row in rows:
        if row.run in stopped:
            continue
        try:
            task.train(workspace, row.config, row.part)
            studies.remember(workspace, request)
            task.predict(workspace, row.run, list(row.tests))
        except RunFailed as error:
            log.error("%s", error)
            failures.append(str(error))
            studies.remember(workspace, request)
    return [each.id for each in untrained if queued.is_trained(each)], failures


def _elsewhere(
    request: studies.Request, grids: list[Grid], parts: Parts, where: Where, untrained: int
) -> dict[Run, str]:
    """Have other processes do the work, if that is asked or quicker. Why any job stopped."""
    workers = where.workers or 1
    if not where.slurm:
        if ranks.group() or untrained < 2:
            return {}
        from benchmarks.cluster import machine

        if (workers := where.workers or len(machine.gpus())) < 2:
            return {}
    if not (jobs := queued.unfinished(grids, parts)):
        return {}
    _fetch_backbones(jobs)
    studies.remember(parts.workspace, request)
    if not where.slurm:
        return machine.run(jobs, workers)
    from benchmarks.cluster import slurm

    return slurm.run(jobs, parts, where.slurm, where.workers)


def _fetch_backbones(jobs: list[Job]) -> None:
    """Here and once: a misspelt name should not wait in a queue, and nodes may be offline."""
    from benchmarks.models import backbone

    configs = (job.config for job in jobs if not queued.is_trained(job.run))
    for config in {(each.backbone, each.weights): each for each in configs}.values():
        backbone.create(config)
