"""The demo."""

from __future__ import annotations

from typing import TYPE_CHECKING

from motorpool.words.jobs import job
from motorpool.words.layout import paragraphs
from motorpool.words.scores import trained

if TYPE_CHECKING:
    from motorpool.api.jobs import Demo


def demo(result: Demo) -> str:
    *steps, report = job(result).split("\n\n")
    warning = "The cars and labellers are synthetic, so these scores say nothing of real cars."
    return paragraphs(*steps, trained(result.keypoints), warning, report)
