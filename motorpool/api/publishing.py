"""Sharing a manifest without its pictures."""

from pathlib import Path

from curation.publishing import publish as publishing
from curation.publishing import restore as restoring
from motorpool.api.opening import Place, current, pulled


def publish(
    manifest: str, to: Place | None = None, *, workspace: Place | None = None
) -> publishing.Published:
    """Write a manifest as one file with no pixels, local paths or labellers' names.

    `to` is a file or a folder; by default it is `MANIFEST.motorpool`, here.
    """
    opened = current(workspace, manifest)
    return publishing.publish(opened, manifest, None if to is None else Path(to))


def restore(
    bundle: Place, *downloads: Place, name: str | None = None, workspace: Place | None = None
) -> restoring.Restored:
    """Rebuild a published manifest from one's own downloads, and list the pictures not found."""
    folders = [Path(each) for each in downloads]
    return restoring.restore(pulled(workspace, create=True), Path(bundle), folders, name)
