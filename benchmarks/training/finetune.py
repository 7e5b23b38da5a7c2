"""Fine-tuning a whole backbone. The last epoch's weights are kept, and a stopped run resumes."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file, save_file

from benchmarks.data import squares
from benchmarks.models import backbone
from benchmarks.training import device, loop
from benchmarks.training.runs import Run
from manifests.errors import MotorpoolError
from manifests.files import replacing
from manifests.progress import bar, log
from manifests.workspace import Workspace


def fit(workspace: Workspace, run: Run, rows: pd.DataFrame) -> None:
    record, on = run.record(), device.best()
    config = record.config
    assert config.epochs and config.batch_size
    resuming = run.checkpoint_file.exists()
    network = backbone.create(config, len(record.classes), load_weights=not resuming)
    trainer = loop.Trainer(network, config.learning_rate, on)
    history: list[dict[str, float]] = []
    if resuming:
        saved = torch.load(run.checkpoint_file, map_location="cpu", weights_only=True)
        network.load_state_dict(saved["network"])
        trainer.restore(saved["optimiser"])
        history = saved["history"]
        log.info("Resuming after epoch %d", len(history))

    pictures, targets = squares.cached(workspace, rows, config.size), rows["target"].to_numpy()
    train, val = (np.flatnonzero(rows["split"] == split) for split in ("train", "val"))
    for epoch in range(len(history), config.epochs):
        # Seeded by epoch, so that a resumed run draws what an unbroken one would.
        random = np.random.default_rng([config.seed, epoch])
        torch.manual_seed(int(random.integers(2**63)))
        order = loop.batches(random.permutation(train), config.batch_size)
        total = torch.zeros((), device=on.where)
        with bar(f"Epoch {epoch + 1} of {config.epochs}", len(order), "batch") as progress:
            for loss in trainer.epoch(pictures, targets, order, epoch, config.epochs):
                total += loss
                progress.update()
        figures = {"epoch": epoch + 1, "loss": total.item() / len(order)}
        if not math.isfinite(figures["loss"]):
            raise MotorpoolError(
                f"The loss diverged in epoch {epoch + 1}. Lower the learning rate."
            )
        if len(val):
            answers = torch.cat(list(loop.infer(network, pictures, val, on))).argmax(1).cpu()
            figures["val_top1"] = float((answers.numpy() == targets[val]).mean())
        history.append(figures)
        log.info(", ".join(f"{name} {value:.4g}" for name, value in figures.items()))
        if epoch + 1 < config.epochs:
            state = {"network": network.state_dict(), "optimiser": trainer.optimiser.state_dict()}
            with replacing(run.checkpoint_file) as draft:
                torch.save(state | {"history": history}, draft)

    weights = network.backbone.state_dict()  # As timm names them, so that timm alone loads them.
    with replacing(run.weights_file) as draft:
        save_file({name: value.cpu().contiguous() for name, value in weights.items()}, draft)
    run.save_history(history)
    run.checkpoint_file.unlink(missing_ok=True)


def logits(workspace: Workspace, run: Run, rows: pd.DataFrame) -> Iterator[torch.Tensor]:
    record, on = run.record(), device.best()
    network = backbone.create(record.config, len(record.classes), load_weights=False)
    network.backbone.load_state_dict(load_file(run.weights_file))
    on.place(network)
    pictures = squares.cached(workspace, rows, record.config.size)
    with bar("Predicting", len(rows)) as progress:
        for batch in loop.infer(network, pictures, np.arange(len(rows)), on):
            progress.update(len(batch))
            yield batch
