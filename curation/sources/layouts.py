"""What the readers share: finding the parts of a download, or saying that it lacks one."""

from collections.abc import Collection, Iterator

from curation.sources.listing import Folder
from manifests.errors import MotorpoolError

STRAY_SHARE = 0.05


def stands_alone(root: Folder, own: Collection[str]) -> bool:
    """Whether the subfolders named `own` hold the pictures, bar a few samples or figures.

    Otherwise `root` holds other downloads too, and a reader that claimed it would hide them.
    """
    others = sum(folder.picture_count for folder in root.folders.values() if folder.name not in own)
    return others <= STRAY_SHARE * root.picture_count


def pictures_under(root: Folder, path: str) -> Iterator[str]:
    """The paths from `root` of the pictures below `path`, at any depth."""
    folder = root.at(path)
    for prefix, below in folder.walk(f"{path}/") if folder else ():
        for name in below.pictures:
            yield prefix + name


def incomplete(
    root: Folder, lacks: str, remedy: str = "Unpack the whole archive"
) -> MotorpoolError:
    return MotorpoolError(
        f"{root.path} has no {lacks}.\n{remedy}, then run `motorpool ingest` again."
    )
