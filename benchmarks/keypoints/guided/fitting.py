"""Training a guided classifier in the thesis's four stages, and running a trained one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from benchmarks.data import squares, store
from benchmarks.data.parts import boxed
from benchmarks.keypoints import claims, fitting
from benchmarks.keypoints.guided import masks
from benchmarks.keypoints.guided.network import Guided
from benchmarks.keypoints.guided.task import Guiding, Shown
from benchmarks.keypoints.network import Locator
from benchmarks.training import curricula, device, losses, optimisers, stages, weights
from benchmarks.training.loop import Stage
from benchmarks.training.runs import Run
from benchmarks.training.weights import Weights
from manifests import digests
from manifests.crops import crops
from manifests.errors import MotorpoolError
from manifests.keypoints import VEHICLE_19
from manifests.progress import bar
from manifests.workspace import Workspace

_LOCAL, _AGGREGATION, _TOGETHER = 0.15, 0.05, 0.4
"""Shares of `epochs`. The global branch has the rest, so a run sees as much as a plain one."""


def fit(workspace: Workspace, run: Run, rows: pd.DataFrame) -> None:
    record, on = run.record(), device.best()
    config, guiding = record.classifier, Run(workspace.runs / record.follows[-1])
    # Nothing that either model learned from may be scored.
    both = pd.concat([run.trained(), guiding.trained()])
    run.save_trained(both.drop_duplicates(["id", "digest"]))
    network = Guided(config, len(record.classes), load_weights=not run.checkpoint_file.exists())
    guide = weights.load(guiding.weights_file)
    shown, targets = _shown(workspace, guide, rows, config.size), rows["target"].to_numpy()
    held_out = (rows["split"] == "val").to_numpy() & (not config.fold_val)
    train, val = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    train = np.resize(train, max(2, len(train)))  # Batch norm needs two.
    counts = np.bincount(targets[train], minlength=len(record.classes)).clip(min=1)
    class_weights = on.send(losses.class_weights(config, counts).astype(np.float32))
    task = Guiding("all", config, network, shown, targets, class_weights, val, on)

    local, joining, together = (
        max(1, round(share * config.epochs)) for share in (_LOCAL, _AGGREGATION, _TOGETHER)
    )
    every = optimisers.learning(network, config)
    sides = [*network.branches.parameters(), *network.local.parameters()]
    later = {*sides, *network.gate.parameters()}
    last = Stage(
        name="all layers",
        task=task,
        parameters=every,
        epochs=together,
        rows=lambda epoch, random: train[
            curricula.drawn(config, rows["source"].iloc[train], random)
        ],
    )
    plan = [
        replace(
            last,
            name="global branch",
            task=replace(task, asks="global"),
            parameters=[parameter for parameter in every if parameter not in later],
            epochs=config.epochs - local - joining - together,
        ),
        # They share no weights and no loss, so training them at once is training each alone.
        replace(
            last,
            name="local branches",
            task=replace(task, asks="local"),
            parameters=sides,
            epochs=local,
            begin=network.copy_to_branches,
        ),
        replace(
            last,
            name="aggregation",
            task=replace(task, asks="joint"),
            parameters=network.new_parameters(),
            epochs=joining,
        ),
        last,
    ]
    stages.fit(run, network, plan)
    weights.save(run, network.exported(), guide)


def logits(workspace: Workspace, run: Run, rows: pd.DataFrame) -> Iterator[Tensor]:
    saved, on = weights.load(run.weights_file), device.best()
    assert saved.guide
    network, shown = _trained(saved), _shown(workspace, saved.guide, rows, saved.config.size)
    with bar("Predicting", len(rows)) as progress:
        for batch in shown.batches(np.arange(len(rows)), on):
            with torch.inference_mode(), on.autocast():
                answers = network(*batch)
            progress.update(len(answers))
            yield answers


class OfFiles:
    """A trained classifier with its guide, for pictures that are in no workspace."""

    def __init__(self, saved: Weights) -> None:
        assert saved.guide
        self.network, self.learned = _trained(saved), saved.guide.classes
        self.guide = fitting.trained(saved.guide)

    def __call__(self, files: Sequence[Path], pictures: Tensor) -> Tensor:
        found, sizes, unreadable = fitting.locate_files(self.guide, files)
        for file, reason in unreadable.items():
            raise MotorpoolError(f"{file} changed while it was being read: {reason}.")
        corners = np.hstack([np.zeros_like(sizes), sizes])
        outlines = _outlines(self.guide, self.learned, found, corners)
        return self.network(pictures, *map(device.best().send, outlines))


def _trained(saved: Weights) -> Guided:
    network = Guided(saved.classifier, len(saved.classes), load_weights=False)
    network.restore(saved.tensors)
    device.best().place(network).eval()
    return network


def _shown(workspace: Workspace, guide: Weights, rows: pd.DataFrame, size: int) -> Shown:
    network = fitting.trained(guide)
    # By its weights, since a run that is trained again keeps its id.
    name = digests.of_bytes(guide.tensors["points.weight"].numpy().tobytes())[:16]
    found = store.cached(
        workspace.cache / "points" / name,
        boxed(rows),
        lambda new: iter([fitting.locate(workspace, network, new)]),
        "Finding points",
    ).take(np.arange(len(rows)))
    corners = np.zeros((len(rows), 4))
    corners[:, 2:] = rows[["width", "height"]]
    for at, cut in crops(rows).items():
        corners[at] = cut
    outlines = _outlines(network, guide.classes, found, corners)
    return Shown(squares.cached(workspace, rows, size), *outlines)


def _outlines(
    guide: Locator, learned: Sequence[str], found: np.ndarray, corners: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The points as shares of what the classifier is shown, and each side's members."""
    points = claims.claimed(found, guide.schema, learned, VEHICLE_19)
    start, end = corners[:, None, :2], corners[:, None, 2:]
    xy = np.nan_to_num((points.xy - start) / (end - start))
    return xy.astype(np.float32), masks.members(points)
