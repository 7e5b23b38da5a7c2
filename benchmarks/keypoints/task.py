"""Keypoints as a task of the one matrix and report."""

from pathlib import Path

from benchmarks.data.parts import Part
from benchmarks.keypoints import cells, details, runs
from benchmarks.keypoints.config import KeypointConfig
from benchmarks.studies.tasks import Task


def _seconds(config: KeypointConfig, part: Part) -> float:
    from benchmarks.keypoints import estimate

    return estimate.seconds(config, part)


TASK = Task(
    config=KeypointConfig,
    cell=cells.PointCell,
    untrainable=runs.untrainable,
    train=runs.train,
    predict=runs.predict,
    unpredicted=runs.unpredicted,
    scorer=cells.scorer,
    score_file=cells.score_file,
    options=("alpha",),
    seconds=_seconds,
    details=details.details,
    template=Path(__file__).with_name("report.html"),
)
