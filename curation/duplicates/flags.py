"""Pictures of no vehicle: blanks, and dealers' placeholders.

Flagged rows are left out of manifests, so each rule errs towards keeping a picture.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from curation.scan.fingerprints import Fingerprints

BLANK, PLACEHOLDER = "blank", "placeholder"
_BLANK_RANGE = 10  # Grey levels.
_LEAST_REPEATS = 3
_MOST_POSTINGS = 8
_BATCH = 256


def blanks(prints: Fingerprints) -> np.ndarray:
    """For each thumbnail, whether all that its subject shows is one tone."""
    grey = prints.thumbnails["grey"]
    varied = grey.max((1, 2), initial=0).astype(int) - grey.min((1, 2), initial=255) > _BLANK_RANGE
    return ~np.isin(prints.subject, prints.subject[varied])


def flags(
    rows: pd.DataFrame,
    prints: Fingerprints,
    blank: np.ndarray,
    picture: np.ndarray,
    sets: Iterable[pd.Series],
) -> np.ndarray:
    """Each row's flag, or "". `picture` numbers matched rows, and `sets` tracks and adverts."""
    grey, frames = prints.thumbnails["grey"], prints.row_frame
    # A box says that there is a vehicle, unless it is just the picture's size.
    whole = prints.row_subject == frames
    # A camera may see one parked car in many tracks.
    doubted = whole & rows[["drive", "camera", "frame"]].isna().all(axis=1).to_numpy()
    placeholder = np.zeros(len(rows), bool)
    for each in sets:
        placeholder |= _in_many_sets(each, rows["source"], picture, doubted) & doubted
    unboxed = np.flatnonzero(whole)
    repeated = np.bincount(picture)[picture] >= _LEAST_REPEATS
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


def _in_many_sets(
    sets: pd.Series, source: pd.Series, picture: np.ndarray, doubted: np.ndarray
) -> np.ndarray:
    """Whether one source has a row's picture in several tracks or adverts of unrelated pictures.

    An advert that was posted again repeats most of its pictures, and is one car. So a few sets
    count only if at least half of their pictures are their own.
    """
    filed = pd.DataFrame(
        {"set": sets, "source": source[sets.index], "picture": picture[sets.index]}
    )
    filed = filed.assign(doubted=doubted[sets.index]).drop_duplicates(["set", "picture"])
    spread = filed.groupby(["source", "picture"])["set"].transform("size")
    repeated = filed["doubted"] & (spread >= _LEAST_REPEATS)
    own = (~repeated).groupby(filed["set"]).transform("mean")
    counted = repeated & ((own >= 0.5) | ((own > 0) & (spread > _MOST_POSTINGS)))
    counts = filed[counted].groupby(["source", "picture"]).size()
    return np.isin(picture, counts.index.get_level_values("picture")[counts >= _LEAST_REPEATS])
