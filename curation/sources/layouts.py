"""What the readers share: finding the parts of a download, or saying that it lacks one."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from curation.sources.listing import Folder
from manifests.documents import read_text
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


def listed(root: Folder, files: Sequence[str]) -> list[list[str]]:
    """The pictures on each side of a split, from files whose lines start with a path."""
    sides = []
    seen: dict[str, str] = {}
    for file in files:
        if not root.has(file):
            raise incomplete(root, f"{file}, which is one side of its official split")
        lines = read_text(root.path / file).replace("\\", "/").splitlines()
        sides.append(list(dict.fromkeys(line.split()[0] for line in lines if line.strip())))
        for path in sides[-1]:
            if seen.setdefault(path, file) != file:
                raise altered(root.path / file, f"lists {path}, and so does {seen[path]}")
    return sides


def class_name(names: Sequence[str | None], number: Any, file: Path, whose: str) -> str:
    """The name of a class that is numbered from 1."""
    name = names[int(number) - 1] if number in range(1, len(names) + 1) else None
    if not isinstance(name, str):
        raise altered(file, f"gives no name for class {number}, which is that of {whose}")
    return name


def incomplete(
    root: Folder, lacks: str, remedy: str = "Unpack the whole archive"
) -> MotorpoolError:
    return MotorpoolError(
        f"{root.path} has no {lacks}.\n{remedy}, then run `motorpool ingest` again."
    )


def altered(file: Path, cause: str) -> MotorpoolError:
    return MotorpoolError(
        f"{file} {cause}.\n"
        "Put back the files as they were published, then run `motorpool ingest` again."
    )
