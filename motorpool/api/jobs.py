"""The functions that span the whole job."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.cluster import ranks
from benchmarks.report import page
from benchmarks.studies import matrix as matrices
from benchmarks.studies import single
from benchmarks.studies import study as studies
from curation import duplicates
from curation.recipes import build as builds
from curation.sources import ingest as ingests
from manifests.workspace import Workspace
from motorpool.api.opening import Place, pulled
from motorpool.overview import Status, overview


@dataclass(frozen=True)
class Job:
    """What each step of `run` gave."""

    ingest: ingests.Ingested
    dedupe: duplicates.Duplicates
    build: builds.Built
    matrix: matrices.Matrix
    report: page.Report


@dataclass(frozen=True)
class Demo(Job):
    keypoints: single.Trained


@ranks.together
def run(
    *downloads: Place, study: Place = "default", workspace: Place | None = None, **model: Any
) -> Job:
    """Ingest, dedupe, build, run a study and report, skipping what is up to date."""
    opened = pulled(workspace, create=bool(downloads))
    return Job(*_steps(opened, downloads, study, model), page.report(opened))


@ranks.together
def demo(folder: Place = "demo", **model: Any) -> Demo:
    """Draw synthetic cars into `folder`/downloads, and `run` them in `folder`/workspace.

    It also trains a small keypoint model, which takes the `backbone` and `weights` of `model`.
    """
    from curation.synthetic import demo as drawn

    downloads, opened = Path(folder) / "downloads", pulled(Path(folder) / "workspace", create=True)
    drawn.prepare(downloads, opened)
    model.setdefault("backbone", "resnet18.a1_in1k")  # Small, and it makes mistakes to look at.
    steps = _steps(opened, [downloads], "default", model)
    shared: dict[str, Any] = {key: model[key] for key in ("backbone", "weights") if key in model}
    keypoints = single.train(opened, "keypoints-19", {"recipe": "tiny", **shared})
    return Demo(*steps, page.report(opened), keypoints)


def status(*, workspace: Place | None = None) -> Status:
    """What exists, what is stale, and what to do next. It writes only to the cache."""
    return overview(Workspace.open(workspace))


def _steps(
    workspace: Workspace, downloads: Sequence[Place], study: Place, model: dict[str, Any]
) -> tuple[ingests.Ingested, duplicates.Duplicates, builds.Built, matrices.Matrix]:
    # First, so that a mistake in it costs no time.
    planned = studies.load(workspace, os.fspath(study), model)
    ingested = ingests.ingest(workspace, [Path(path) for path in downloads])
    deduped = duplicates.dedupe(workspace)
    built = builds.build(workspace)
    return ingested, deduped, built, matrices.matrix(workspace, planned)
