"""What a task supplies, so that its runs share one matrix, one kind of study and one report."""

import importlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from benchmarks.data.parts import Part, Parts
from benchmarks.metrics.cells import Cell, Details, Scored
from benchmarks.training.runs import AnyConfig, Run
from manifests.schema import Level
from manifests.workspace import Workspace

Name = Literal["classes", "keypoints"]

_MODULES: dict[Name, str] = {
    "classes": "benchmarks.studies.classifying",
    "keypoints": "benchmarks.keypoints.task",
}
"""Each has a `TASK`, and imports torch only to train or predict."""


@dataclass(frozen=True, kw_only=True)
class Task:
    config: type[AnyConfig]
    """Reads a study's `[model]` table."""
    cell: type[Cell]

    untrainable: Callable[[Part], str | None]
    train: Callable[[Workspace, Any, Part], tuple[Run, bool]]
    """From a config: the finished run, and whether it was trained now."""
    prerequisites: Callable[[Any, Part], list[Any]] = lambda config, part: []
    """The configs of the runs that `train` makes first."""
    seconds: Callable[[Any, Part], float]
    """How long `train` would take here."""
    shared_seconds: Callable[[Workspace, Any, list[Part], set[Any]], float] = lambda *_: 0
    """The same for work that runs share, on a part and then its tests. The set is what earlier
    runs were charged for."""
    predict: Callable[[Workspace, Run, list[Part]], None]
    unpredicted: Callable[[Run, Iterable[Part]], pd.DataFrame]

    scorer: Callable[..., Callable[[Part], Scored]]
    """Takes a run in any state, the part that it trains on, `Parts` and `options`."""
    score_file: Callable[..., Scored]
    """Takes a path, the test part, the part trained on or None, `Parts` and `options`."""
    options: tuple[str, ...] = ()
    """The keywords that `evaluate` may pass to those two."""
    against: Callable[[Scored, Scored, str], Cell] | None = None
    """The first cell, with how it differs from the second, which has this name."""

    details: Callable[[Scored, Parts], Details]
    template: Path
    """Jinja, with the macros `key()` and `cell(entry, row)`."""


def named(name: Name) -> Task:
    return importlib.import_module(_MODULES[name]).TASK


def name_of(level: Level) -> Name:
    return "keypoints" if level == "keypoints" else "classes"


def of(level: Level) -> Task:
    return named(name_of(level))
