"""Fine-tuning a classifier. The last step's weights are kept, so `val` rows choose nothing."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from benchmarks.data import squares
from benchmarks.models import classifier
from benchmarks.training import curricula, device, loop, optimisers, stages, weights
from benchmarks.training.classifying import Classifying
from benchmarks.training.loop import Stage
from benchmarks.training.runs import Run
from manifests.progress import bar
from manifests.workspace import Workspace


def fit(workspace: Workspace, run: Run, rows: pd.DataFrame) -> None:
    record, on = run.record(), device.best()
    config = record.classifier
    makes, names = pd.factorize(rows["make"].fillna(rows["label"]), sort=True)
    network = classifier.create(
        config,
        len(record.classes),
        makes=len(names) if config.curriculum == "incremental" else 0,
        load_weights=not run.checkpoint_file.exists(),
    )
    pictures, targets = squares.cached(workspace, rows, config.size), rows["target"].to_numpy()
    held_out = (rows["split"] == "val").to_numpy() & (not config.fold_val)
    train, val = np.flatnonzero(~held_out), np.flatnonzero(held_out)

    def draw(at: np.ndarray, random: np.random.Generator) -> np.ndarray:
        at = np.resize(at, max(2, len(at)))  # Batch norm needs two.
        return at[curricula.drawn(config, rows["source"].iloc[at], random)]

    whole = Stage(
        name="all layers",
        task=Classifying(config, network, pictures, targets, train, val, on),
        parameters=optimisers.learning(network, config),
        epochs=config.epochs,
        rows=lambda epoch, random: draw(train, random),
    )
    plan = []
    if config.curriculum == "incremental":
        task = Classifying(config, classifier.OfMakes(network), pictures, makes, train, val, on)
        plan.append(replace(whole, name="makes", task=task))
    if epochs := min(config.head_epochs, config.epochs):
        new = network.new_parameters()
        plan.append(replace(whole, name="new layers", parameters=new, epochs=epochs))
    if config.curriculum == "progressive":
        order = curricula.class_order(config, _recalls(workspace, run, rows))
        joins = curricula.joining_epochs(config, order)[targets[train]]
        whole = replace(
            whole,
            epochs=config.epochs + int(joins.max()),
            rows=lambda epoch, random: draw(train[joins <= epoch], random),
        )
    stages.fit(run, network, [*plan, whole])
    weights.save(run, network.exported())


def logits(workspace: Workspace, run: Run, rows: pd.DataFrame) -> Iterator[torch.Tensor]:
    saved, on = weights.load(run.weights_file), device.best()
    network = on.place(classifier.trained(run.record().classifier, saved.classes, saved.tensors))
    pictures = squares.cached(workspace, rows, saved.config.size)
    with bar("Predicting", len(rows)) as progress:
        for batch in loop.infer(network, pictures, np.arange(len(rows)), on):
            progress.update(len(batch))
            yield batch


def _recalls(workspace: Workspace, run: Run, rows: pd.DataFrame) -> np.ndarray:
    """By class, the recall on the `val` rows of the run that this one follows."""
    record, val = run.record(), rows[rows["split"] == "val"].reset_index(drop=True)
    classes = pd.RangeIndex(len(record.classes))
    if not record.follows:
        return np.zeros(len(classes))
    answers = logits(workspace, Run(workspace.runs / record.follows[0]), val)
    right = val["target"] == torch.cat([batch.argmax(1) for batch in answers]).cpu().numpy()
    return right.groupby(val["target"]).mean().reindex(classes).to_numpy()
