"""The functions that span the whole job."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.report import page
from benchmarks.studies import matrix as matrices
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


def run(
    *downloads: Place, study: Place = "default", workspace: Place | None = None, **model: Any
) -> Job:
    """Ingest, dedupe, build, run a study and report, skipping what is up to date."""
    opened = pulled(workspace, create=bool(downloads))
    # First, so that a mistake in it costs no time.
    planned = studies.load(opened, os.fspath(study), model)
    ingested = ingests.ingest(opened, [Path(path) for path in downloads])
    deduped = duplicates.dedupe(opened)
    built = builds.build(opened)
    return Job(ingested, deduped, built, matrices.matrix(opened, planned), page.report(opened))


def demo(folder: Place = "demo", **model: Any) -> Job:
    """Draw synthetic cars into `folder`/downloads, and `run` them in `folder`/workspace."""
    from curation.synthetic import demo as drawn

    downloads, workspace = Path(folder) / "downloads", Path(folder) / "workspace"
    drawn.prepare(downloads, pulled(workspace, create=True))
    model.setdefault("backbone", "resnet18.a1_in1k")  # Small, and it makes mistakes to look at.
    return run(downloads, workspace=workspace, **model)


def status(*, workspace: Place | None = None) -> Status:
    """What exists, what is stale, and what to do next. Changes nothing."""
    return overview(Workspace.open(workspace))
