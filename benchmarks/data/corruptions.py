"""The six changes of Corrales Sánchez (2021), section 4.1.2.2, on N x H x W x 3 bytes.

The thesis gives the strength of salt and pepper and of the blur. The others' are ours.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from numpy.random import Generator
from scipy import stats
from torch import Tensor

_SALT_AND_PEPPER = 0.02
_SPECKLE = 0.1
_BLUR_SIGMA, _BLUR_REACH = 6, 5
_CAST = 40
_JITTER = 0.4
_QUANTILES = 1000


def one_of_six(pictures: Tensor, random: Generator) -> Tensor:
    """Changes each picture in place. A batch is shuffled, so each change takes one stretch."""
    counts = random.multinomial(len(pictures), [1 / len(SIX)] * len(SIX))
    for change, stretch in zip(SIX, pictures.split(counts.tolist()), strict=True):
        if len(stretch):
            stretch.copy_(change(stretch, random))
    return pictures


def salt_and_pepper(pictures: Tensor, random: Generator) -> Tensor:
    count, height, width, _ = pictures.shape
    pixels = pictures.reshape(-1, 3).clone()
    total = count * height * width
    hit = random.choice(total, random.binomial(total, _SALT_AND_PEPPER), replace=False)
    at = beside(pictures, hit)
    pixels[at[::2]], pixels[at[1::2]] = pixels.new_zeros(()), pixels.new_full((), 255)
    return pixels.view(pictures.shape)


def poisson(pictures: Tensor, random: Generator) -> Tensor:
    """Each level becomes a count of photons with that mean."""
    return _noisy(pictures, _table("poisson", pictures.device), random)


def speckle(pictures: Tensor, random: Generator) -> Tensor:
    """Each level is multiplied by a normal number of mean one."""
    return _noisy(pictures, _table("speckle", pictures.device), random)


def blur(pictures: Tensor, random: Generator) -> Tensor:
    """A Gaussian of 3 to 11 pixels, with the edges reflected."""
    reaches = random.integers(1, _BLUR_REACH + 1, (len(pictures), 1))
    reach = int(reaches.max())
    steps = np.arange(-reach, reach + 1)
    kernels = np.exp(-(steps**2) / (2 * _BLUR_SIGMA**2)) * (abs(steps) <= reaches)
    taps = beside(pictures, (kernels / kernels.sum(1, keepdims=True)).T[..., None, None, None])
    levels = pictures
    for axis in (2, 1):
        side = levels.shape[axis]
        edges = (levels.narrow(axis, at, reach).flip(axis) for at in (1, side - 1 - reach))
        padded = torch.cat([next(edges), levels, next(edges)], axis).float()
        levels = padded.narrow(axis, 0, side) * taps[0]
        for at in range(1, len(taps)):
            levels.addcmul_(padded.narrow(axis, at, side), taps[at])
    return as_bytes(levels)


def colour_cast(pictures: Tensor, random: Generator) -> Tensor:
    """Each channel is shifted, with a chance of a third."""
    shape = len(pictures), 1, 3
    shifts = random.integers(-_CAST, _CAST + 1, shape) * (random.random(shape) < 1 / 3)
    line = beside(pictures, np.tile(shifts, pictures.shape[2]).astype(np.int16))
    return pictures.flatten(2).short().add_(line).clamp_(0, 255).byte().view(pictures.shape)


def hsv_jitter(pictures: Tensor, random: Generator) -> Tensor:
    """Scales saturation and value. The hue stands, so no conversion to HSV is needed."""
    factors = random.uniform(1 - _JITTER, 1 + _JITTER, (2, len(pictures), 1, 1, 1))
    saturate, brighten = beside(pictures, factors)
    planes = pictures.permute(0, 3, 1, 2).to(torch.float32, memory_format=torch.contiguous_format)
    value = planes.amax(1, keepdim=True).clamp_(min=1e-3)
    chroma = (value - planes.amin(1, keepdim=True)).clamp_(min=1e-3)
    planes.sub_(value).mul_(torch.minimum(saturate, value / chroma)).add_(value)
    return as_bytes(planes.mul_(torch.minimum(brighten, 255 / value))).permute(0, 2, 3, 1)


SIX: tuple[Callable[[Tensor, Generator], Tensor], ...] = (
    salt_and_pepper,
    poisson,
    speckle,
    blur,
    colour_cast,
    hsv_jitter,
)


def beside(pictures: Tensor, values: np.ndarray) -> Tensor:
    """`values` on the pictures' device, in single precision."""
    values = np.ascontiguousarray(values, np.float32 if values.dtype == np.float64 else None)
    return torch.from_numpy(values).to(pictures.device, non_blocking=pictures.is_cuda)


def as_bytes(levels: Tensor) -> Tensor:
    """Rounds, and spends `levels` in doing so."""
    return levels.add_(0.5).clamp_(0, 255).int().byte()  # Floats convert fastest to int32.


def _noisy(pictures: Tensor, table: Tensor, random: Generator) -> Tensor:
    """Looks each level up at a random quantile: drawing fresh numbers takes ten times as long."""
    flat = pictures.flatten(1).int()
    length = flat.shape[1]
    quantiles = _quantiles(length, pictures.device)
    for picture, start in zip(
        flat, random.integers(len(quantiles) - length, size=len(flat)), strict=True
    ):
        picture.add_(quantiles[start : start + length])
    return table.index_select(0, flat.flatten()).view(pictures.shape)


@cache
def _quantiles(length: int, device: torch.device) -> Tensor:
    """Random starts of rows of a table, of which each picture takes a random stretch."""
    rows = np.random.default_rng(0).integers(_QUANTILES, size=length + 2**20, dtype=np.int32)
    return torch.from_numpy(rows * 256).to(device)


@cache
def _table(noise: str, device: torch.device) -> Tensor:
    """The noisy level, by quantile and by clean level."""
    levels, quantiles = np.arange(256), (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    if noise == "poisson":
        below = stats.poisson.cdf(levels[:-1], levels[:, None])
        noisy = np.stack([np.searchsorted(row, quantiles) for row in below], axis=1)
    else:
        noisy = np.rint(levels * stats.norm.ppf(quantiles[:, None], 1, _SPECKLE))
    return torch.from_numpy(noisy.clip(0, 255).astype(np.uint8).ravel()).to(device)
