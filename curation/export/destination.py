"""The folder that an export goes to: never a download, never in use, and whole or empty."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from manifests import restored
from manifests.errors import MotorpoolError
from manifests.files import write_text
from manifests.space import if_free
from manifests.workspace import Workspace

DRAFT = ".unfinished"
_LOCK, _MOVING = ".lock", ".moving"
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"}


def outside_downloads(workspace: Workspace, destination: Path) -> Path:
    """`destination` as an absolute path, unless it is in a download."""
    written = Path(os.path.abspath(destination.expanduser()))  # noqa: PTH100 (keeps links' names)
    # A link may lead into a download, or from inside one to a class folder kept elsewhere.
    ways = {path.resolve() for path in (written, *written.parents)}
    for name, root in _downloads(workspace):
        root = root.resolve()
        # Ingest never looks into the workspace, so one kept inside a download is no part of it.
        own = workspace.root.is_relative_to(root) and workspace.root in ways
        if not own and any(way.is_relative_to(root) for way in ways):
            raise MotorpoolError(
                f"{written} is inside the download {name}, and downloads are never written to.\n"
                f"Name a place outside {root}."
            )
    return written


def _downloads(workspace: Workspace) -> Iterator[tuple[str, Path]]:
    """A table may lie in a project's or a home folder, so only its pictures' folders count."""
    yield from restored.downloads(workspace)
    roots = workspace.roots()
    for name, source in workspace.settings().sources.items():
        root = roots[name]
        if source.table is None:
            yield name, root
        else:
            paths = workspace.vehicles(["path"], [name])["path"]
            tops = paths.str.extract(r"^((?:\.\./)*(?:[^/]+/)?)", expand=False).unique()
            yield from ((name, root / top) for top in tops)


@contextmanager
def filling(destination: Path) -> Iterator[Path]:
    """Yield a hidden folder, whose contents move up into `destination` if the block succeeds.

    The draft is inside, because `destination` may be a mount point or the current folder.
    """
    draft = destination / DRAFT
    made: list[Path] = []
    try:
        if not draft.is_dir():
            _check_unused(destination)
        made = [path for path in (destination, *destination.parents) if not path.exists()]
        draft.mkdir(parents=True, exist_ok=True)
        with if_free(draft / _LOCK) as free:
            if not free:
                raise MotorpoolError(
                    f"{destination} holds an export that is still running.\n"
                    "Wait for it, or name another folder."
                )
            _undo_killed(draft)
            try:
                _check_unused(destination)
                yield draft
                _move_up(draft)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
        shutil.rmtree(draft, ignore_errors=True)  # NFS keeps a file while it is locked.
    except OSError as error:
        raise MotorpoolError(
            f"Cannot export to {destination}: {error.strerror or error}.\n"
            "Choose a folder that you can write to, on a disk with enough room."
        ) from error
    finally:
        for path in made:
            with suppress(OSError):  # Only an empty folder goes.
                path.rmdir()


def _undo_killed(draft: Path) -> None:
    """Remove what a killed export wrote, with whatever it had already moved up."""
    moving = json.loads((draft / _MOVING).read_bytes()) if (draft / _MOVING).exists() else []
    for entry in list(draft.parent.iterdir()):
        if entry.name in moving and not (draft / entry.name).exists():
            entry.rename(draft / entry.name)
    (draft / _MOVING).unlink(missing_ok=True)
    for entry in list(draft.iterdir()):
        if entry.is_dir():
            shutil.rmtree(entry)
        elif entry.name != _LOCK:
            entry.unlink()


def _check_unused(destination: Path) -> None:
    if not destination.exists():
        return
    if not destination.is_dir():
        raise MotorpoolError(f"{destination} is a file. Name a new or empty folder.")
    names = sorted({entry.name for entry in destination.iterdir()} - _LITTER - {DRAFT})
    if names:
        raise MotorpoolError(
            f"{destination} already holds {names[0]}, and an export never overwrites or joins "
            "other files.\nName a new or empty folder."
        )


def _move_up(draft: Path) -> None:
    """Pictures arrive before the files that list them. If one move fails, all are undone."""
    entries = sorted(draft.iterdir(), key=lambda path: (path.is_file(), path.name == "annotations"))
    entries = [entry for entry in entries if entry.name != _LOCK]
    write_text(draft / _MOVING, json.dumps([entry.name for entry in entries]))
    try:
        for entry in entries:
            entry.rename(draft.parent / entry.name)
    except BaseException:
        for entry in entries:
            if not entry.exists():
                (draft.parent / entry.name).rename(entry)
        raise
