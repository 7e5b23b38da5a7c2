"""`train` and `evaluate`: one run, and one cell, outside any study."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.data.parts import Part, Parts
from benchmarks.metrics.cells import Cell, Scorer
from benchmarks.training import train as training
from benchmarks.training.config import Config
from benchmarks.training.runs import Run, every_run
from manifests.documents import parse
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace


@dataclass(frozen=True)
class Trained:
    run: str
    model: str
    folder: Path
    up_to_date: bool
    cell: Cell | None
    """Its score on its own manifest's test rows, if that has any."""


def train(workspace: Workspace, manifest: str, options: dict[str, Any]) -> Trained:
    parts = Parts(workspace)
    config = parse(Config, {"method": "finetune"} | options, "The model's options").pinned(Path())
    run, trained_now = training.train(workspace, config, parts[manifest])
    cell = None if parts[manifest].test.empty else _score(run, manifest, parts[manifest], parts)
    return Trained(run.id, config.describe(), run.folder, not trained_now, cell)


def evaluate(workspace: Workspace, manifest: str, run_id: str | None) -> Cell:
    parts = Parts(workspace)
    test = parts[manifest]
    run = Run.named(workspace, run_id) if run_id else _only_run(parts, manifest)
    record = run.record()
    again = f"Run `motorpool train {record.trained_on[0]}` with the same options."
    if run.state != "done" or not run.weights_file.exists():
        raise MotorpoolError(f"Run {run.id} has no finished weights. {record.error or ''}\n{again}")
    if not (names := run.current_names(parts)):
        raise MotorpoolError(f"Run {run.id} is stale: its training rows have changed.\n{again}")
    if record.level != test.header.level:
        raise MotorpoolError(
            f"Run {run.id} tells {record.level} classes apart, and {manifest} has "
            f"{test.header.level} classes. Name a manifest of the same level."
        )
    if test.test.empty:
        raise MotorpoolError(f"{manifest} has no test rows.")
    return _score(run, manifest if manifest in names else names[0], test, parts)


def _only_run(parts: Parts, manifest: str) -> Run:
    done = [run for run in every_run(parts.workspace) if run.state == "done"]
    runs = [run for run in done if manifest in run.current_names(parts)]
    if len(runs) != 1:
        raise MotorpoolError(
            f"{len(runs)} current runs were trained on {manifest}, so name one with `--run`.\n"
            "`motorpool status` lists them."
        )
    return runs[0]


def _score(run: Run, trained_on: str, test: Part, parts: Parts) -> Cell:
    training.predict(parts.workspace, run, [test])
    with run.locked():
        record = run.record()
        run.save(record, tests=tuple(dict.fromkeys([*record.tests, test.name])))
    return Scorer(run, trained_on, parts).cell(test)[0]
