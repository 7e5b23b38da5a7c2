"""The fingerprints, previews and restored crops that no row needs any more."""

import re
from collections.abc import Iterator

import pandas as pd

from curation.publishing import families, placing
from curation.scan import cache
from manifests import parquet, restored, space
from manifests.space import Waste
from manifests.workspace import Workspace

_PART = re.compile(r"[0-9a-f]{32}-[0-9a-f]{8}\.arrow")
_PICTURE = re.compile(r"[0-9a-f]{64}\.(png|jpg)")


def used_digests(workspace: Workspace) -> pd.Index:
    """Of every picture of a source or a restored manifest."""
    columns = [workspace.vehicles(["digest"])["digest"]]
    for name in restored.names(workspace):
        found = parquet.read(restored.file(workspace, name), placing.STORED, ["here"])
        columns.append(parquet.to_frame(found)["here"].dropna())
    return pd.Index(pd.concat(columns).unique())


def waste(workspace: Workspace, used: pd.Index) -> Iterator[Waste]:
    """The caller holds the workspace's lock. Ingest itself drops a source's old fingerprints."""
    sources = {*workspace.downloads(), *(families.SCANNED + n for n in restored.names(workspace))}
    for source in space.folders(workspace.cache / "scan"):
        for folder in space.folders(source):
            if source.name not in sources:
                why = f"{source.name} is not a source"
            elif not cache.recipe().startswith(folder.name):
                why = "made by another version"
            else:
                continue
            parts = (path for path in sorted(folder.iterdir()) if _PART.fullmatch(path.name))
            yield from (Waste.file("fingerprints", path, why) for path in parts)
    folders = {
        "previews": workspace.cache / "previews",
        "restored crops": restored.crops(workspace),
    }
    for kind, folder in folders.items():
        for path in sorted(folder.glob("*")):
            if _PICTURE.fullmatch(path.name) and path.stem not in used:
                yield Waste.file(kind, path, "no row has their pictures")
