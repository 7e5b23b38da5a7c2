"""`status`: curation's and benchmarks' states side by side, and the command that comes next."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks import status
from benchmarks.data.parts import Parts
from benchmarks.report import page
from curation.recipes import build
from curation.review import pending
from manifests.workspace import Workspace


@dataclass(frozen=True)
class SourceState:
    name: str
    kind: str
    root: Path
    present: bool
    rows: int
    rejects: int


@dataclass(frozen=True)
class ManifestState:
    name: str
    rows: int
    classes: int
    digest: str
    partial: bool
    stale: bool


@dataclass(frozen=True)
class Status:
    workspace: Path
    sources: tuple[SourceState, ...]
    manifests: tuple[ManifestState, ...]
    runs: tuple[status.RunState, ...]
    reviews: tuple[str, ...]
    """A sentence for each review whose fixes may not be in the edit log yet."""
    report: Path | None
    report_stale: bool
    next: str | None


def overview(workspace: Workspace) -> Status:
    roots, stale = workspace.roots(), build.stale(workspace)
    sources = tuple(
        SourceState(name, h.kind, roots[name], roots[name].is_dir(), h.rows, h.rejects)
        for name, h in workspace.sources().items()
    )
    manifests = tuple(
        ManifestState(
            h.name,
            sum(h.splits.values()),
            len(h.classes),
            h.digest,
            bool(h.partial),
            h.name in stale,
        )
        for h in map(workspace.manifest_header, workspace.manifest_names())
    )
    parts = Parts(workspace)
    runs, study = status.runs(parts), status.unfinished_study(parts)
    report = workspace.reports / "index.html"
    report_stale = bool(stale) or not sources or not page.is_current(workspace)
    steps = {
        "motorpool ingest DOWNLOADS": not sources,
        f"mount the missing downloads, or change `downloads` in {workspace.settings_file}": any(
            not source.present for source in sources
        ),
        "motorpool build": bool(stale),
        study or "motorpool matrix": bool(study) or (not runs and report_stale),
        "motorpool report": report_stale,
    }
    return Status(
        workspace=workspace.root,
        sources=sources,
        manifests=manifests,
        runs=runs,
        reviews=tuple(pending.reviews(workspace)),
        report=report if report.exists() else None,
        report_stale=report_stale,
        next=next((step for step, due in steps.items() if due), None),
    )
