"""Batch norm over a batch that several ranks hold between them.

torch's `SyncBatchNorm` needs GPUs, and replaces the layers that the optimiser and the weights file
know. This leaves the network as it is.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, distributed
from torch.nn import functional
from torch.overrides import TorchFunctionMode


class WholeBatchNorm(TorchFunctionMode):
    """Within it, batch norm that is training takes its statistics from every rank's pictures."""

    def __init__(self, counts: bool) -> None:
        """A rank that has only a stand-in picture does not count."""
        super().__init__()
        self.counts = counts

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is not functional.batch_norm or not kwargs["training"]:
            return func(*args, **kwargs or {})
        x, running_mean, running_variance = args
        with torch.no_grad():
            mean, variance, count = _moments(x, self.counts)
            if running_mean is not None:
                running_mean.lerp_(mean, kwargs["momentum"])
                running_variance.lerp_(variance * count / (count - 1), kwargs["momentum"])
        weight = torch.ones_like(mean) if kwargs["weight"] is None else kwargs["weight"]
        bias = torch.zeros_like(mean) if kwargs["bias"] is None else kwargs["bias"]
        return _Normalise.apply(x, weight, bias, mean, variance, kwargs["eps"], self.counts / count)


def _moments(x: Tensor, counts: bool) -> tuple[Tensor, Tensor, Tensor]:
    """By channel over all ranks: the mean, the variance, and how many values they are of."""
    variance, mean = torch.var_mean(x.float(), _all_but_channels(x), correction=0)
    mean = mean.double()  # The mean square and the squared mean may be nearly equal.
    sums = torch.stack([torch.ones_like(mean), mean, variance + mean.square()])
    distributed.all_reduce(sums.mul_(counts * x.numel() // x.shape[1]))
    mean, square = sums[1:] / sums[0]
    return mean.float(), (square - mean.square()).clamp(min=0).float(), sums[0].float()


def _all_but_channels(x: Tensor) -> list[int]:
    return [0, *range(2, x.ndim)]


class _Normalise(torch.autograd.Function):
    """The gradient is that of Ioffe and Szegedy (2015), section 3, summed over all ranks."""

    @staticmethod
    def forward(ctx: Any, *inputs: Any) -> Tensor:
        x, weight, bias, mean, variance, eps, share = inputs
        ctx.save_for_backward(x, weight, mean, (variance + eps).rsqrt(), share)
        return functional.batch_norm(x, mean, variance, weight, bias, eps=eps)

    @staticmethod
    def backward(ctx: Any, *slopes: Tensor) -> tuple[Tensor | None, ...]:
        x, *by_channel = ctx.saved_tensors
        weight, mean, scale, share = (t.view(1, -1, *[1] * (x.ndim - 2)) for t in by_channel)
        slope, normal = slopes[0].float(), (x - mean) * scale
        own = [each.sum(_all_but_channels(x), keepdim=True) for each in (slope * normal, slope)]
        distributed.all_reduce(every := torch.stack(own))
        of_x = (slope - (normal * every[0] + every[1]) * share) * (weight * scale)
        return of_x.to(x.dtype), own[0].flatten(), own[1].flatten(), None, None, None, None
