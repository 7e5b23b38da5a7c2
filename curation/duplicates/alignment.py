"""Laying one thumbnail over another, coarse to fine, and summing how their edges agree.

The alignment is Lucas-Kanade's, over affine maps, on pictures reduced to their local contrast so
that tone curves and watermarks hardly pull on it. The loops are written out because numba compiles
them many times faster than array expressions.
"""

import numpy as np

from curation.duplicates.cores import compiled
from curation.scan.thumbnails import SIDE

CELLS = 16
SUMS = 6
_SIDES = (16, 32)
_STEPS = (4, 3)
_LEAST_CORRELATION = (0.68, 0.75)
_SETTLED = 0.002  # Of a side.


@compiled
def compare(
    grey: np.ndarray,
    whole: np.ndarray,
    part: np.ndarray,
    warps: np.ndarray,
    blurs: np.ndarray,
    aligned: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Refine each pair's warp, and mark as `aligned` those that do not fail on the way.

    For those, add to `sums[pair, :, row, column]`, for each cell of the part: the energy of the
    whole's edges, that of the part's, their product, the count of pixels that both cover, the
    whole's tones and the part's.
    `blurs[pair]` holds the variances, across and down, that make the two equally sharp.
    """
    room = np.empty((4, SIDE, SIDE), np.float32)
    a, b, laid, spare = room[0], room[1], room[2], room[3]
    system = np.empty((6, 8), np.float64)
    for pair in range(len(whole)):
        warp, alike = warps[pair], True
        for level in range(len(_SIDES)):
            side = _SIDES[level]
            _shrink(grey[whole[pair]], side, a)
            _shrink(grey[part[pair]], side, b)
            across = min(max(warp[0, 0] ** 2 + warp[0, 1] ** 2, 0.25), 1.0)
            down = min(max(warp[1, 0] ** 2 + warp[1, 1] ** 2, 0.25), 1.0)
            _blur(b, side, 0.2 / across - 0.15, 0.2 / down - 0.15, spare)
            _to_contrast(a, side, across, down, laid, spare)
            _to_contrast(b, side, 1.0, 1.0, laid, spare)
            correlation = 0.0
            for _ in range(_STEPS[level]):
                _lay(a, side, warp, laid)
                correlation = _gather(laid, b, side, system)
                if not _step(system, side, warp) > _SETTLED:
                    break
            alike = correlation >= _LEAST_CORRELATION[level]
            if not alike:
                break
        if alike:
            aligned[pair] = True
            side = _SIDES[-1] * 2
            _shrink(grey[whole[pair]], side, a)
            _shrink(grey[part[pair]], side, b)
            _lay(a, side, warp, laid)
            _blur(laid, side, blurs[pair, 0, 0], blurs[pair, 0, 1], spare)
            _blur(b, side, blurs[pair, 1, 0], blurs[pair, 1, 1], spare)
            _sum_edges(laid, b, sums[pair])


@compiled
def _shrink(grey: np.ndarray, side: int, out: np.ndarray) -> None:
    factor = SIDE // side
    for y in range(side):
        for x in range(side):
            total = 0
            for down in range(factor):
                for across in range(factor):
                    total += grey[np.uint64(y * factor + down), np.uint64(x * factor + across)]
            out[y, x] = total / factor**2


@compiled
def _blur(picture: np.ndarray, side: int, across: float, down: float, spare: np.ndarray) -> None:
    """Add variances, in pixels squared, by passes of three taps. NaN spreads."""
    passes = int(2 * max(across, down)) + 1
    s, t, last = np.float32(across / passes / 2), np.float32(down / passes / 2), side - 1
    for _ in range(passes):
        for y in range(side):
            spare[y, 0] = picture[y, 0] + s * (picture[y, 1] - picture[y, 0])
            spare[y, last] = picture[y, last] + s * (picture[y, last - 1] - picture[y, last])
            for x in range(side - 2):
                here = picture[y, x + 1]
                spare[y, x + 1] = here + s * (picture[y, x] + picture[y, x + 2] - here - here)
        for y in range(side):
            above, below = max(y - 1, 0), min(y + 1, last)
            for x in range(side):
                here = spare[y, x]
                picture[y, x] = here + t * (spare[above, x] + spare[below, x] - here - here)


@compiled
def _to_contrast(
    picture: np.ndarray, side: int, across: float, down: float, mean: np.ndarray, spare: np.ndarray
) -> None:
    """Replace each pixel by how it stands out from those around, squeezed into -1 to 1."""
    for y in range(side):
        for x in range(side):
            mean[y, x] = picture[y, x]
    _blur(mean, side, 1.49 * across, 1.49 * down, spare)
    for y in range(side):
        for x in range(side):
            above = picture[y, x] - mean[y, x]
            picture[y, x] = above / (abs(above) + np.float32(16))


@compiled
def _lay(picture: np.ndarray, side: int, warp: np.ndarray, laid: np.ndarray) -> None:
    """Sample `picture` at the warp of each pixel, or give NaN where that is outside it."""
    last = side - 1
    for y in range(side):
        left = warp[0, 0] / 2 + warp[0, 1] * (y + 0.5) + warp[0, 2] * side - 0.5
        top = warp[1, 0] / 2 + warp[1, 1] * (y + 0.5) + warp[1, 2] * side - 0.5
        for x in range(side):
            u, v = left + warp[0, 0] * x, top + warp[1, 0] * x
            if not (-0.5 <= u <= side - 0.5 and -0.5 <= v <= side - 0.5):
                laid[y, x] = np.nan
                continue
            u, v = min(max(u, 0.0), last - 1e-6), min(max(v, 0.0), last - 1e-6)
            i, j = np.uint32(v), np.uint32(u)
            upper = picture[i, j] + (u - j) * (picture[i, j + 1] - picture[i, j])
            lower = picture[i + 1, j] + (u - j) * (picture[i + 1, j + 1] - picture[i + 1, j])
            laid[y, x] = upper + (v - i) * (lower - upper)


@compiled
def _gather(a: np.ndarray, b: np.ndarray, side: int, system: np.ndarray) -> float:
    """Set up the normal equations of one step, and give the pictures' correlation before it."""
    for i in range(6):
        for j in range(8):
            system[i, j] = 1e-3 * (i == j)
    aa = bb = ab = 1e-9
    for y in range(1, side - 1):
        v = (y + 0.5) / side - 0.5
        for x in range(1, side - 1):
            dx = (a[y, x + 1] - a[y, x - 1] + b[y, x + 1] - b[y, x - 1]) / 4
            dy = (a[y + 1, x] - a[y - 1, x] + b[y + 1, x] - b[y - 1, x]) / 4
            error = np.float64(b[y, x] - a[y, x])
            if np.isnan(dx + dy + error):
                continue
            aa, bb, ab = aa + a[y, x] * a[y, x], bb + b[y, x] * b[y, x], ab + a[y, x] * b[y, x]
            u, weight = (x + 0.5) / side - 0.5, 1 / (1 + 16 * error * error)
            row = (dx * u, dx * v, dx, dy * u, dy * v, dy, error, 0.0)
            for i in range(6):
                for j in range(8):
                    system[i, j] += weight * row[i] * row[j]
    return ab / np.sqrt(aa * bb)


@compiled
def _step(system: np.ndarray, side: int, warp: np.ndarray) -> float:
    """Solve the equations, move the warp by the answer, and say how far."""
    for i in range(6):
        for k in range(6):
            if k != i:
                ratio = system[k, i] / system[i, i]
                for j in range(i, 7):
                    system[k, j] -= ratio * system[i, j]
    moved = 0.0
    for i in range(6):
        system[i, 7] = system[i, 6] / system[i, i] / side
        moved = max(moved, abs(system[i, 7]))
    for row in range(2):
        across, down = warp[row, 0], warp[row, 1]
        for j in range(3):
            warp[row, j] += across * system[j, 7] + down * system[3 + j, 7]
        # The step turns about the centre, and the warp about the corner.
        warp[row, 2] -= (warp[row, 0] - across + warp[row, 1] - down) / 2
    return moved


@compiled
def _sum_edges(a: np.ndarray, b: np.ndarray, sums: np.ndarray) -> None:
    for y in range(1, SIDE - 1):
        for x in range(1, SIDE - 1):
            ax, ay = a[y, x + 1] - a[y, x - 1], a[y + 1, x] - a[y - 1, x]
            bx, by = b[y, x + 1] - b[y, x - 1], b[y + 1, x] - b[y - 1, x]
            if not np.isnan(ax + ay):
                row, column = y * CELLS // SIDE, x * CELLS // SIDE
                sums[0, row, column] += ax * ax + ay * ay
                sums[1, row, column] += bx * bx + by * by
                sums[2, row, column] += ax * bx + ay * by
                sums[3, row, column] += 1
                sums[4, row, column] += a[y, x]
                sums[5, row, column] += b[y, x]
