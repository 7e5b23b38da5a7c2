"""Random changes to a batch of N x H x W x 3 bytes, made on whichever device holds it.

Each named augmentation may overwrite the batch, and returns it `side` pixels square.
"""

from collections.abc import Callable

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from benchmarks.data.corruptions import as_bytes, beside, one_of_six

_CHANCE = 0.6
_LUMA = np.array([0.299, 0.587, 0.114])


def flip(pictures: Tensor, random: Generator) -> Tensor:
    """Mirrors half of the pictures in place."""
    at = beside(pictures, np.flatnonzero(random.random(len(pictures)) < 0.5))
    lines = pictures.flatten(1)
    lines.index_copy_(0, at, pictures.index_select(0, at).flip(2).flatten(1))
    return pictures


def resized(pictures: Tensor, random: Generator, side: int) -> Tensor:
    if pictures.shape[1] == side:
        return pictures
    planes = pictures.permute(0, 3, 1, 2).float()
    return _packed(functional.interpolate(planes, side, mode="bilinear", antialias=True))


def thesis(pictures: Tensor, random: Generator, side: int) -> Tensor:
    return one_of_six(resized(pictures, random, side), random)


def elkerdawy(pictures: Tensor, random: Generator, side: int) -> Tensor:
    """Colour and drop at BoxCars' strengths, since the COOC paper gives none, and a cut."""
    planes = cut(pictures, random, side, least=0.875)
    chosen = beside(pictures, random.random((len(pictures), 1, 1, 1)) < _CHANCE)
    return drop(_packed(recolour(planes, random).where(chosen, planes)), random)


def fast(pictures: Tensor, random: Generator, side: int) -> Tensor:
    """Takes away what tells one dataset from another: framing, colour and contrast."""
    planes, count = cut(pictures, random, side, least=0.6), len(pictures)
    saturation = random.uniform(0.5, 1.3, count) * (random.random(count) > 0.2)
    gain = random.uniform(0.7, 1.3, (count, 1, 1))
    mixes = gain * (_LUMA + saturation[:, None, None] * (np.eye(3) - _LUMA))
    shifts = (1 - gain) * 128 + random.uniform(-25, 25, (count, 1, 1))
    mixed = torch.baddbmm(beside(planes, shifts), beside(planes, mixes), planes.flatten(2))
    return _packed(mixed.view(planes.shape))


def cut(pictures: Tensor, random: Generator, side: int, least: float) -> Tensor:
    """A random window, each side at least `least` of the picture's, as N x 3 x `side` x `side`."""
    count = len(pictures)
    spans = random.uniform(least, 1, (count, 2))
    maps = np.zeros((count, 2, 3))
    maps[:, [0, 1], [0, 1]] = spans
    maps[:, :, 2] = random.uniform(-1, 1, (count, 2)) * (1 - spans)
    grid = functional.affine_grid(beside(pictures, maps), [count, 3, side, side], False)
    planes = pictures.permute(0, 3, 1, 2).float()
    return functional.grid_sample(planes, grid, padding_mode="border", align_corners=False)


def recolour(planes: Tensor, random: Generator) -> Tensor:
    """Any hue, a higher saturation and another value, on N x 3 x H x W levels."""
    count = len(planes)
    draws = (
        random.uniform(0, 6, count),
        random.normal(60, 20, count),
        random.uniform(-50, 50, count),
    )
    turn, saturate, brighten = beside(planes, np.array(draws)[..., None, None, None])
    red, green, blue = planes.split(1, dim=1)
    value = planes.amax(1, keepdim=True)
    chroma = (value - planes.amin(1, keepdim=True)).clamp(min=1e-6)
    others = torch.where(value == green, blue - red + 2 * chroma, red - green + 4 * chroma)
    hue = torch.where(value == red, green - blue, others) / chroma + turn  # In sixths of a turn.
    saturation = (chroma / value.clamp(min=1) + saturate / 255).clamp(0, 1)
    sectors = torch.cat([hue + 5, hue + 3, hue + 1], dim=1) % 6
    dimmed = torch.minimum(sectors, 4 - sectors).clamp(0, 1)
    return (value + brighten).clamp(0, 255) * (1 - saturation * dimmed)


def drop(pictures: Tensor, random: Generator) -> Tensor:
    """Covers a tenth to three tenths of each side with noise, away from the edges, in place."""
    sides = np.array(pictures.shape[1:3])
    for at in np.flatnonzero(random.random(len(pictures)) < _CHANCE):
        height, width = spans = (random.uniform(0.1, 0.3, 2) * sides).astype(int)
        top, left = random.uniform(0.1 * sides, 0.9 * sides - spans).astype(int)
        noise = random.integers(256, size=(height, width, 3), dtype=np.uint8)
        pictures[int(at), top : top + height, left : left + width] = beside(pictures, noise)
    return pictures


def _packed(planes: Tensor) -> Tensor:
    return as_bytes(planes).permute(0, 2, 3, 1).contiguous()


NAMED: dict[str, Callable[[Tensor, Generator, int], Tensor]] = {
    "none": resized,
    "flip": resized,
    "thesis": thesis,
    "elkerdawy": elkerdawy,
    "fast": fast,
}
"""All but `none` come after `flip`."""
