"""The public functions. Each takes `workspace`, a folder, as the command takes `-w`.

Those that read manifests first bring them up to date, so that no result rests on an old label.
`**model` takes the keys of a study's `[model]` table.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from benchmarks.metrics.cells import Cell
from benchmarks.report import page
from benchmarks.studies import matrix as matrices
from benchmarks.studies import single
from benchmarks.studies import study as studies
from curation import duplicates
from curation import export as exports
from curation.recipes import build as builds
from curation.sources import ingest as ingests
from manifests.card import Card, card
from manifests.progress import log
from manifests.workspace import Workspace
from motorpool.overview import Status, overview

Place = str | os.PathLike[str]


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
    opened = Workspace.open(workspace, create=bool(downloads))
    planned = studies.load(
        opened, os.fspath(study), model
    )  # First, so that a mistake in it costs no time.
    ingested = ingests.ingest(opened, [Path(path) for path in downloads])
    deduped = duplicates.dedupe(opened)
    built = builds.build(opened)
    return Job(ingested, deduped, built, matrices.matrix(opened, planned), page.report(opened))


def demo(folder: Place = "demo", **model: Any) -> Job:
    """Draw synthetic cars into `folder`/downloads, and `run` them in `folder`/workspace."""
    from curation import synthetic

    downloads = Path(folder) / "downloads"
    if not downloads.exists():
        log.info("Drawing synthetic cars in %s", downloads)
        downloads.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as draft:  # So that a stopped drawing is not used.
            synthetic.write_downloads(Path(draft) / "downloads", per_model=30)
            (Path(draft) / "downloads").rename(downloads)
    model.setdefault("backbone", "resnet18.a1_in1k")  # Small, and it makes mistakes to look at.
    return run(downloads, workspace=Path(folder) / "workspace", **model)


def ingest(
    *paths: Place, kind: str | None = None, name: str | None = None, workspace: Place | None = None
) -> ingests.Ingested:
    """Read downloads, folders of downloads or tables; with no paths, the workspace's own again."""
    opened = Workspace.open(workspace, create=bool(paths))
    return ingests.ingest(opened, [Path(path) for path in paths], kind, name)


def dedupe(*, workspace: Place | None = None) -> duplicates.Duplicates:
    """Find the rows that show one photograph or one vehicle, within and across sources."""
    return duplicates.dedupe(Workspace.open(workspace))


def build(*recipes: str, workspace: Place | None = None) -> builds.Built:
    """Build the named recipes, or every one that the sources allow."""
    return builds.build(Workspace.open(workspace), recipes)


def manifest(name: str, *, workspace: Place | None = None) -> pd.DataFrame:
    """A manifest's rows."""
    return _current(workspace, name).manifest(name)


def audit(manifest: str, *, workspace: Place | None = None) -> Card:
    """A manifest's balance, leaks, label conflicts and differences from the published counts."""
    return card(_current(workspace, manifest), manifest)


def export(
    manifest: str, destination: Place, format: str, *, workspace: Place | None = None
) -> exports.Exported:
    """Write a manifest as `imagefolder`, `csv` or `coco`."""
    return exports.export(_current(workspace, manifest), manifest, Path(destination), format)


def train(manifest: str, *, workspace: Place | None = None, **model: Any) -> single.Trained:
    """Fine-tune (or with `method="probe"`, probe) on `MANIFEST` or `MANIFEST:SOURCE`."""
    return single.train(_current(workspace, manifest), manifest, model)


def evaluate(manifest: str, run: str | None = None, *, workspace: Place | None = None) -> Cell:
    """Score a run, by default the one trained on `manifest`, on that manifest's test rows."""
    return single.evaluate(_current(workspace, manifest), manifest, run)


def matrix(
    study: Place = "default", *, workspace: Place | None = None, **model: Any
) -> matrices.Matrix:
    """Train a study's runs and score each on each test set. A failed run is in `failures`."""
    opened = _current(workspace)
    return matrices.matrix(opened, studies.load(opened, os.fspath(study), model))


def report(*, workspace: Place | None = None) -> page.Report:
    """Write `reports/index.html`, and its tables as CSV. Trains nothing."""
    return page.report(_current(workspace))


def status(*, workspace: Place | None = None) -> Status:
    """What exists, what is stale, and what to do next. Changes nothing."""
    return overview(Workspace.open(workspace))


def _current(workspace: Place | None, *needed: str) -> Workspace:
    """The workspace, built. If a `needed` recipe gave no manifest, the error says why."""
    opened = Workspace.open(workspace)
    built = builds.build(opened)
    if rebuilt := [manifest for manifest in built.manifests if not manifest.up_to_date]:
        for manifest in rebuilt:
            moved = f"; {manifest.moved:,} rows changed split" if manifest.moved else ""
            log.info("Built %s%s", manifest.name, moved)
        for note in built.notes:
            log.info("%s", note)
    if absent := {name.partition(":")[0] for name in needed} - set(opened.manifest_names()):
        builds.build(opened, sorted(absent))
    return opened
