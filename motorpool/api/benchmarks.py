"""From manifests to the report."""

import os
from typing import Any

from benchmarks.metrics.cells import Cell
from benchmarks.report import page
from benchmarks.studies import matrix as matrices
from benchmarks.studies import single
from benchmarks.studies import study as studies
from motorpool.api.opening import Place, current


def train(manifest: str, *, workspace: Place | None = None, **model: Any) -> single.Trained:
    """Fine-tune (or with `method="probe"`, probe) on `MANIFEST` or `MANIFEST:SOURCE`."""
    return single.train(current(workspace, manifest), manifest, model)


def evaluate(manifest: str, run: str | None = None, *, workspace: Place | None = None) -> Cell:
    """Score a run, by default the one trained on `manifest`, on that manifest's test rows."""
    return single.evaluate(current(workspace, manifest), manifest, run)


def matrix(
    study: Place = "default", *, workspace: Place | None = None, **model: Any
) -> matrices.Matrix:
    """Train a study's runs and score each on each test set. A failed run is in `failures`."""
    opened = current(workspace)
    return matrices.matrix(opened, studies.load(opened, os.fspath(study), model))


def report(*, workspace: Place | None = None) -> page.Report:
    """Write `reports/index.html`, and its tables as CSV. Trains nothing."""
    return page.report(current(workspace))
