"""Finding the downloads in a folder, however deep they were unpacked."""

from dataclasses import dataclass, replace
from pathlib import Path

from curation.sources import folders
from curation.sources.kinds import DATASETS, FOLDERS, VIDEOS
from curation.sources.listing import Folder
from curation.taxonomy import Taxonomy


@dataclass(frozen=True)
class Download:
    kind: str
    root: Folder
    folder_name: str
    """What its owner called it."""
    table: str | None = None


def find(top: Folder, taxonomy: Taxonomy, known: dict[Path, str]) -> list[Download]:
    """The downloads at or below `top`. A root in `known` keeps the kind it was read as."""
    found = _search(top, taxonomy, known)
    if not found and top.pictures:
        found = [(FOLDERS, top)]
    roots = [root.path for _, root in found]
    return [Download(kind, root, _name(top.path, root.path, roots)) for kind, root in found]


def force(top: Folder, kind: str, taxonomy: Taxonomy) -> Download:
    """`top` as one download of `kind`, less any folders that only wrap it."""
    below = (folder for _, folder in top.walk() if DATASETS[kind].recognises(folder))
    root = next(below, None) if kind in DATASETS else top if kind in VIDEOS else None
    if root is None:
        root = top
        while len(root.picture_folders) == 1 and not folders.class_folders(root, taxonomy):
            root = root.picture_folders[0]
    return Download(kind, root, _name(top.path, root.path, [root.path]))


def _search(folder: Folder, taxonomy: Taxonomy, known: dict[Path, str]) -> list[tuple[str, Folder]]:
    kind = known.get(folder.path) or _dataset(folder)
    if videos := _videos(folder, kind, known):
        beside = (inner for name, inner in folder.folders.items() if name not in videos[1].folders)
        return [videos, *(found for inner in beside for found in _search(inner, taxonomy, known))]
    if kind in DATASETS:
        # It may have been unpacked again, further in.
        below = (inner for _, inner in folder.walk() if DATASETS[kind].recognises(inner))
        deeper = next(below, folder)
        return [(kind, deeper if deeper.picture_count == folder.picture_count else folder)]
    classes = {
        inner.name
        for inner in folders.class_folders(folder, taxonomy)
        if inner.path not in known and not _holds_dataset(inner)
    }
    inside = {
        name: found
        for name, inner in folder.folders.items()
        if name not in classes and (found := _search(inner, taxonomy, known))
    }
    found = [download for downloads in inside.values() for download in downloads]
    # Beside whole downloads, a stray folder of pictures is a class only if it names a make.
    named = any(
        taxonomy.resolve(name).make or folders.split_of(name) or not folder.folders[name].pictures
        for name in classes
    )
    rest = {name: inner for name, inner in folder.folders.items() if name not in inside}
    emptied = found and not any(inner.picture_count for inner in rest.values())
    if (kind == FOLDERS and not emptied) or (classes and (named or not found)):
        found.append((FOLDERS, replace(folder, folders=rest)))
    return found


def _videos(folder: Folder, kind: str | None, known: dict[Path, str]) -> tuple[str, Folder] | None:
    """The videos in `folder`, less those that are a source already and must keep their ids."""
    if kind is not None and kind not in VIDEOS:
        return None
    if folder.folders:
        taken = {path for root in known for path in (root, *root.parents)}
        free = {name: inner for name, inner in folder.folders.items() if inner.path not in taken}
        folder = replace(folder, folders=free)
    for name in [kind] if kind else VIDEOS:
        if claim := VIDEOS[name].claim(folder, known=name == kind):
            return name, claim
    return None


def _holds_dataset(folder: Folder) -> bool:
    """A split or a shelf may hold VMMRdb's class folders, but no dataset with label files."""
    if folders.split_of(folder.name) or folders.is_shelf(folder.name):
        kinds = (_dataset(inner) for _, inner in folder.walk())
        return any(kind not in (None, "vmmrdb", "frontal103") for kind in kinds)
    return _dataset(folder) is not None or _videos(folder, None, {}) is not None


def _dataset(folder: Folder) -> str | None:
    return next((kind for kind, reader in DATASETS.items() if reader.recognises(folder)), None)


def _name(top: Path, root: Path, roots: list[Path]) -> str:
    """The outermost telling name among the folders that hold this download and no other."""
    chain = [path for path in (*reversed(root.parents), root) if top in path.parents]
    others = [other for other in roots if other != root]
    own = [path for path in chain if not any(other.is_relative_to(path) for other in others)]
    fallback = root if others else top
    return next((path.name for path in own if not folders.is_wrapper(path.name)), fallback.name)
