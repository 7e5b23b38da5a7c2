"""Deciding, from two aligned thumbnails, whether they are one picture and how they differ."""

from enum import IntEnum

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from curation.duplicates import alignment
from curation.duplicates.alignment import CELLS
from curation.duplicates.cores import in_batches
from curation.duplicates.search import Candidates
from curation.scan.thumbnails import COLOUR_SIDE, SIDE

LEAST_SCORE = 0.945
"""Different cars of one model, in one pose and one studio, reach about 0.94."""
_LEAST_OVERLAP = 0.7  # Of the part.
_LEAST_AREA = 0.25  # Of the whole.
_LEAST_TEXTURE = 20  # Cells with edges in them.
_NEAR_MISS = 0.85
_EXTRA_BLURS = np.array([[0.6, 0], [0, 0.6]])  # Variances added to the whole and to the part.
_RETRY_COST = 0.015
_COARSE_COST = 0.01  # In a picture some 30 pixels high, different cars look more alike.
_LEAST_BLUR = 0.15
_BAND = 3  # Rows of cells: a banner or a line of text.
_STICKER = 6  # Cells each way.
_LEAST_AROUND_STICKER = 0.97
_BATCH = 1024
WARP = [f"warp{number}" for number in range(6)]
"""The columns of the 2 x 3 map from the part's unit square to the whole's."""

_RIM = np.r_[0.35, 0.35, np.ones(CELLS - 4), 0.35, 0.35]
_IMPORTANCE = np.outer(_RIM, _RIM)
_MIDDLE = np.abs(np.arange(CELLS) - (CELLS - 1) / 2) < CELLS / 4
_NO_CORNERS = _MIDDLE[:, None] | _MIDDLE  # Logos go in corners, and vehicles do not.


class Change(IntEnum):
    """What is in one picture of a pair and not in the other."""

    NOTHING = 0
    TRACE = 1
    """One faint spot, where all else agrees closely."""
    MARK = 2
    """Text, a banner or a logo."""
    COLOUR = 3
    """Swapped channels, or a catalogue's one rendering in two paints."""
    PATCH = 4
    """A hidden plate, or a small vehicle before a fixed camera."""
    STICKER = 5
    """A block up to a third as wide and as high as the picture."""
    VEHICLE = 6
    """A block so large that the two share only their backdrop."""


def verify(thumbnails: np.ndarray, pairs: Candidates) -> pd.DataFrame:
    """The pairs that mostly agree: thumbnails `whole` and `part`, `score`, `change` and `WARP`."""

    def judge(batch: slice) -> pd.DataFrame:
        whole, part, warp = pairs.whole[batch], pairs.part[batch], pairs.warps(batch)
        blurs = _blurs(thumbnails["pixels"][whole], thumbnails["pixels"][part], warp)
        score, sums = _measure(thumbnails["grey"], whole, part, warp, blurs)
        # One of a near miss may have been sharpened or blurred. Each further try costs some score.
        close = np.flatnonzero((score > _NEAR_MISS) & (score < LEAST_SCORE))
        for extra in _EXTRA_BLURS:
            pair = (whole[close], part[close], warp[close])
            again, its_sums = _measure(thumbnails["grey"], *pair, blurs[close] + extra[:, None])
            better = again - _RETRY_COST > score[close]
            score[close[better]], sums[close[better]] = (
                again[better] - _RETRY_COST,
                its_sums[better],
            )

        score -= _coarseness(blurs) * _COARSE_COST
        poor = (score > 0) & (score < LEAST_SCORE)
        area = np.abs(warp[:, 0, 0] * warp[:, 1, 1] - warp[:, 0, 1] * warp[:, 1, 0])
        backdrop = np.zeros(len(score), bool)
        backdrop[poor] = _share_backdrop(sums[poor])
        sticker = np.zeros(len(score), bool)
        sticker[score > 0] = _agree_around_a_block(sums[score > 0])
        same = ((score >= LEAST_SCORE) | backdrop | sticker) & (area >= _LEAST_AREA)
        whole, part, warp, sums = whole[same], part[same], warp[same], sums[same]

        repainted = _repainted(thumbnails["colour"][whole], thumbnails["colour"][part], warp)
        change = np.maximum(_foreign_part(sums), repainted * Change.COLOUR)
        change[sticker[same] & (poor[same] | (change == Change.VEHICLE))] = Change.STICKER
        columns = {"whole": whole, "part": part, "score": score[same], "change": change}
        return pd.DataFrame(columns | dict(zip(WARP, warp.reshape(-1, 6).T, strict=True)))

    found = list(in_batches(judge, len(pairs.whole), _BATCH, "Comparing", "pair"))
    return pd.concat(found or [judge(slice(0))], ignore_index=True)


