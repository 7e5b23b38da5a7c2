"""Where a model runs, and in what precision."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch

_NAMES = {torch.bfloat16: "bf16", torch.float16: "fp16", torch.float32: "fp32"}


@dataclass(frozen=True)
class Device:
    where: torch.device
    precision: torch.dtype = torch.float32

    @property
    def is_cuda(self) -> bool:
        return self.where.type == "cuda"

    def describe(self) -> str:
        name = torch.cuda.get_device_name(self.where) if self.is_cuda else self.where.type.upper()
        return f"{name}, {_NAMES[self.precision]}"

    def autocast(self) -> torch.autocast:
        mixed = self.precision != torch.float32
        return torch.autocast(
            self.where.type, self.precision if mixed else None, mixed, cache_enabled=False
        )

    def place(self, model: torch.nn.Module) -> torch.nn.Module:
        return model.to(self.where, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def send(self, array: np.ndarray | torch.Tensor) -> torch.Tensor:
        return torch.as_tensor(array).to(self.where, non_blocking=self.is_cuda)


@cache
def best() -> Device:
    """A GPU if there is one. bf16 only with instructions for it: emulated, it is the slower."""
    if torch.cuda.is_available():
        bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return Device(torch.device("cuda"), torch.bfloat16 if bf16 else torch.float16)
    if torch.backends.mps.is_available():
        return Device(torch.device("mps"))
    has = torch.cpu.get_capabilities()
    bf16 = has.get("avx512_bf16") or has.get("amx_bf16")
    return Device(torch.device("cpu"), torch.bfloat16 if bf16 else torch.float32)
