"""From downloads to manifests."""

from pathlib import Path

import pandas as pd

from curation import duplicates
from curation import export as exports
from curation.recipes import build as builds
from curation.sources import ingest as ingests
from manifests.card import Card, card
from motorpool.api.opening import Place, current, pulled


def ingest(
    *paths: Place, kind: str | None = None, name: str | None = None, workspace: Place | None = None
) -> ingests.Ingested:
    """Read downloads, folders of downloads or tables; with no paths, the workspace's own again."""
    opened = pulled(workspace, create=bool(paths))
    return ingests.ingest(opened, [Path(path) for path in paths], kind, name)


def dedupe(*, workspace: Place | None = None) -> duplicates.Duplicates:
    """Find the rows that show one photograph or one vehicle, within and across sources."""
    return duplicates.dedupe(pulled(workspace))


def build(*recipes: str, workspace: Place | None = None) -> builds.Built:
    """Build the named recipes, or every one that the sources allow."""
    return builds.build(pulled(workspace), recipes)


def manifest(name: str, *, workspace: Place | None = None) -> pd.DataFrame:
    """A manifest's rows."""
    return current(workspace, name).manifest(name)


def audit(manifest: str, *, workspace: Place | None = None) -> Card:
    """A manifest's balance, leaks, label conflicts and differences from the published counts.

    For keypoints: the count of each point, box areas, and likely mistakes by geometry.
    """
    return card(current(workspace, manifest), manifest)


def export(
    manifest: str, destination: Place, format: str, *, workspace: Place | None = None
) -> exports.Exported:
    """Write a manifest as `imagefolder`, `csv`, `coco`, `yolo` or `cvat`."""
    return exports.export(current(workspace, manifest), manifest, Path(destination), format)
