"""The co-occurrence layer of Elkerdawy, Ray and Zhang."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

# How many products to hold at once: what fits a CPU's cache, or a small part of a GPU.
_CPU_ROOM, _GPU_ROOM = 2**20, 2**27


class CoocHead(nn.Module):
    """Classifies from each map's mean, and from how each pair of `width` mixed maps co-occur."""

    pairs: Tensor

    def __init__(self, channels: int, width: int, classes: int) -> None:
        super().__init__()
        self.reduce = nn.Conv2d(channels, width, 1)
        first, second = torch.triu_indices(width, width)  # The matrix is symmetric.
        self.register_buffer("pairs", first * width + second, persistent=False)
        self.classifier = nn.Linear(channels + len(self.pairs), classes)

    def forward(self, maps: Tensor) -> Tensor:
        means = maps.float().mean((2, 3))
        return self.classifier(torch.cat([means, self.responses(maps, means)], dim=1))

    def parts(self, maps: Tensor) -> Tensor:
        return self.reduce(maps).relu().float()

    def responses(self, maps: Tensor, means: Tensor) -> Tensor:
        """Square roots of the co-occurrences, scaled to the root mean square of `means`."""
        pairs = cooccurrence(self.parts(maps)).flatten(1).index_select(1, self.pairs)
        roots = functional.rms_norm((pairs + 1e-4).sqrt(), (len(self.pairs),))
        return roots * means.detach().square().mean(1, keepdim=True).sqrt()


def cooccurrence(maps: Tensor) -> Tensor:
    """Equation 1, for N x C x H x W: each pair of maps' greatest correlation over all offsets."""
    with torch.autocast(maps.device.type, enabled=False):
        return _Cooccurrence.apply(maps)


class _Cooccurrence(torch.autograd.Function):
    """Tries half the offsets, since swapping a pair reverses its offset, and keeps the best."""

    @staticmethod
    def forward(context: Any, maps: Tensor) -> Tensor:
        _, channels, height, width = maps.shape
        line, last = 2 * width - 1, (2 * height - 1) * (2 * width - 1) - 1
        half, padded = last // 2 + 1, _padded(maps)
        length = padded.shape[2]
        step = _chunk(maps, half * channels**2)
        found = []
        for some, zeroed in zip(maps.split(step), padded.split(step), strict=True):
            shape = len(some), half, channels, height, width
            shifted = zeroed.as_strided(shape, (channels * length, 1, length, line, 1))
            products = shifted.reshape(len(some), half * channels, -1) @ some.flatten(2).mT
            # As channels-last pooling, the search for the best offset is vectorised.
            offsets = products.view(len(some), half, 1, -1).permute(0, 3, 1, 2)
            found.append(functional.max_pool2d(offsets, (half, 1), return_indices=True))
        best, at = (torch.cat(c).view(-1, channels, channels) for c in zip(*found, strict=True))
        context.save_for_backward(padded, torch.where(best.mT >= best, at.mT, last - at))
        context.map_shape = height, width
        return torch.maximum(best, best.mT)

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> Tensor:
        padded, offsets = context.saved_tensors
        (count, channels, length), (height, width) = padded.shape, context.map_shape
        line = 2 * width - 1
        span = (height - 1) * line + width
        windows = padded.flatten().unfold(0, span, 1)
        starts = torch.arange(count * channels, device=padded.device).view(count, 1, -1) * length
        step = _chunk(padded, span * channels**2)
        sums = [
            weights.reshape(-1, 1, channels)
            @ windows.index_select(0, at.flatten()).view(-1, channels, span)
            for weights, at in zip(
                (slopes + slopes.mT).split(step), (starts + offsets).split(step), strict=True
            )
        ]
        return torch.cat(sums).view(count, channels, span).unfold(2, width, line)


def _padded(maps: Tensor) -> Tensor:
    """Each map flat among zeros, so that the window starting at `k` is the map at offset `k`."""
    height, width = maps.shape[2:]
    lines = functional.pad(maps, (width - 1, 0, height - 1, height)).flatten(2)
    return lines.contiguous()


def _chunk(maps: Tensor, each: int) -> int:
    return max(1, (_CPU_ROOM if maps.is_cpu else _GPU_ROOM) // each)
