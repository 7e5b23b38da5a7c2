"""How long a run will take here, from a few timed steps on made-up pictures."""

import math
import time
from functools import cache
from types import SimpleNamespace
from typing import cast

import numpy as np
import torch

from benchmarks.data.parts import Part
from benchmarks.models import classifier
from benchmarks.training import device, optimisers
from benchmarks.training.config import Config
from benchmarks.training.loop import Stage, Task, Trainer

_CPU_BATCH, _CPU_STEPS, _GPU_STEPS = 8, 2, 10


def seconds(config: Config, part: Part) -> float:
    """Training and predicting its own test rows; not decoding pictures, nor what it follows."""
    keys = ("backbone", "size", "head", "cooc_width", "frozen", "batch_size")
    model = {key: getattr(config, key) for key in keys} | {"recipe": "plain", "weights": "random"}
    predicting, learning = _seconds_a_picture(Config.model_validate(model))
    rows = len(part.training)
    if config.method == "probe":
        return (rows + len(part.test)) * predicting
    epochs = float(config.epochs)
    if config.curriculum == "incremental":
        epochs *= 2
    if config.curriculum == "progressive":
        epochs += (math.ceil(len(part.classes) / config.classes_per_epoch) - 1) / 2
    start = min(config.start_size or config.size, config.size) / config.size
    area = float(np.square(np.linspace(1, start, config.epochs)).mean())
    each = epochs * learning + min(config.head_epochs, config.epochs) * predicting
    return rows * each * area + len(part.test) * predicting


@cache
def _seconds_a_picture(config: Config) -> tuple[float, float]:
    """To predict, and to learn."""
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

    steps, found = _GPU_STEPS if on.is_cuda else _CPU_STEPS, []
    for work in (lambda: trainer.step([pictures], 0), predict):
        times = []
        for _ in range(steps):
            started = time.perf_counter()
            work().item()
            times.append(time.perf_counter() - started)
        found.append(min(times) / count)
    return found[1], found[0]
