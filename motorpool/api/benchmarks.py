"""From manifests to the report."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, overload

from benchmarks.cluster import ranks
from benchmarks.cluster.running import Where
from benchmarks.metrics.cells import Cell
from benchmarks.report import page
from benchmarks.studies import listing, single
from benchmarks.studies import matrix as matrices
from benchmarks.studies.study import load
from manifests.workspace import Workspace
from motorpool.api.opening import Place, current


@ranks.together
def train(manifest: str, *, workspace: Place | None = None, **model: Any) -> single.Trained:
    """Fine-tune (or with `method="probe"`, probe) on `MANIFEST` or `MANIFEST:SOURCE`."""
    return single.train(current(workspace, manifest), manifest, model)


def evaluate(
    manifest: str,
    run: str | None = None,
    *,
    predictions: Place | None = None,
    trained_on: str | None = None,
    against: str | None = None,
    threshold: float | None = None,
    alpha: float | None = None,
    workspace: Place | None = None,
) -> Cell:
    """Score a run, by default the one trained on `manifest`, on that manifest's test rows.

    With `predictions`, score that file instead; its leaks are checked only if `trained_on` names a
    manifest. `against` is a run to compare with class by class, `threshold` a least confidence to
    add to `coverage`, and `alpha` is for keypoints.
    """
    opened = current(workspace, *filter(None, (manifest, trained_on)))
    file = None if predictions is None else Path(predictions).expanduser()
    return single.evaluate(
        opened, manifest, run, file, trained_on, against, threshold=threshold, alpha=alpha
    )


@overload
def matrix(
    study: Place = ..., *, dry_run: Literal[False] = ..., **options: Any
) -> matrices.Matrix: ...
@overload
def matrix(study: Place = ..., *, dry_run: Literal[True], **options: Any) -> matrices.DryRun: ...
@ranks.together
def matrix(
    study: Place = "default",
    *,
    on: str | Sequence[str] = (),
    only: str | Sequence[str] = (),
    seeds: int | None = None,
    dry_run: bool = False,
    slurm: bool | Mapping[str, object] = False,
    workers: int | None = None,
    workspace: Place | None = None,
    **model: Any,
) -> matrices.Matrix | matrices.DryRun:
    """Train a study's runs and score each on each test set. A failed run is in `failures`.

    `on` points the study at other manifests, each as `NEW` or `OLD=NEW`, and `only` names the
    variants to run. `dry_run` lists the runs and estimates their time. `slurm` is True or
    sbatch's long options, and `workers` is the most runs at once.
    """
    opened = current(workspace)
    on, only = ([each] if isinstance(each, str) else each for each in (on, only))
    request = load(opened, os.fspath(study), model, on, only, seeds)
    if dry_run:
        return matrices.dry_run(opened, request)
    return matrices.matrix(opened, request, Where.asked(slurm, workers))


def studies(*, workspace: Place | None = None) -> tuple[listing.Listed, ...]:
    """The built-in studies and the workspace's own, with the manifests that each still needs."""
    opened = Workspace.open(workspace, create=workspace is None)
    return listing.listing(opened if opened.settings_file.exists() else None)


def report(*, workspace: Place | None = None) -> page.Report:
    """Write `reports/index.html`, and its tables as CSV and LaTeX. Trains nothing."""
    return page.report(current(workspace))
