"""`train` and `evaluate`: one run, and one cell, outside any study."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.data.parts import Part, Parts
from benchmarks.metrics.cells import Cell, Scored
from benchmarks.studies import tasks
from benchmarks.training.runs import Run, every_run
from manifests.documents import parse
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace

_UNCHECKED = "Leaks were not checked. Name what the model was trained on with `--trained-on`."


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
    part, task = parts[manifest], tasks.of(parts[manifest].header.level)
    config = parse(task.config, {"method": "finetune"} | options, "The model's options")
    config = config.pinned(Path())
    run, trained_now = task.train(workspace, config, part)
    cell = None if part.test.empty else _score(run, part, part, parts, {}).cell
    return Trained(run.id, config.describe(), run.folder, not trained_now, cell)


def evaluate(
    workspace: Workspace,
    manifest: str,
    run: str | None = None,
    predictions: Path | None = None,
    trained_on: str | None = None,
    against: str | None = None,
    **options: Any,
) -> Cell:
    """Score a run, or a file of predictions. `options` are the task's own; None is not given."""
    parts = Parts(workspace)
    test, task = parts[manifest], tasks.of(parts[manifest].header.level)
    options = {key: value for key, value in options.items() if value is not None}
    taken = (*task.options, *["against"] * bool(task.against))
    if refused := [key for key in (*options, *["against"] * bool(against)) if key not in taken]:
        kind = tasks.name_of(test.header.level)
        raise MotorpoolError(f"{manifest} has {kind}, so `--{refused[0]}` does not apply.")
    if not 0 <= options.get("threshold", 0) <= 1:
        raise MotorpoolError("A threshold is a confidence from 0 to 1, such as 0.9.")
    if predictions and run:
        raise MotorpoolError("Give `--run` or `--predictions`, not both.")
    if trained_on and not predictions:
        raise MotorpoolError("`--trained-on` goes with `--predictions`. A run knows its own rows.")
    if test.test.empty:
        raise MotorpoolError(f"{manifest} has no test rows.")

    if predictions:
        scored = _score_file(predictions, test, trained_on, parts, options)
    else:
        chosen = Run.named(workspace, run) if run else _only_run(parts, manifest)
        scored = _score(chosen, _trained_on(chosen, test, parts), test, parts, options)
    if not (against and task.against):
        return scored.cell
    other = Run.named(workspace, against)
    theirs = _score(other, _trained_on(other, test, parts), test, parts, {})
    if (cell := task.against(scored, theirs, f"run {other.id}")) is scored.cell:
        raise MotorpoolError(f"The two models score no row of {manifest} in common.")
    return cell


def _score_file(
    path: Path, test: Part, trained_on: str | None, parts: Parts, options: dict[str, Any]
) -> Scored:
    train = parts[trained_on] if trained_on else None
    if train and train.training.empty:
        raise MotorpoolError(f"{trained_on} has no training rows, so nothing was trained on it.")
    scored = tasks.of(test.header.level).score_file(path, test, train, parts, **options)
    notes = scored.cell.notes if train else (*scored.cell.notes, _UNCHECKED)
    return replace(scored, cell=replace(scored.cell, notes=notes))


def _trained_on(run: Run, test: Part, parts: Parts) -> Part:
    """The training part of a run that can be scored on `test`."""
    record = run.record()
    again = f"Run `motorpool train {record.trained_on[0]}` with the same options."
    if run.state != "done" or not run.weights_file.exists():
        raise MotorpoolError(f"Run {run.id} has no finished weights. {record.error or ''}\n{again}")
    if not (names := run.current_names(parts)):
        raise MotorpoolError(f"Run {run.id} is stale: its training rows have changed.\n{again}")
    if record.level != test.header.level:
        raise MotorpoolError(
            f"Run {run.id} is of the level {record.level}, and {test.name} of the level "
            f"{test.header.level}. Name a manifest of the same level."
        )
    return test if test.name in names else parts[names[0]]


def _only_run(parts: Parts, manifest: str) -> Run:
    done = [run for run in every_run(parts.workspace) if run.state == "done"]
    runs = [run for run in done if manifest in run.current_names(parts)]
    if len(runs) != 1:
        raise MotorpoolError(
            f"{len(runs)} current runs were trained on {manifest}, so name one with `--run`.\n"
            "`motorpool status` lists them."
        )
    return runs[0]


def _score(run: Run, train: Part, test: Part, parts: Parts, options: dict[str, Any]) -> Scored:
    task = tasks.of(test.header.level)
    task.predict(parts.workspace, run, [test])
    with run.locked():
        record = run.record()
        run.save(record, tests=tuple(dict.fromkeys([*record.tests, test.name])))
    return task.scorer(run, train, parts, **options)(test)
