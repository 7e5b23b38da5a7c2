"""Training a network through its stages, from where its run last stopped."""

import math
import os
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from benchmarks.cluster import ranks
from benchmarks.cluster.group import OnEveryRank
from benchmarks.models.backbone import Network
from benchmarks.training import device
from benchmarks.training.config import Training
from benchmarks.training.loop import Stage, Trainer, batches
from benchmarks.training.runs import Run
from manifests.errors import MotorpoolError
from manifests.files import replacing
from manifests.progress import bar, log

CHECKPOINT_SECONDS = 60
_CHECKPOINT_VARIABLE = "MOTORPOOL_CHECKPOINT_SECONDS"


def fit(run: Run, network: Network, stages: Sequence[Stage]) -> None:
    """Save the history, and leave the last step's weights in `network`."""
    for draft in run.folder.glob(".*.draft"):  # Of a process that was killed while it saved.
        draft.unlink()
    saved: dict[str, Any] = {}
    if run.checkpoint_file.exists():
        saved = torch.load(run.checkpoint_file, map_location="cpu", weights_only=True)
        network.load_state_dict(saved.pop("network"))
        torch.set_rng_state(saved["random"])
        epoch = len(saved["history"]) + 1
        log.info("Resuming in epoch %d, after %d batches", epoch, saved["batches"])
    train = partial(_train, run, run.record().config, network, stages, saved, _between_saves())
    group = ranks.group()
    run.save_history(group.everywhere(train) if group else train())


def _train(
    run: Run,
    config: Training,
    network: Network,
    stages: Sequence[Stage],
    saved: dict[str, Any],
    between_saves: float,
) -> list[dict[str, Any]]:
    """The history. Under `torchrun` every rank is here, and rank 0 validates, saves and logs."""
    on, group, leads = device.best(), ranks.group(), not ranks.follows()
    history: list[dict[str, Any]] = saved.get("history", [])
    epochs = [(stage, number) for stage in stages for number in range(stage.epochs)]
    trainer, saved_at = None, time.monotonic()
    for place, (stage, number) in enumerate(epochs[len(history) :], len(history) + 1):
        if trainer is None or trainer.stage is not stage:
            if not number and not saved:
                stage.begin()
            trainer = Trainer(network, stage, config, on)
        done, total = saved.get("batches", 0), on.send(torch.tensor(saved.get("loss", 0.0)))
        if saved:
            trainer.restore(saved["optimiser"])
            saved.clear()
        rows = stage.rows(number, np.random.default_rng([config.seed, place - 1]))
        order, title = batches(rows, config.batch_size), f"Epoch {place} of {len(epochs)}"
        with bar(title, len(order), "batch") if leads else tqdm(disable=True) as progress:
            progress.update(done)
            for taken, loss in enumerate(trainer.epoch(number, order, done), done + 1):
                total += loss
                progress.update()
                due = time.monotonic() - saved_at >= between_saves
                if group.agreed(due) if group else due:
                    so_far = _finite(total, run)
                    if leads:
                        _save(run, trainer, history=history, batches=taken, loss=so_far)
                    saved_at = time.monotonic()
        figures = {"loss": _finite(total, run) / len(order)}
        if leads:
            figures |= stage.task.validate()
            entry = {"epoch": place, "stage": stage.name, "rows": len(rows)}
            history.append(entry | {"processes": group.size if group else 1} | figures)
            said = ", ".join(f"{name} {value:.4g}" for name, value in figures.items())
            log.info("%s (%s): %s", title, stage.name, said)
    return history


def _between_saves() -> float:
    given = os.environ.get(_CHECKPOINT_VARIABLE) or str(CHECKPOINT_SECONDS)
    if not given.replace(".", "", 1).isdecimal():
        raise MotorpoolError(f"{_CHECKPOINT_VARIABLE} is {given!r}, and must be a number.")
    return float(given)


def _finite(total: torch.Tensor, run: Run) -> float:
    if not math.isfinite(value := total.item()):
        if not ranks.follows():
            run.checkpoint_file.unlink(missing_ok=True)
        raise OnEveryRank("The loss diverged. Lower the learning rate.")
    return value


def _save(run: Run, trainer: Trainer, **place: Any) -> None:
    state = {
        "network": trainer.network.state_dict(),
        "optimiser": trainer.optimiser.state_dict(),
        "random": torch.get_rng_state(),
    }
    with replacing(run.checkpoint_file) as draft:
        torch.save(state | place, draft)
