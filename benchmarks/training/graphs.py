"""Replaying a step as a CUDA graph. At batch 32, launching kernels takes longer than they run."""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor

_EAGER_STEPS = 3


class Replayed:
    """Calls `step`, from a recording once it has run a few times on inputs of the first shape."""

    def __init__(self, step: Callable[..., Tensor]) -> None:
        self._step = step
        self._inputs: list[Tensor] = []
        self._calls = 0
        self._recordable = True
        self._recording: tuple[torch.cuda.CUDAGraph, Tensor] | None = None
        self._stream = torch.cuda.Stream()

    def __call__(self, *inputs: Tensor) -> Tensor:
        self._inputs = self._inputs or [tensor.clone() for tensor in inputs]
        if not self._recordable or inputs[0].shape != self._inputs[0].shape:
            return self._step(*inputs)
        self._calls += 1
        if self._calls <= _EAGER_STEPS:
            return self._warm_up(inputs)
        for kept, tensor in zip(self._inputs, inputs, strict=True):
            kept.copy_(tensor)
        if self._recording is None:
            graph = torch.cuda.CUDAGraph()
            # Thread-local, since another thread is pinning the next batch meanwhile.
            with torch.cuda.graph(graph, stream=self._stream, capture_error_mode="thread_local"):
                self._recording = graph, self._step(*self._inputs)
        graph, output = self._recording
        graph.replay()
        return output.clone()

    def _warm_up(self, inputs: tuple[Tensor, ...]) -> Tensor:
        """A real step. If it waits for the GPU, as a few timm models do, it cannot be recorded."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with warnings.catch_warnings(record=True) as heard, torch.cuda.stream(self._stream):
            warnings.simplefilter("always")
            torch.cuda.set_sync_debug_mode("warn" if self._calls == _EAGER_STEPS else "default")
            try:
                output = self._step(*inputs)
            finally:
                torch.cuda.set_sync_debug_mode("default")
        torch.cuda.current_stream().wait_stream(self._stream)
        self._recordable = not any("called a synchronizing" in str(w.message) for w in heard)
        return output
