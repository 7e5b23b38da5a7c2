"""Replaying a step as a CUDA graph. At batch 32, launching kernels takes longer than they run."""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor

_EAGER_STEPS = 3


class Replayed:
    """Calls `step`, from a recording once it has run a few times in a row on the same shapes."""

    def __init__(self, step: Callable[..., Tensor]) -> None:
        self._step = step
        self._shapes: list[torch.Size] = []
        self._streak = 0
        self._recordable = True
        self._inputs: list[Tensor] = []
        self._recording: tuple[torch.cuda.CUDAGraph, Tensor] | None = None
        self._stream = torch.cuda.Stream()

    def __call__(self, *inputs: Tensor) -> Tensor:
        shapes = [tensor.shape for tensor in inputs]
        self._streak = self._streak + 1 if shapes == self._shapes else 1
        self._shapes = shapes
        if not self._recordable:
            return self._step(*inputs)
        if self._recording is None or shapes != [kept.shape for kept in self._inputs]:
            if self._streak <= _EAGER_STEPS:
                return self._warm_up(inputs)
            self._recording, self._inputs = None, [tensor.clone() for tensor in inputs]
            graph = torch.cuda.CUDAGraph()
            # Thread-local, since another thread is pinning the next batch meanwhile.
            with torch.cuda.graph(graph, stream=self._stream, capture_error_mode="thread_local"):
                self._recording = graph, self._step(*self._inputs)
        for kept, tensor in zip(self._inputs, inputs, strict=True):
            kept.copy_(tensor)
        graph, output = self._recording
        graph.replay()
        return output.clone()

    def _warm_up(self, inputs: tuple[Tensor, ...]) -> Tensor:
        """A real step. If it waits for the GPU, as a few timm models do, it cannot be recorded."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with warnings.catch_warnings(record=True) as heard, torch.cuda.stream(self._stream):
            warnings.simplefilter("always")
            torch.cuda.set_sync_debug_mode("warn" if self._streak == _EAGER_STEPS else "default")
            try:
                output = self._step(*inputs)
            finally:
                torch.cuda.set_sync_debug_mode("default")
        torch.cuda.current_stream().wait_stream(self._stream)
        self._recordable = not any("called a synchronizing" in str(w.message) for w in heard)
        return output