def _measure(
    grey: np.ndarray, whole: np.ndarray, part: np.ndarray, warp: np.ndarray, blurs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's score and the sums of `alignment.compare`, which refines `warp` in place."""
    aligned, score = np.zeros(len(whole), bool), np.zeros(len(whole))
    sums = np.zeros((len(whole), alignment.SUMS, CELLS, CELLS), np.float32)
    alignment.compare(grey, whole, part, warp, np.ascontiguousarray(blurs), aligned, sums)
    score[aligned] = _score(sums[aligned])
    return score, sums


def _blurs(whole_pixels: np.ndarray, part_pixels: np.ndarray, warp: np.ndarray) -> np.ndarray:
    """The variances, in the part's pixels squared, that leave both thumbnails equally sharp."""

    def softness(pixels: np.ndarray) -> np.ndarray:
        return 0.17 + 0.24 * (SIDE / np.maximum(pixels, 1)) ** 2  # Resizing, and the pixels' size.

    stretch = warp[:, :, :2] ** 2
    interpolated = softness(whole_pixels)[:, :, None] + 0.12
    whole, part = (stretch * interpolated).sum(1) / stretch.sum(1) ** 2, softness(part_pixels)
    both = np.maximum(whole, part)
    both += _LEAST_BLUR + 0.8 * (both - 0.6).clip(0)  # Coarse pixels alias, and more blur hides it.
    return np.stack([both - whole, both - part], 1).clip(0, 8)


def _coarseness(blurs: np.ndarray) -> np.ndarray:
    """From 0 to 1, how much both pictures had to be blurred because one has few pixels."""
    return ((blurs.min(1).max(1) - _LEAST_BLUR) / 0.4).clip(0, 1)


def _disagreement(sums: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """By cell, from 0 to 1: how much the edges differ, and how much edge there is to judge by.

    Edges weaker than `noise` grey levels hardly count. Contrast may differ freely between the
    pictures, and by a factor of two more in any cell, as a tone curve makes it.
    """
    aa, bb, ab, pixels = sums[:, :4].astype(np.float64).swapaxes(0, 1) + 1e-6
    overall = (np.sqrt(bb).sum((1, 2)) / np.sqrt(aa).sum((1, 2)))[:, None, None]
    gain = np.sqrt(bb / aa).clip(overall / 2, overall * 2)
    energy = aa * gain + bb / gain
    scale = energy + 2 * pixels * noise**2
    return np.minimum(energy - 2 * ab, energy) / scale, energy / scale


def _score(sums: np.ndarray) -> np.ndarray:
    """The share of edges that agree, outside the worst band of rows. 0 if there are too few."""
    miss, texture = _disagreement(sums, noise=3)

    def outside_each_band(cells: np.ndarray) -> np.ndarray:
        rows = (cells * _IMPORTANCE).sum(2)
        return rows.sum(1, keepdims=True) - sliding_window_view(rows, _BAND, axis=1).sum(2)

    missed, judged = outside_each_band(miss), outside_each_band(texture)
    score = np.where(judged >= _LEAST_TEXTURE, 1 - missed / np.maximum(judged, 1), 0).max(1)
    return np.where(sums[:, 3].sum((1, 2)) >= _LEAST_OVERLAP * SIDE**2, score, 0).round(4)


def _foreign_part(sums: np.ndarray) -> np.ndarray:
    """Each pair's `Change`, by the size and shape of the cells whose edges differ."""
    miss, _ = _disagreement(sums, noise=8)

    def anywhere(height: int, width: int) -> np.ndarray:
        return sliding_window_view(miss, (height, width), axis=(1, 2)).mean((3, 4)).max((1, 2))

    def in_every_row(height: int, width: int) -> np.ndarray:
        rows = sliding_window_view((miss * _NO_CORNERS)[:, 2:-2, 1:-1], width, axis=2).mean(3)
        return sliding_window_view(rows, height, axis=1).min(3).max((1, 2))

    writing = (anywhere(2, 7) > 0.5) | _is_white_ink(sums, miss > 0.35)
    patch = (in_every_row(3, 2) > 0.4) | ((in_every_row(2, 2) > 0.35) & ~writing)
    worst, usual = anywhere(2, 2), np.sort(miss.reshape(-1, CELLS**2))[:, int(0.85 * CELLS**2)]
    return np.select(
        [in_every_row(4, 3) > 0.35, patch, worst > 0.45, worst > np.maximum(0.05, 15 * usual)],
        [Change.VEHICLE, Change.PATCH, Change.MARK, Change.TRACE],
    )


def _share_backdrop(sums: np.ndarray) -> np.ndarray:
    """Whether most cells agree closely, although a block differs."""
    miss, texture = _disagreement(sums, noise=3)
    agreeing = (texture * (miss < 0.05)).sum((1, 2)) > 0.5 * texture.sum((1, 2))
    agreeing[agreeing] = _foreign_part(sums[agreeing]) == Change.VEHICLE
    return agreeing


def _agree_around_a_block(sums: np.ndarray) -> np.ndarray:
    """Whether nearly all edges agree outside the worst square of a sticker's size."""

    def outside_each_square(cells: np.ndarray) -> np.ndarray:
        inside = cells = cells * _IMPORTANCE
        for axis in (1, 2):
            inside = sliding_window_view(inside, _STICKER, axis=axis).sum(3)
        return cells.sum((1, 2), keepdims=True) - inside

    missed, judged = map(outside_each_square, _disagreement(sums, noise=3))
    agreeing = missed <= (1 - _LEAST_AROUND_STICKER) * judged
    return (agreeing & (judged >= _LEAST_TEXTURE)).any((1, 2))


def _is_white_ink(sums: np.ndarray, foreign: np.ndarray) -> np.ndarray:
    """Whether the busier picture is only ever lighter in the `foreign` cells, as no car is."""
    aa, bb, _, pixels, a, b = sums.astype(np.float64).swapaxes(0, 1)
    shared = pixels * ~foreign

    def mean(cells: np.ndarray) -> np.ndarray:
        return (cells * shared).sum((1, 2), keepdims=True) / (shared.sum((1, 2), keepdims=True) + 1)

    a, b = (tones / np.maximum(pixels, 1) for tones in (a, b))
    a, b = a - mean(a), b - mean(b)
    gain = np.sqrt((mean(b * b) + 1) / (mean(a * a) + 1))
    busier = np.sign(((bb - aa * gain**2) * foreign).sum((1, 2), keepdims=True))
    return ~(foreign & (busier * (b - a * gain) < -8))[:, 2:-2, 1:-1].any((1, 2))


def _repainted(whole: np.ndarray, part: np.ndarray, warp: np.ndarray) -> np.ndarray:
    """Whether the middle has another hue, or has lost its colour in a picture that is not grey."""
    down, across = np.mgrid[1 : COLOUR_SIDE - 1, 1 : COLOUR_SIDE - 1].reshape(2, -1)
    x, y = (
        warp[:, axis, :1] * (across + 0.5)
        + warp[:, axis, 1:2] * (down + 0.5)
        + warp[:, axis, 2:] * COLOUR_SIDE
        for axis in (0, 1)
    )
    rows, columns = (each.astype(int).clip(0, COLOUR_SIDE - 1) for each in (y, x))
    colours = np.stack(
        [whole[np.arange(len(whole))[:, None], rows, columns], part[:, down, across]]
    )
    chroma = colours - colours.mean(3, keepdims=True)
    strength = np.sqrt((chroma**2).sum(3))
    weaker, stronger = strength.min(0), strength.max(0)
    other_hue = (weaker > 20) & ((chroma[0] * chroma[1]).sum(2) < 0.5 * weaker * stronger)
    drained = (stronger > 45) & (weaker < 0.15 * stronger) & (weaker.max(1, keepdims=True) > 8)
    return (other_hue | drained).sum(1) >= 5
