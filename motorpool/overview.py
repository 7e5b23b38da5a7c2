"""`status`: curation's and benchmarks' states side by side, and the command that comes next."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks import status
from benchmarks.data.parts import Parts
from benchmarks.report import page
from curation.recipes import build
from curation.review import pending
from manifests import restored, space
from manifests.workspace import VIDEO_KINDS, Workspace
from motorpool.foresight import foreseen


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
    cache_bytes: int
    runs_bytes: int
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
    if due := status.trained_on(workspace).intersection(stale):
        runs, study = status.runs(Parts(foreseen(workspace, due))), None  # A build comes first.
    else:
        progress = status.progress(workspace)
        runs, study = progress.runs, progress.study
    report = workspace.reports / "index.html"
    empty = not sources and not restored.names(workspace)
    report_stale = bool(stale) or empty or not page.is_current(workspace)
    steps = {
        "motorpool ingest DOWNLOADS": empty,
        "mount the missing downloads, or `motorpool restore` again where they are now": any(
            not folder.is_dir() for _, folder in restored.downloads(workspace)
        ),
        f"mount the missing downloads, or change `downloads` in {workspace.settings_file}": any(
            not source.present for source in sources
        ),
        "motorpool build": bool(stale),
        study or _first_step(workspace, sources): bool(study) or (not runs and report_stale),
        "motorpool report": report_stale,
    }
    return Status(
        workspace=workspace.root,
        sources=sources,
        manifests=manifests,
        runs=runs,
        reviews=tuple(pending.reviews(workspace)),
        cache_bytes=space.size(workspace.cache),
        runs_bytes=space.size(workspace.runs),
        report=report if report.exists() else None,
        report_stale=report_stale,
        next=next((step for step, due in steps.items() if due), None),
    )


def _first_step(workspace: Workspace, sources: tuple[SourceState, ...]) -> str:
    """Where no study has been run."""
    levels = {workspace.manifest_header(name).level for name in workspace.manifest_names()}
    if not levels and (drives := [source for source in sources if source.kind in VIDEO_KINDS]):
        name = "prevention" if drives[0].kind == "prevention" else drives[0].name
        return f"motorpool review {name}-models"
    return "motorpool matrix keypoints" if levels == {"keypoints"} else "motorpool matrix"
