"""256-bit codes of a thumbnail's windows, which differ in few bits where the windows look alike.

A window's 63 lowest cosine frequencies are evened out and projected onto fixed directions; the
signs are its code. Every product is of whole numbers that float32 holds exactly, so the codes do
not depend on the order in which a BLAS adds.

A sticker changes every frequency. So a whole thumbnail also has a code with one bit for each cell
of a grid, which survives a sticker but not a crop.
"""

import hashlib

import numpy as np

from curation.scan.thumbnails import SIDE

BITS = 256
WORDS = BITS // 64
_FREQUENCIES = 8
_GRID = SIDE // 2
_REACH = 14  # Pixels: the surroundings that a pixel is compared with.
_STRONG = 14  # Grey levels. More contrast counts for little, so a logo cannot take over the code.
_CELLS = 16  # Each way.
_FAINT = 16  # A quarter of a grey level, so that the noise on a plain ground sets few bits.

# Where a crop may start and end along one side, in percent.
_SPANS = [(0, 100), (0, 90), (5, 95), (10, 100), (0, 80), (10, 90), (20, 100)]
_SPANS += [(0, 70), (10, 80), (15, 85), (20, 90), (30, 100)]
_SPANS += [(0, 60), (10, 70), (20, 80), (30, 90), (40, 100)]


def _is_likely(across: tuple[int, int], down: tuple[int, int]) -> bool:
    """Crops mostly keep a picture's shape, or else cut along one side only."""
    width, height = across[1] - across[0], down[1] - down[0]
    return abs(width - height) <= 10 or max(width, height) == 100


_CROPS = [
    (x, y)
    for y, down in enumerate(_SPANS)
    for x, span in enumerate(_SPANS)
    if _is_likely(span, down)
]


def _warp(across: tuple[int, int], down: tuple[int, int]) -> list[list[float]]:
    (left, right), (top, bottom) = np.divide((across, down), 100)
    return [[right - left, 0, left], [0, bottom - top, top]]


WINDOWS = np.array(
    [
        *(_warp(_SPANS[x], _SPANS[y]) for x, y in _CROPS),
        [[1, 0, 0], [0, -1, 1]],  # Upside down, and the two quarter turns. The index holds mirrors.
        [[0, 1, 0], [1, 0, 0]],
        [[0, -1, 1], [1, 0, 0]],
    ]
)
"""For each window, the affine map from its unit square into the thumbnail's."""


def _cosines(span: tuple[int, int]) -> np.ndarray:
    """Cosines over a span, which fade at its ends because banners and logos sit there."""
    fine = (np.arange(_GRID * 8) + 0.5) / (_GRID * 8) * 100
    along = ((fine - span[0]) / (span[1] - span[0])).clip(0, 1)
    fade = np.sqrt(np.sin(np.pi * along).clip(0))
    waves = np.cos(np.pi * np.arange(_FREQUENCIES)[:, None] * along) * fade
    waves[1:] -= waves[1:].sum(1, keepdims=True) * fade / fade.sum()
    return np.rint(waves.reshape(_FREQUENCIES, _GRID, 8).mean(2) * 100).astype(np.float32)


def _directions() -> np.ndarray:
    """Four scrambled Hadamard bases, weighted against the low frequencies that all cars share."""
    down, across = np.divmod(np.arange(_FREQUENCIES**2), _FREQUENCIES)
    # Horizons and left-right symmetry are strong in every picture of a car, and tell none apart.
    rarity = np.select([across + down == 0, across == 0, across % 2 == 0], [0, 0.4, 0.75], 1)
    weights = np.rint((3 + np.hypot(3 * across, 2 * down)) * rarity)
    hadamard = np.where(np.bitwise_count(np.arange(64)[:, None] & np.arange(64)) % 2, -1, 1)
    noise = np.frombuffer(hashlib.shake_256(b"motorpool").digest(2 * BITS), "<u2").reshape(-1, 64)
    bases = [
        hadamard[row.argsort(stable=True)] * np.where(row % 2, 1, -1)[:, None] for row in noise
    ]
    return (np.hstack(bases) * weights[:, None]).astype(np.float32)


_TENT = (_REACH - np.abs(np.arange(_GRID)[:, None] - np.arange(_GRID))).clip(0).astype(np.float32)
_TENT_SUMS = np.outer(_TENT.sum(1), _TENT.sum(1))
_COSINES = np.concatenate([_cosines(span) for span in _SPANS])
_DIRECTIONS = _directions()


def of_wholes(grey: np.ndarray) -> np.ndarray:
    """For each thumbnail, the codes of the whole of it and of its mirror image."""
    small = _contrast(grey)
    return _codes(_spectra(np.stack([small, small[..., ::-1]], 1), 1).reshape(len(grey), 2, -1))


def of_cells(grey: np.ndarray) -> np.ndarray:
    """Like `of_wholes`, but each bit says whether one cell is lighter than the four beside it."""
    step = SIDE // _CELLS
    rows = grey.reshape(-1, _CELLS, step, SIDE).sum(2, dtype=np.int16)
    cells = np.add.reduce([rows[..., at::step] for at in range(step)], dtype=np.int16)
    wide = np.pad(cells, ((0, 0), (1, 1), (1, 1)), "reflect")
    beside = wide[:, :-2, 1:-1] + wide[:, 2:, 1:-1] + wide[:, 1:-1, :-2] + wide[:, 1:-1, 2:]
    lighter = 4 * cells - beside > _FAINT
    return np.packbits(np.stack([lighter, lighter[..., ::-1]], 1)).view("<u8").reshape(-1, 2, WORDS)


def of_windows(grey: np.ndarray) -> np.ndarray:
    """For each thumbnail, the code of each of `WINDOWS`."""
    small = _contrast(grey)
    across, down = zip(*_CROPS, strict=True)
    crops = _spectra(small, len(_SPANS)).transpose(0, 1, 3, 2, 4)[:, down, across]
    upended = small[:, ::-1]
    turned = np.stack([upended, small.swapaxes(1, 2), small.swapaxes(1, 2)[:, ::-1]], 1)
    spectra = [crops, _spectra(turned, 1)]
    return _codes(np.hstack([each.reshape(len(grey), -1, _FREQUENCIES**2) for each in spectra]))


def _contrast(grey: np.ndarray) -> np.ndarray:
    """At half the size, how each pixel stands out from its surroundings, from -127 to 127."""
    rows = grey[:, ::2].astype(np.int16) + grey[:, 1::2]
    small = ((rows[..., ::2] + rows[..., 1::2]) >> 2).astype(np.float32)
    above = small - _TENT @ small @ _TENT / _TENT_SUMS
    return np.rint(127 * above / (np.abs(above) + _STRONG))


def _spectra(small: np.ndarray, spans: int) -> np.ndarray:
    """Indexed by [..., span down, frequency down, span across, frequency across]."""
    cosines = _COSINES[: spans * _FREQUENCIES]
    columns = np.rint((cosines @ small) / 128).reshape(-1, _GRID)
    return (columns @ cosines.T).reshape(*small.shape[:-2], *(spans, _FREQUENCIES) * 2)


def _codes(spectra: np.ndarray) -> np.ndarray:
    signs = np.rint(spectra.reshape(-1, _FREQUENCIES**2) / 128) @ _DIRECTIONS > 0
    return np.packbits(signs).view("<u8").reshape(*spectra.shape[:2], WORDS)
