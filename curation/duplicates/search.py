"""Candidate pairs: for each thumbnail, the few others that look most like one of its windows.

The codes of whole thumbnails are sorted in several orders, each by other bits, and a window is
compared with a fixed number of neighbours in each (Charikar, 2002). So the work for a thumbnail is
the same however many there are, and however alike they are.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from curation.duplicates import codes
from curation.duplicates.cores import compiled, in_batches

ORDERS = 16
NEIGHBOURS = 128
MOST_CANDIDATES = 7
_BATCH = 2048
_CODES_AT_ONCE = 16  # Few enough for their products to stay in the processor's cache.


@dataclass(frozen=True)
class _Code:
    of_wholes: Callable[[np.ndarray], np.ndarray]
    of_windows: Callable[[np.ndarray], np.ndarray]
    windows: int
    """How many of `codes.WINDOWS` it has. The first is the whole thumbnail."""
    most_bits: int
    """A candidate's code differs from the window's in at most this many of the 256."""


_CODES = (
    _Code(codes.of_wholes, codes.of_windows, len(codes.WINDOWS), 64),
    _Code(codes.of_cells, lambda grey: codes.of_cells(grey)[:, 0], 1, 44),
)


@dataclass(frozen=True)
class Candidates:
    """Pairs of thumbnails, where `part`, perhaps mirrored, looks like a window of `whole`."""

    whole: np.ndarray
    part: np.ndarray
    window: np.ndarray
    mirrored: np.ndarray

    def warps(self, batch: slice) -> np.ndarray:
        """The affine maps from the unit square of each part to where it may lie in the whole."""
        warp, mirrored = codes.WINDOWS[self.window[batch]], self.mirrored[batch]
        warp[mirrored, :, 2] += warp[mirrored, :, 0]
        warp[mirrored, :, 0] *= -1
        return warp


@dataclass(frozen=True)
class _Order:
    keys: np.ndarray
    entries: np.ndarray
    """Twice a thumbnail's place among those searched, plus one if it is mirrored."""
    pictures: np.ndarray
    words: np.ndarray


def candidates(grey: np.ndarray, picture: np.ndarray, among: np.ndarray) -> Candidates:
    """Search the thumbnails numbered in `among`. Those of one `picture` are never paired."""
    found = [np.empty((4, 0), np.int32)]
    for code in _CODES if len(among) else ():
        found += _search(code, grey, picture, among)
    whole, window, entry, _ = _once_each(np.hstack(found))
    return Candidates(among[whole], among[entry // 2], window, entry % 2 == 1)


def _search(
    code: _Code, grey: np.ndarray, picture: np.ndarray, among: np.ndarray
) -> list[np.ndarray]:
    """`_best_few` for each batch. The index is large, and lives no longer than this call."""

    def encode(function: Callable[[np.ndarray], np.ndarray], chosen: np.ndarray) -> np.ndarray:
        starts = range(0, len(chosen), _CODES_AT_ONCE)
        coded = [function(grey[chosen[at : at + _CODES_AT_ONCE]]) for at in starts]
        return np.concatenate(coded).reshape(-1, codes.WORDS)

    def search(batch: slice) -> np.ndarray:
        windows = encode(code.of_windows, among[batch])
        owners = picture[among[batch]].astype(np.int32).repeat(code.windows)
        nearest = np.full(len(windows), (code.most_bits + 1) << 32)
        for number, order in enumerate(orders):
            keys, queue = _sorted(windows, number)
            found = np.empty(len(queue), np.int64)
            asked = (keys, windows.take(queue, axis=0), owners.take(queue))
            _look(*asked, order.keys, order.words, order.pictures, order.entries, found)
            np.minimum.at(nearest, queue, found)
        return _best_few(code, nearest, batch.start)

    wholes = encode(code.of_wholes, among)
    orders = [_order(wholes, picture[among].repeat(2), number) for number in range(ORDERS)]
    return list(in_batches(search, len(among), _BATCH, "Searching", "thumbnail"))


def _sorted(coded: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
    """The codes' keys in an order, sorted, and the place that each came from."""
    pieces = coded.view("<u2")
    keys = pieces[:, order].astype(np.int64) << 47
    keys |= pieces[:, (order + 7) % pieces.shape[1]].astype(np.int64) >> 1 << 32
    keys |= np.arange(len(coded))
    keys.sort()
    return (keys >> 32).astype(np.int32), keys & 0xFFFFFFFF


def _order(wholes: np.ndarray, pictures: np.ndarray, number: int) -> _Order:
    keys, entries = _sorted(wholes, number)
    words = np.ascontiguousarray(wholes[entries].T)
    return _Order(keys, entries.astype(np.int32), pictures[entries].astype(np.int32), words)


@compiled
def _ones(word: np.uint64) -> np.int64:
    """LLVM knows this idiom, and emits the processor's own instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))


@compiled
def _look(
    window_keys: np.ndarray,
    windows: np.ndarray,
    owners: np.ndarray,
    keys: np.ndarray,
    words: np.ndarray,
    pictures: np.ndarray,
    entries: np.ndarray,
    nearest: np.ndarray,
) -> None:
    """Find each window's nearest neighbour in one order: its distance << 32 | its entry."""
    count, place = len(keys), 0
    width = min(NEIGHBOURS, count)
    for window in range(len(windows)):
        while place < count and keys[place] < window_keys[window]:
            place += 1
        start = max(0, min(place - width // 2, count - width))
        a, b, c, d = windows[window, 0], windows[window, 1], windows[window, 2], windows[window, 3]
        owner, best = owners[window], 1 << 62
        for step in range(width):
            at = np.uint64(start + step)  # Unsigned, so that the loop has no test for negatives.
            bits = _ones(a ^ words[0, at]) + _ones(b ^ words[1, at])
            bits += _ones(c ^ words[2, at]) + _ones(d ^ words[3, at])
            bits += 256 * (pictures[at] == owner)
            best = min(best, bits << 32 | entries[at])
        nearest[window] = best


def _best_few(code: _Code, nearest: np.ndarray, first: int) -> np.ndarray:
    """Rows of thumbnail, window, entry and distance: each thumbnail's closest few entries."""
    hits = np.flatnonzero(nearest >> 32 <= code.most_bits)
    thumbnail, window = np.divmod(hits, code.windows)
    found = np.stack([thumbnail + first, window, nearest[hits] & 0xFFFFFFFF, nearest[hits] >> 32])
    found = found[:, np.argsort(thumbnail << 9 | found[3], stable=True)]
    found = found[:, np.sort(np.unique(found[0] << 32 | found[2], return_index=True)[1])]
    rank = np.arange(found.shape[1]) - np.searchsorted(found[0], found[0])
    return found[:, rank < MOST_CANDIDATES].astype(np.int32)


def _once_each(found: np.ndarray) -> np.ndarray:
    """Where two thumbnails found each other the same way round, keep the closer finding."""
    found = found[:, np.argsort(found[3], stable=True)]
    one, other, mirrored = found[0], found[2] // 2, found[2] % 2
    pair = np.minimum(one, other).astype(np.int64) << 32 | np.maximum(one, other) << 1 | mirrored
    return found[:, np.unique(pair, return_index=True)[1]]
