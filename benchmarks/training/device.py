"""Where a model runs, and in what precision."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch


@dataclass(frozen=True)
class Device:
    where: torch.device
    bf16: bool

    @property
    def is_cuda(self) -> bool:
        return self.where.type == "cuda"

    def describe(self) -> str:
        name = torch.cuda.get_device_name(self.where) if self.is_cuda else self.where.type.upper()
        return f"{name}, {'bf16' if self.bf16 else 'fp32'}"

    def autocast(self) -> torch.autocast:
        return torch.autocast(
            self.where.type, torch.bfloat16, enabled=self.bf16, cache_enabled=False
        )

    def place(self, model: torch.nn.Module) -> torch.nn.Module:
        return model.to(self.where, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def send(self, array: np.ndarray | torch.Tensor) -> torch.Tensor:
        return torch.as_tensor(array).to(self.where, non_blocking=self.is_cuda)


@cache
def best() -> Device:
    """A GPU if there is one. bf16 only with instructions for it: emulated, it is the slower."""
    if torch.cuda.is_available():
        return Device(torch.device("cuda"), torch.cuda.is_bf16_supported(including_emulation=False))
    if torch.backends.mps.is_available():
        return Device(torch.device("mps"), False)
    has = torch.cpu.get_capabilities()
    return Device(torch.device("cpu"), bool(has.get("avx512_bf16") or has.get("amx_bf16")))
