"""The demo's downloads: photographs, keypoints, and a drive that simulated labellers name."""

from pathlib import Path
from tempfile import TemporaryDirectory

from curation.sources.ingest import ingest
from curation.synthetic import drives, labellers, points
from curation.synthetic.downloads import write_downloads
from curation.synthetic.layouts import MARKER
from manifests.progress import log
from manifests.workspace import Workspace

_DRIVE = "synthetic_drive"


def prepare(downloads: Path, workspace: Workspace) -> None:
    """Draw `downloads` unless they are there, and label the drive in `workspace`."""
    passers = drives.traffic(vehicles=40)
    if not downloads.exists():
        log.info("Drawing synthetic cars in %s", downloads)
        downloads.parent.mkdir(parents=True, exist_ok=True)
        # In a draft, so that a stopped drawing is not used.
        with TemporaryDirectory(dir=downloads.parent) as temporary:
            draft = Path(temporary) / "downloads"
            write_downloads(draft, per_model=30)
            points.write_keypoint_download(draft / "synthetic_keypoints", count=200)
            drives.write_drive(draft / _DRIVE, passers)
            draft.rename(downloads)
    for source in ingest(workspace, [downloads]).sources:
        if source.root.name == _DRIVE and (source.root / MARKER).exists():
            labellers.label(workspace, source.name, passers)
