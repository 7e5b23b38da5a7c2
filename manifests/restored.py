"""`restored/`: published manifests, each with where its pictures were found on this machine.

Their rows are in no source, so no alias, edit or seed of this workspace reaches them.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from manifests import parquet
from manifests.errors import MotorpoolError
from manifests.headers import Header, ManifestHeader
from manifests.schema import TEXT

if TYPE_CHECKING:
    from manifests.workspace import Workspace

FAMILIES = pa.schema([("digest", TEXT), ("family", pa.int64())])
"""Pictures that any group joins: the workspace's own, a publisher's, or one found between them."""


class RestoredHeader(Header):
    """Its `inputs` is the digest of the bundle."""

    manifest: ManifestHeader
    """As it was published."""
    downloads: tuple[str, ...]
    cut: tuple[str, ...]
    """The sources whose pictures were cut from videos, into `crops`."""

    @property
    def base(self) -> Path:
        """The folder that its files are relative to."""
        return Path(os.path.commonpath(self.downloads))


def folder(workspace: "Workspace") -> Path:
    return workspace.root / "restored"


def file(workspace: "Workspace", name: str) -> Path:
    return folder(workspace) / f"{name}.parquet"


def crops(workspace: "Workspace") -> Path:
    return folder(workspace) / "crops"


def families_file(workspace: "Workspace") -> Path:
    return workspace.root / "families.parquet"


def names(workspace: "Workspace") -> list[str]:
    return sorted(path.stem for path in folder(workspace).glob("[!.]*.parquet"))


def header(workspace: "Workspace", name: str) -> RestoredHeader:
    try:
        return parquet.read_header(file(workspace, name), RestoredHeader)
    except (MotorpoolError, ValueError) as error:
        raise MotorpoolError(
            f"{file(workspace, name)} is damaged, or was not written by `motorpool restore`.\n"
            "Delete it, and restore its bundle again."
        ) from error


def roots(workspace: "Workspace") -> dict[str, Path]:
    """For each source of a restored manifest, a folder that its paths can be relative to."""
    found: dict[str, Path] = {}
    for stored in (header(workspace, name) for name in names(workspace)):
        for source in stored.manifest.credits:
            found.setdefault(source, crops(workspace) if source in stored.cut else stored.base)
    return found


def downloads(workspace: "Workspace") -> Iterator[tuple[str, Path]]:
    """Each folder that was searched for pictures, with the manifest that it was searched for."""
    for name in names(workspace):
        yield from ((name, Path(place)) for place in header(workspace, name).downloads)
