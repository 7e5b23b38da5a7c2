"""One batch shared among ranks, so that a step learns what it would on one device."""

from collections.abc import Callable

import numpy as np
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from benchmarks.cluster.batch_norm import WholeBatchNorm
from benchmarks.cluster.group import Group


class SharedLoss:
    """The loss of this rank's share, whose backward pass leaves the whole batch's gradient."""

    def __init__(self, network: nn.Module, loss: Callable[..., Tensor], group: Group) -> None:
        self.group, self._weight = group, 1.0
        # A stage may leave a head unused.
        self._parallel = DistributedDataParallel(_Loss(network, loss), find_unused_parameters=True)

    def share(self, batch: np.ndarray) -> np.ndarray:
        """This rank's rows. With none it must still take the step, so it gets a stand-in."""
        own = batch[self.group.rank :: self.group.size]
        return own if len(own) else batch[:1]

    def expect(self, batch: np.ndarray) -> None:
        """Weigh the next loss by this rank's part of `batch`, since DDP averages over ranks."""
        rank, size = self.group.rank, self.group.size
        self._weight = len(batch[rank::size]) * size / len(batch)

    def __call__(self, *batch: Tensor) -> Tensor:
        return self._parallel(self._weight > 0, *batch) * self._weight

    def whole(self, loss: Tensor) -> Tensor:
        distributed.all_reduce(loss := loss / self.group.size)
        return loss


class _Loss(nn.Module):
    """DDP watches a module's `forward`, and a task may call any method of its network."""

    def __init__(self, network: nn.Module, loss: Callable[..., Tensor]) -> None:
        super().__init__()
        self.network, self.loss = network, loss
        # DDP prints a warning if it looks for unused parameters and finds none.
        self.unused = nn.Parameter(next(network.parameters()).new_zeros(1))

    def forward(self, counts: bool, *batch: Tensor) -> Tensor:
        with WholeBatchNorm(counts):
            return self.loss(*batch)
