"""Opening a workspace with its manifests up to date."""

import os

from curation.recipes import build as builds
from curation.review import pending, pulling
from manifests.progress import log
from manifests.workspace import Workspace

Place = str | os.PathLike[str]


def pull(*, workspace: Place | None = None) -> pulling.Pulled:
    """Add the fixes made in FiftyOne so far to the edit log. An open App stays open."""
    return pulling.pull(Workspace.open(workspace))


def pulled(workspace: Place | None, create: bool = False) -> Workspace:
    """The workspace, with every fix made in FiftyOne so far in its edit log."""
    opened = Workspace.open(workspace, create)
    if not pending.desks(opened):
        return opened
    if not all(opened.source_file(name).exists() for name in opened.downloads()):
        # Only `ingest` can go on from here, and a pull needs the rows that it reads.
        log.info("The fixes made in FiftyOne are kept, for the first command after `ingest`.")
    else:
        found = pulling.pull(opened)
        if found.edits:
            log.info("Pulled %s edits from FiftyOne", f"{found.edits:,}")
        for change in found.unsaved:
            log.warning("Not saved: %s", change)
    return opened


def current(workspace: Place | None, *needed: str) -> Workspace:
    """The workspace, built. If a `needed` recipe gave no manifest, the error says why."""
    opened = pulled(workspace)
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
