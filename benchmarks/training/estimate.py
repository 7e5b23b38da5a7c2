"""How long a run will take here, from a few timed steps on made-up pictures."""

import math
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import cast

import numpy as np
import pandas as pd
import torch

from benchmarks.data import store
from benchmarks.data.parts import Part, seen
from benchmarks.models import classifier
from benchmarks.training import device, features, optimisers
from benchmarks.training.config import Config
from benchmarks.training.loop import Stage, Task, Trainer
from manifests.workspace import Workspace

_CPU_BATCH, _CPU_STEPS, _GPU_STEPS = 8, 2, 10
_PROBE_PASSES, _PROBE_ROWS = 400, 1024
"""About how often a probe goes over its rows, for all its penalties; and how many are timed."""


def seconds(config: Config, part: Part) -> float:
    """Training and predicting its own test rows; not decoding pictures, nor what it follows.

    A probe's features are not its own work, and are in `shared_seconds`.
    """
    predicting, learning, width = _timed(_model(config))
    rows = len(part.training)
    if config.method == "probe":
        return rows * _PROBE_PASSES * _seconds_a_row(width, len(part.classes))
    epochs = float(config.epochs)
    if config.curriculum == "incremental":
        epochs *= 2
    if config.curriculum == "progressive":
        epochs += (math.ceil(len(part.classes) / config.classes_per_epoch) - 1) / 2
    start = min(config.start_size or config.size, config.size) / config.size
    area = float(np.square(np.linspace(1, start, config.epochs)).mean())
    each = epochs * learning + min(config.head_epochs, config.epochs) * predicting
    return rows * each * area + len(part.test) * predicting


def shared_seconds(
    workspace: Workspace, config: Config, parts: Sequence[Part], counted: set[tuple[Path, str]]
) -> float:
    """Computing the features of a probe's training part and test sets, which come in that order.

    Those that are cached or in `counted` cost nothing, and the rest are added to it.
    """
    if config.method != "probe":
        return 0
    own, *tests = parts
    asked = [test.test[test.test["label"].isin(own.classes)] for test in tests]
    rows = seen(pd.concat([own.training, *asked]), config.crop).dropna(subset="pixels")
    folder = features.folder(workspace, config)
    new = {(folder, pixels) for pixels in store.lacking(folder, rows)["pixels"].tolist()} - counted
    counted |= new
    return len(new) * _timed(_model(config))[0]


def _model(config: Config) -> Config:
    keys = ("backbone", "size", "head", "cooc_width", "frozen", "batch_size")
    model = {key: getattr(config, key) for key in keys} | {"recipe": "plain", "weights": "random"}
    return Config.model_validate(model)


@cache
def _seconds_a_row(width: int, classes: int) -> float:
    """For one pass of a probe."""
    on = device.best()
    head = torch.nn.Linear(width, classes, device=on.where)
    rows = on.send(torch.randn(_PROBE_ROWS, width))

    def one_pass() -> torch.Tensor:
        head(rows).logsumexp(1).sum().backward()
        return head(rows[:1]).sum()

    return _fastest(one_pass, _GPU_STEPS) / _PROBE_ROWS


@cache
def _timed(config: Config) -> tuple[float, float, int]:
    """The seconds to predict a picture and to learn from one, and its number of features."""
    on, network = device.best(), classifier.create(config, 10)
    count = config.batch_size if on.is_cuda else min(config.batch_size, _CPU_BATCH)
    pictures = on.send(torch.randint(256, (count, config.size, config.size, 3), dtype=torch.uint8))

    task = SimpleNamespace(loss=lambda batch: network(batch).float().square().mean())
    learning = optimisers.learning(network, config)
    stage = Stage("", cast(Task, task), learning, 1, lambda *_: np.arange(1))
    trainer = Trainer(network, stage, config, on)

    def predict() -> torch.Tensor:
        with torch.no_grad(), on.autocast():
            return network.eval()(pictures).sum()

    steps = _GPU_STEPS if on.is_cuda else _CPU_STEPS
    learn = _fastest(lambda: trainer.step([pictures], 0), steps)
    predicting = _fastest(predict, steps)
    with torch.no_grad():
        width = network.features(pictures[:1]).shape[1]
    return predicting / count, learn / count, width


def _fastest(work: Callable[[], torch.Tensor], steps: int) -> float:
    times = []
    for _ in range(steps):
        started = time.perf_counter()
        work().item()
        times.append(time.perf_counter() - started)
    return min(times)
