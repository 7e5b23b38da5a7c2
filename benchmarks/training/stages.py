"""Training a network through its stages, from where its run last stopped."""

import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from benchmarks.models.backbone import Network
from benchmarks.training import device
from benchmarks.training.loop import Stage, Trainer, batches
from benchmarks.training.runs import Run
from manifests.errors import MotorpoolError
from manifests.files import replacing
from manifests.progress import bar, log

CHECKPOINT_SECONDS = 60


def fit(run: Run, network: Network, stages: Sequence[Stage]) -> None:
    """Save the history, and leave the last step's weights in `network`."""
    config, on = run.record().config, device.best()
    history: list[dict[str, Any]] = []
    saved: dict[str, Any] = {}
    if run.checkpoint_file.exists():
        saved = torch.load(run.checkpoint_file, map_location="cpu", weights_only=True)
        network.load_state_dict(saved["network"])
        torch.set_rng_state(saved["random"])
        history = saved["history"]
        log.info("Resuming in epoch %d, after %d batches", len(history) + 1, saved["batches"])

    epochs = [(stage, number) for stage in stages for number in range(stage.epochs)]
    trainer, saved_at = None, time.monotonic()
    for stage, number in epochs[len(history) :]:
        if trainer is None or trainer.stage is not stage:
            if not number and not saved:
                stage.begin()
            trainer = Trainer(network, stage, config, on)
        done, total = saved.get("batches", 0), on.send(torch.tensor(saved.get("loss", 0.0)))
        if saved:
            trainer.restore(saved["optimiser"])
            saved = {}
        rows = stage.rows(number, np.random.default_rng([config.seed, len(history)]))
        order = batches(rows, config.batch_size)
        with bar(f"Epoch {len(history) + 1} of {len(epochs)}", len(order), "batch") as progress:
            progress.update(done)
            for taken, loss in enumerate(trainer.epoch(number, order, done), done + 1):
                total += loss
                progress.update()
                if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                    _save(run, trainer, history=history, batches=taken, loss=_finite(total, run))
                    saved_at = time.monotonic()
        figures = {"loss": _finite(total, run) / len(order), **stage.task.validate()}
        history.append(
            {"epoch": len(history) + 1, "stage": stage.name, "rows": len(rows)} | figures
        )
        said = ", ".join(f"{name} {value:.4g}" for name, value in figures.items())
        log.info("Epoch %d of %d (%s): %s", len(history), len(epochs), stage.name, said)
    run.save_history(history)


def _finite(total: torch.Tensor, run: Run) -> float:
    if not math.isfinite(value := total.item()):
        run.checkpoint_file.unlink(missing_ok=True)
        raise MotorpoolError("The loss diverged. Lower the learning rate.")
    return value


def _save(run: Run, trainer: Trainer, **place: Any) -> None:
    state = {
        "network": trainer.network.state_dict(),
        "optimiser": trainer.optimiser.state_dict(),
        "random": torch.get_rng_state(),
    }
    with replacing(run.checkpoint_file) as draft:
        torch.save(state | place, draft)
