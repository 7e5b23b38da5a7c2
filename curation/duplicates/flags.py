"""Pictures of no vehicle: blanks, and dealers' placeholders.

Flagged rows are left out of manifests, so each rule errs towards keeping a picture.
"""

import re

import numpy as np
import pandas as pd

from curation.scan.fingerprints import Fingerprints

BLANK, PLACEHOLDER = "blank", "placeholder"
_BLANK_RANGE = 10  # Grey levels.
_LEAST_REPEATS = 3
_LEAST_MAKES = 3
_BATCH = 256


def blanks(prints: Fingerprints) -> np.ndarray:
    """For each thumbnail, whether all that its subject shows is one tone."""
    grey = prints.thumbnails["grey"]
    varied = grey.max((1, 2), initial=0).astype(int) - grey.min((1, 2), initial=255) > _BLANK_RANGE
    return ~np.isin(prints.subject, prints.subject[varied])


def flags(
    rows: pd.DataFrame, prints: Fingerprints, blank: np.ndarray, copy: np.ndarray
) -> np.ndarray:
    """Each row's flag, or "". `copy` numbers the rows that are one picture."""
    grey, frames = prints.thumbnails["grey"], prints.row_frame
    placeholder = _under_many_makes(rows, copy)
    unboxed = np.flatnonzero(rows["box"].isna())  # A box says that there is a vehicle.
    repeated = np.bincount(copy)[copy] >= _LEAST_REPEATS
    for start in range(0, len(unboxed), _BATCH):
        batch = unboxed[start : start + _BATCH]
        placeholder[batch] |= is_text_card(grey[frames[batch]])
        batch = batch[repeated[batch]]
        placeholder[batch] |= is_headline_on_blur(grey[frames[batch]])
    return np.select([blank[frames], placeholder], [BLANK, PLACEHOLDER], "")


def is_text_card(grey: np.ndarray) -> np.ndarray:
    """Whether each thumbnail is lines of lettering on a plain ground, none as tall as a car."""
    strokes = _strokes(grey)
    busy = (strokes > 20).sum(2, dtype=np.uint8) >= 3
    tallest = run = np.zeros(len(grey), int)
    for row in busy.T:
        run = (run + 1) * row
        tallest = np.maximum(tallest, run)
    card = tallest <= 13
    grey, strokes, busy = grey[card], strokes[card], busy[card]
    lettered = ((strokes > 40).sum(2) >= 12).sum(1)
    plain = ~busy & (np.ptp(grey[:, :, 8:-8], axis=2) <= 40)
    lines = busy[:, 0] + (busy[:, 1:] & ~busy[:, :-1]).sum(1)
    ground = np.median(grey[:, :, 8:-8], axis=(1, 2), keepdims=True) if len(grey) else 0
    bare = (np.abs(grey[:, :, 8:-8] - ground) <= 25).mean((1, 2)) >= 0.55
    card[card] = (lettered >= 4) & (lines >= 3) & bare & (plain.sum(1) >= 0.85 * (~busy).sum(1))
    return card


def is_headline_on_blur(grey: np.ndarray) -> np.ndarray:
    """Whether each thumbnail has bold lettering right across its middle, and is soft elsewhere."""
    strokes = _strokes(grey)
    counts = (strokes > 40).sum(2)
    quiet = (counts < 8)[:, :, None]
    slopes = np.abs(grey[..., 2:].astype(np.int16) - grey[..., :-2])
    soft = (strokes * quiet).sum((1, 2)) < 0.55 * (slopes * quiet).sum((1, 2))
    return ((counts[:, 20:-20] >= 36).sum(1) >= 4) & (quiet.mean((1, 2)) >= 0.7) & soft


def _strokes(grey: np.ndarray) -> np.ndarray:
    """How much each pixel stands out from those on its left and right."""
    wide = grey.astype(np.int16)
    return np.abs(wide[..., 2:] + wide[..., :-2] - 2 * wide[..., 1:-1])


def _under_many_makes(rows: pd.DataFrame, copy: np.ndarray) -> np.ndarray:
    """Whether one source files a row's picture under labels that have nothing in common."""
    repeated = np.bincount(copy)[copy] >= _LEAST_MAKES
    filed = rows[["source", "raw_label"]].assign(copy=copy)[repeated].dropna().drop_duplicates()
    filed = filed[filed.groupby(["copy", "source"])["copy"].transform("size") >= _LEAST_MAKES]
    found = []
    for (number, _), labels in filed.groupby(["copy", "source"])["raw_label"]:
        words = [re.findall(r"[^\W\d_]+", label.casefold()) or [label] for label in labels]
        makes = {each[0] for each in words}
        if len(makes) >= _LEAST_MAKES and not set(words[0]).intersection(*words):
            found.append(number)
    return np.isin(copy, found)
