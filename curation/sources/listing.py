"""The files of a download, listed once so that recognising and reading never walk the disk."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from manifests.errors import MotorpoolError
from manifests.pictures import SUFFIXES

MAX_DEPTH = 40
_SYSTEM_NAMES = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "@eadir", "icon\r"}
_SYSTEM_NAMES |= {"$recycle.bin", "system volume information", "lost+found", "__pycache__"}
_PICTURE_ENDINGS = tuple(SUFFIXES)


def is_system(name: str) -> bool:
    """Whether an operating system or a tool, and not the dataset's maker, left this entry."""
    return name.startswith(".") or name.lower() in _SYSTEM_NAMES


def is_picture(name: str) -> bool:
    return name.lower().endswith(_PICTURE_ENDINGS)


@dataclass
class Folder:
    path: Path
    files: list[str] = field(default_factory=list)
    folders: dict[str, "Folder"] = field(default_factory=dict)
    system: list[str] = field(default_factory=list)
    """Entries such as `__MACOSX` and `Thumbs.db`, which are not looked into."""
    unlisted: dict[str, str] = field(default_factory=dict)
    """Subfolders that could not be listed, with the reason."""

    @property
    def name(self) -> str:
        return self.path.name

    @cached_property
    def pictures(self) -> list[str]:
        """The names of the pictures directly in this folder."""
        return [name for name in self.files if is_picture(name)]

    @cached_property
    def picture_count(self) -> int:
        """How many pictures it holds, at any depth."""
        return len(self.pictures) + sum(folder.picture_count for folder in self.folders.values())

    @property
    def picture_folders(self) -> list["Folder"]:
        """The subfolders that hold pictures, at any depth."""
        return [folder for folder in self.folders.values() if folder.picture_count]

    def at(self, path: str) -> "Folder | None":
        """The folder at a relative path, if there is one."""
        folder: Folder | None = self
        for name in filter(None, path.split("/")):
            folder = folder.folders.get(name) if folder else None
        return folder

    def has(self, path: str) -> bool:
        """Whether there is a file at a relative path."""
        parent, _, name = path.rpartition("/")
        folder = self.at(parent)
        return folder is not None and name in folder._file_set

    def walk(self, prefix: str = "") -> Iterator[tuple[str, "Folder"]]:
        """This folder and all below it, each with its prefix: "", "a/", "a/b/" and so on."""
        yield prefix, self
        for name, folder in self.folders.items():
            yield from folder.walk(f"{prefix}{name}/")

    @cached_property
    def _file_set(self) -> frozenset[str]:
        return frozenset(self.files)


def list_folder(path: Path, skip: Path | None = None) -> Folder:
    """List `path` in sorted order, following links, but not into `skip` or round in circles."""
    return _list(path, (path.resolve(),), skip)


def _list(path: Path, above: tuple[Path, ...], skip: Path | None) -> Folder:
    if len(above) > MAX_DEPTH:
        raise MotorpoolError(f"{path} is nested deeper than the limit of {MAX_DEPTH} folders.")
    folder = Folder(path)
    with os.scandir(path) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    for entry in entries:
        if is_system(entry.name):
            folder.system.append(entry.name)
            continue
        try:
            if not entry.is_dir():
                folder.files.append(entry.name)
                continue
            real = Path(entry.path).resolve() if entry.is_symlink() else above[-1] / entry.name
            if any(ancestor.is_relative_to(real) for ancestor in above):
                folder.unlisted[entry.name] = "a link to a folder above it"
            elif real != skip:
                folder.folders[entry.name] = _list(path / entry.name, (*above, real), skip)
        except OSError as error:
            folder.unlisted[entry.name] = f"cannot be listed: {error.strerror}"
    return folder
