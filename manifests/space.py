"""The room that files take, and those that are no longer needed."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout


@dataclass(frozen=True)
class Waste:
    """Something that `clean` can remove."""

    kind: str
    path: Path
    bytes: int
    why: str
    remove: Callable[[], object]

    @classmethod
    def file(cls, kind: str, path: Path, why: str) -> "Waste":
        return cls(kind, path, size(path), why, lambda: path.unlink(missing_ok=True))


@dataclass(frozen=True)
class Kept:
    """Something that is stale, or may be, and stays."""

    path: Path
    why: str


def size(path: Path) -> int:
    """The bytes of a file, or of all in a folder. Links within it count as themselves."""
    total = 0
    with suppress(OSError):
        if not path.is_dir():
            return path.stat().st_size
        for entry in list(os.scandir(path)):
            with suppress(OSError):  # Another command may be replacing it.
                inner = entry.is_dir(follow_symlinks=False)
                total += size(Path(entry)) if inner else entry.stat(follow_symlinks=False).st_size
    return total


def folders(parent: Path) -> list[Path]:
    """Its subfolders, but for links, which may lead to anything."""
    return sorted(path for path in parent.glob("*") if path.is_dir() and not path.is_symlink())


@contextmanager
def if_free(path: Path) -> Iterator[bool]:
    """Hold a lock if nobody else does, and say whether we have it."""
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()
