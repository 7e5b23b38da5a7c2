"""Jobs side by side on one machine: a lasting process for each GPU, given the next ready job."""

import os
import threading
import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import redirect_stderr
from graphlib import TopologicalSorter

from joblib import cpu_count
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from benchmarks.cluster import worker
from benchmarks.cluster.jobs import Job
from benchmarks.training.runs import Run
from manifests.progress import bar, log


def gpus() -> list[str]:
    """Each GPU that this process may use, as `CUDA_VISIBLE_DEVICES` would name it alone."""
    import torch

    count = torch.cuda.device_count()
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    return allowed.split(",")[:count] if allowed else [str(number) for number in range(count)]


def environments(workers: int, gpus: list[str]) -> list[dict[str, str]]:
    """For each worker, its GPU and its share of the cores."""
    threads = os.environ.get("OMP_NUM_THREADS") or str(max(1, cpu_count() // workers))
    return [
        {"OMP_NUM_THREADS": threads}
        | ({"CUDA_VISIBLE_DEVICES": gpus[number % len(gpus)]} if gpus else {})
        for number in range(workers)
    ]


def run(jobs: list[Job], workers: int) -> dict[Run, str]:
    """Why each job that did not finish stopped."""
    by_run = {job.run: job for job in jobs}
    order = TopologicalSorter({job.run: by_run.keys() & job.needs for job in jobs})
    order.prepare()
    places = environments(min(workers, len(jobs)), gpus())
    processes = [_process(place) for place in places]
    ready: list[Run] = []
    busy: dict[Future[str | None], tuple[int, Job]] = {}
    idle, stopped = list(range(len(places))), {}
    try:
        with bar("Training", len(jobs), "run") as progress:
            while order.is_active():
                ready += order.get_ready()
                while ready and idle:
                    at, job = idle.pop(0), by_run[ready.pop(0)]
                    log.info("%s goes to worker %d. See %s", job.name, at + 1, job.file(".log"))
                    busy[processes[at].submit(_logged, job)] = at, job
                for future in wait(busy, return_when=FIRST_COMPLETED).done:
                    at, job = busy.pop(future)
                    if isinstance(future.exception(), BrokenProcessPool):
                        stopped[job.run] = f"{job.name} was killed, perhaps for lack of memory."
                        processes[at] = _process(places[at])
                    elif failure := future.result():
                        stopped[job.run] = failure
                    idle.append(at)
                    order.done(job.run)
                    progress.update()
    finally:
        for process in processes:
            process.shutdown(kill_workers=bool(busy))
    return stopped


def _process(environment: dict[str, str]) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, initializer=_end_with, initargs=(os.getpid(),), env=environment)


def _end_with(command: int) -> None:
    """So that a command that is killed leaves no worker holding a GPU."""

    def watch() -> None:
        while os.getppid() == command:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _logged(job: Job) -> str | None:
    job.file(".log").parent.mkdir(parents=True, exist_ok=True)
    with job.file(".log").open("a", 1, "utf-8") as file, redirect_stderr(file):
        return worker.attempt(job)
