"""The processes that `torchrun` started, and the orders that rank 0 sends to the others."""

import atexit
import io
import os
import traceback
from collections.abc import Callable
from datetime import timedelta
from typing import Any, TypeVar

import cloudpickle
import torch
from torch import distributed

from manifests.errors import MotorpoolError

R = TypeVar("R")

# The others wait while rank 0 builds, caches or validates. `torchrun` ends them if it dies.
_PATIENCE = timedelta(days=7)


class OnEveryRank(MotorpoolError):
    """An error that all ranks raise at the same step, so that they can go on to the next run."""


class Group:
    def __init__(self) -> None:
        gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
        if gpus:
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % gpus)
        if not distributed.is_initialized():
            one_each = gpus >= int(os.environ.get("LOCAL_WORLD_SIZE", "1"))  # As NCCL needs.
            distributed.init_process_group("nccl" if one_each else "gloo", timeout=_PATIENCE)
        self.rank, self.size = distributed.get_rank(), distributed.get_world_size()
        self._orders: Any = distributed.new_group(backend="gloo", timeout=_PATIENCE)
        atexit.register(_leave)

    def lead(self, call: Callable[[], R]) -> R:
        try:
            result = call()
        except Exception as error:
            self._send("raise", str(error))
            raise
        self._send("return", result)
        return result

    def follow(self) -> Any:
        """Do what rank 0 orders, until it has a result or an error."""
        while (order := self._receive())[0] == "call":
            try:
                order[1]()
            except OnEveryRank:
                continue
        if order[0] == "raise":
            raise MotorpoolError(order[1])
        return order[1]

    def everywhere(self, call: Callable[[], R]) -> R:
        """From rank 0: run `call` here, and a copy of it and all it holds on each other rank."""
        self._send("call", call)
        try:
            return call()
        except OnEveryRank:
            raise
        except Exception as error:
            # The others are left in the middle of a step, where no order can reach them.
            traceback.print_exception(error)
            raise SystemExit("Training stopped. The same command resumes it.") from error

    def agreed(self, choice: bool) -> bool:
        """Rank 0's choice."""
        flag = torch.tensor(int(choice))
        distributed.broadcast(flag, 0, self._orders)
        return bool(flag)

    def _send(self, kind: str, content: object) -> None:
        torch.save((kind, content), packed := io.BytesIO(), pickle_module=cloudpickle)
        distributed.broadcast_object_list([packed.getvalue()], 0, self._orders)

    def _receive(self) -> tuple[str, Any]:
        def here(storage: Any, where: str) -> Any:
            return storage.cuda() if where.startswith("cuda") else storage

        packed = [b""]
        distributed.broadcast_object_list(packed, 0, self._orders)
        return torch.load(io.BytesIO(packed[0]), here, weights_only=False)


def _leave() -> None:
    if distributed.is_initialized():
        distributed.destroy_process_group()
