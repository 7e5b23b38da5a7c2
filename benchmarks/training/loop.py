"""The training step and its feeding, which are the same for every task and on every device."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.cluster import ranks
from benchmarks.cluster.sharing import SharedLoss
from benchmarks.data import squares
from benchmarks.data.store import Arrays
from benchmarks.models.backbone import Network
from benchmarks.training import optimisers
from benchmarks.training.config import Training
from benchmarks.training.device import Device
from benchmarks.training.graphs import Replayed

_PICTURES_WORTH_COMPILING = 2_000_000


class Task(Protocol):
    """What a network learns from, and what it is asked."""

    def load(self, at: np.ndarray) -> Sequence[Tensor]:
        """These rows in host memory. Called in a thread, a batch ahead."""

    def augment(
        self, batch: Sequence[Tensor], progress: float, random: np.random.Generator
    ) -> Sequence[Tensor]:
        """The same on the device, made ready for `loss`. `progress` is the stage's, 0 to 1."""

    def loss(self, *batch: Tensor) -> Tensor:
        """It must not wait for the device, or the step cannot be recorded."""

    def validate(self) -> dict[str, float]:
        """Figures on the `val` rows, for the history."""


@dataclass(frozen=True)
class Stage:
    """A stretch of training with one optimiser and one pass through the schedule."""

    name: str
    task: Task
    parameters: Collection[nn.Parameter]
    epochs: int
    rows: Callable[[int, np.random.Generator], np.ndarray]
    """The rows of an epoch, in order."""
    begin: Callable[[], None] = lambda: None
    """Called before its first step, and not when a run resumes within it."""


def batches(order: np.ndarray, size: int) -> list[np.ndarray]:
    """`order` in batches. A last one of one picture joins its neighbour: batch norm needs two."""
    return np.split(order, range(size, len(order) - 1, size))


def staged(pictures: Arrays, at: np.ndarray, on: Device) -> Tensor:
    """A batch in memory from which a GPU copies while it works."""
    batch = torch.empty((len(at), *pictures.shape), dtype=torch.uint8, pin_memory=on.is_cuda)
    pictures.take(at, batch.numpy())
    return batch


class Trainer:
    """Takes the steps of one stage. Under `torchrun`, each rank has one and a share of a batch."""

    def __init__(self, network: Network, stage: Stage, config: Training, on: Device) -> None:
        self.network, self.stage, self.config, self.on = network, stage, config, on
        on.place(network).requires_grad_(False)
        for parameter in stage.parameters:
            parameter.requires_grad_(True)
        self.optimiser = optimisers.create(network, stage.parameters, config, on)
        full_rates = [group["full_rate"] for group in self.optimiser.param_groups]
        self._full_rates = on.send(torch.tensor(full_rates))
        self._rates = self._full_rates.clone()  # A tensor, so that a recorded step sees it change.
        self._scaler = torch.GradScaler(on.where.type, enabled=on.precision == torch.float16)
        group = ranks.group()
        self._shared = SharedLoss(network, stage.task.loss, group) if group else None
        self._loss: Callable[..., Tensor] = self._shared or stage.task.loss
        alone_on_gpu = on.is_cuda and not group
        self._learn = Replayed(self._learn_from) if alone_on_gpu else self._learn_from
        self._copies = torch.cuda.Stream() if on.is_cuda else None
        self._full_loss = self._loss
        if alone_on_gpu and not config.start_size:
            rows = stage.rows(stage.epochs - 1, np.random.default_rng(0))
            if stage.epochs * len(rows) >= _PICTURES_WORTH_COMPILING:
                self._full_loss = torch.compile(stage.task.loss, dynamic=False)

    def epoch(self, number: int, order: list[np.ndarray], done: int = 0) -> Iterator[Tensor]:
        """Take a step for each batch of `order` after the first `done`, and yield its loss."""
        self.network.train()
        for module in self.network.modules():  # A frozen layer's statistics are frozen too.
            if isinstance(module, nn.BatchNorm2d) and module.affine:
                module.train(module.weight.requires_grad)
        own = map(self._shared.share, order[done:]) if self._shared else order[done:]
        # A stage of one epoch is at its end, or it would never see pictures of the full size.
        progress = number / (self.stage.epochs - 1) if self.stage.epochs > 1 else 1.0
        for at, loaded in enumerate(squares.ahead(self.stage.task.load, own), done):
            moment = number + (at + 0.5) / len(order)
            # Seeded by step, so that a resumed run draws what an unbroken one would.
            random = np.random.default_rng([self.config.seed, number, at + 1])
            if self._shared:
                self._shared.expect(order[at])
                random = random.spawn(self._shared.group.size)[self._shared.group.rank]
                torch.manual_seed(random.integers(2**63))  # Or all would drop out the same units.
            batch = self._ready(loaded, progress, random)
            yield self.step(batch, optimisers.share(self.config, moment, self.stage.epochs))

    def step(self, batch: Sequence[Tensor], share: float) -> Tensor:
        """Learn from one batch, at a `share` of the full rate."""
        torch.mul(self._full_rates, share, out=self._rates)
        for group, rate in zip(self.optimiser.param_groups, self._rates, strict=True):
            group["lr"] = rate if self.on.is_cuda else rate.item()
        return self._learn(*batch)

    def restore(self, optimiser: dict) -> None:
        """Take up a saved optimiser's moments, and keep the settings that suit this device."""
        groups = self.optimiser.state_dict()["param_groups"]
        self.optimiser.load_state_dict(optimiser | {"param_groups": groups})

    def _ready(
        self, loaded: Sequence[Tensor], progress: float, random: np.random.Generator
    ) -> Sequence[Tensor]:
        """On a GPU, a batch is copied and augmented in its own stream, beside the last step."""
        if self._copies is None:
            return self.stage.task.augment([self.on.send(t) for t in loaded], progress, random)
        main = torch.cuda.current_stream()
        with torch.cuda.stream(self._copies):
            batch = self.stage.task.augment([self.on.send(t) for t in loaded], progress, random)
        main.wait_stream(self._copies)
        for tensor in batch:
            tensor.record_stream(main)
        return batch

    def _learn_from(self, *batch: Tensor) -> Tensor:
        # An epoch's last, smaller batch is not worth a second compilation.
        full = len(batch[0]) == self.config.batch_size
        with self.on.autocast():
            loss = (self._full_loss if full else self._loss)(*batch)
        self._scaler.scale(loss).backward()
        self._scaler.step(self.optimiser)
        self._scaler.update()
        self.optimiser.zero_grad()
        return self._shared.whole(loss.detach()) if self._shared else loss.detach()


def infer(network: nn.Module, pictures: Arrays, at: np.ndarray, on: Device) -> Iterator[Tensor]:
    network.eval()
    for batch in squares.ahead(lambda part: staged(pictures, part, on), batches(at, squares.BATCH)):
        with torch.inference_mode(), on.autocast():
            outputs = network(on.send(batch))
        yield outputs
