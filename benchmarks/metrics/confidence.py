"""What a model's confidence is worth."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

THRESHOLDS = (0.0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Covered:
    """What is left once the answers below a confidence are thrown away."""

    threshold: float
    rows: int
    coverage: float
    top1: float | None


def mean(rows: pd.DataFrame, correct: bool) -> float | None:
    confidence = rows["confidence"].to_numpy(float)
    known = confidence[(rows["correct"].to_numpy() == correct) & ~np.isnan(confidence)]
    return float(known.mean()) if len(known) else None


def coverage(rows: pd.DataFrame, thresholds: Iterable[float] = THRESHOLDS) -> tuple[Covered, ...]:
    confidence, correct = rows["confidence"].to_numpy(np.float32), rows["correct"].to_numpy()
    if np.isnan(confidence).all():
        return ()
    # Rounded as the confidences are, so that an answer of 0.9 passes a threshold of 0.9.
    kept = {at: correct[confidence >= np.float32(at)] for at in sorted({*thresholds})}
    return tuple(
        Covered(at, len(left), len(left) / len(rows), float(left.mean()) if len(left) else None)
        for at, left in kept.items()
    )
