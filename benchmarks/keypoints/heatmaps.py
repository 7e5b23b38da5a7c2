"""From points to heat maps and back, for a whole batch on its device.

Positions here are shares of the input's width and height, so cell `j` of `n` has its centre at
`(j + 0.5) / n`, and a mirrored map needs no shifting.
"""

import torch
from torch import Tensor

_WINDOW = 5
_TINY = 1e-12
_NEAR = 0.1
"""A share of the map's longer side, as PCK's usual alpha is of the box's."""


def centres(cells: int, like: Tensor) -> Tensor:
    return (torch.arange(cells, device=like.device) + 0.5) / cells


def gaussians(xy: Tensor, height: int, width: int, sigma: float) -> Tensor:
    """... x `height` x `width` maps that would be one at each point. `sigma` is in cells."""

    def along(axis: int, cells: int) -> Tensor:
        steps = (centres(cells, xy) - xy[..., axis, None]) * (cells / sigma)
        # Floored, since processors are slow on denormal numbers.
        return steps.square().mul(-0.5).clamp(min=-30).exp()

    return along(1, height)[..., :, None] * along(0, width)[..., None, :]


def decode(maps: Tensor, unbiased: bool) -> Tensor:
    """Each map's peak. A cell's centre is moved to where a Gaussian through its neighbours has its
    top or, as Simple Baselines does, by a quarter of a cell towards the higher neighbour."""
    height, width = maps.shape[-2:]
    best = maps.flatten(-2).argmax(-1)
    row, column = best // width, best % width
    refine = _top_of_gaussian if unbiased else _quarter_step
    x, y = refine(maps, row, column), refine(maps.mT, column, row)
    return torch.stack([(x + 0.5) / width, (y + 0.5) / height], dim=-1)


def expectation(shares: Tensor) -> Tensor:
    """DSNT, equations A.1 to A.3: the mean position under maps that each add up to one."""
    height, width = shares.shape[-2:]
    x = (shares.sum(-2) * centres(width, shares)).sum(-1)
    y = (shares.sum(-1) * centres(height, shares)).sum(-1)
    return torch.stack([x, y], dim=-1)


def mass_near(shares: Tensor, xy: Tensor) -> Tensor:
    """How much of each map lies close to its point."""
    height, width = shares.shape[-2:]
    across = ((centres(width, xy) - xy[..., :1]) * width).square()
    down = ((centres(height, xy) - xy[..., 1:]) * height).square()
    near = down[..., :, None] + across[..., None, :] <= max(1.5, _NEAR * max(height, width)) ** 2
    return (shares * near).sum((-2, -1))


def _quarter_step(maps: Tensor, row: Tensor, column: Tensor) -> Tensor:
    line, last = maps.take_along_dim(row[..., None, None], -2)[..., 0, :], maps.shape[-1] - 1
    before, after = (line.gather(-1, (column[..., None] + by).clamp(0, last)) for by in (-1, 1))
    return column + 0.25 * (after - before)[..., 0].sign() * ((column > 0) & (column < last))


def _top_of_gaussian(maps: Tensor, row: Tensor, column: Tensor) -> Tensor:
    """A Gaussian's logarithm is a parabola. The window stays inside the map, so edges are exact."""
    rows, columns = _around(row, maps.shape[-2]), _around(column, maps.shape[-1])
    profile = maps.take_along_dim(rows[..., None], -2).clamp(min=0).sum(-2).gather(-1, columns)
    logs = profile.clamp(min=_TINY).log()
    middle = columns.float().mean(-1)
    steps = columns - middle[..., None]
    bends = steps.square() - steps.square().mean(-1, keepdim=True)
    slope, curve = ((logs * basis).sum(-1) / basis.square().sum(-1) for basis in (steps, bends))
    top = (middle - slope / (2 * curve)).clamp(column - 1, column + 1)
    return torch.where(curve < 0, top, column)


def _around(at: Tensor, cells: int) -> Tensor:
    span = min(_WINDOW, cells)
    first = (at - span // 2).clamp(0, cells - span)
    return first[..., None] + torch.arange(span, device=at.device)
