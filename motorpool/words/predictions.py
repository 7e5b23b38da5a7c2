"""What a model said of new pictures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from motorpool.words.layout import lines

if TYPE_CHECKING:
    from benchmarks.predicting.classes import Predicted, Prediction


def predicted(result: Predicted) -> str:
    return lines(
        *map(_line, result.predictions),
        *(f"{file.path} was not read: {file.reason}" for file in result.unreadable),
    )


def _line(answer: Prediction) -> str:
    ranked = zip(answer.labels, answer.confidences, strict=True)
    drawn = f"; drawn in {drawing}" if (drawing := getattr(answer, "drawing", None)) else ""
    return f"{answer.path}: {', '.join(f'{name} {share:.1%}' for name, share in ranked)}{drawn}"
