"""Naming a download, and recording in `motorpool.toml` where it is."""

import re
import unicodedata
from collections.abc import Collection
from pathlib import Path

from curation.sources.discovery import Download
from curation.sources.kinds import PUBLISHED, VIDEOS
from curation.video import step
from curation.video.clips import Clip
from manifests import digests
from manifests.documents import read_text
from manifests.errors import MotorpoolError
from manifests.files import write_text
from manifests.workspace import NAME_PATTERN, Workspace

_RESERVED = re.compile(r"fusion|thesis(-.*)?", re.IGNORECASE)
_SAMPLE = 20


def choose_name(
    workspace: Workspace, download: Download, asked: str | None, taken: Collection[str]
) -> str:
    """The name it already has, here or before it moved; else its dataset's; else its folder's.

    A name never passes to other pictures, since edits are made to the rows of a name.
    """
    settings, roots = workspace.settings(), workspace.downloads()
    if asked is not None and (not re.fullmatch(NAME_PATTERN, asked) or _RESERVED.fullmatch(asked)):
        raise MotorpoolError(
            f"A source cannot be called {asked!r}. Use up to 80 letters, digits, '_' and '-', "
            "other than `fusion` and `thesis`."
        )
    for name, root in roots.items():
        if (root, settings.sources[name].table) == (download.root.path, download.table):
            if asked not in (None, name):
                raise MotorpoolError(
                    f"{root} is already the source {name}.\nTo rename it, take {name} out of "
                    f"{workspace.settings_file} first. Edits to its rows will no longer apply."
                )
            return name
    wishes = [asked] if asked else _wishes(download)
    for name, root in roots.items():
        may_have_moved = name in wishes or (not asked and not root.exists())
        if may_have_moved and name not in taken and _holds(workspace, name, download):
            return name
    used = {name.casefold() for name in roots}
    for name in wishes:
        if name.casefold() not in used:
            return name
    raise MotorpoolError(
        f"{download.root.path} would be called {wishes[-1]}, but another source is.\n"
        f"Ingest it with `--name`, or take the other out of {workspace.settings_file}."
    )


def record(workspace: Workspace, name: str, download: Download, downloads: Path) -> None:
    """Store the source's place, relative to `downloads` if that holds most of the sources."""
    settings, roots = workspace.settings(), workspace.downloads()
    if roots.get(name) == download.root.path and settings.sources[name].kind == download.kind:
        return
    import tomlkit  # Keeps the user's comments.

    roots[name] = download.root.path
    before = [workspace.root / Path(settings.downloads).expanduser()] if settings.downloads else []
    base = max([*before, downloads], key=lambda b: sum(r.is_relative_to(b) for r in roots.values()))
    document = tomlkit.parse(read_text(workspace.settings_file))
    document["downloads"] = str(base)
    sources = document.setdefault("sources", tomlkit.table(is_super_table=True))
    sources[name] = {"kind": download.kind} | ({"table": download.table} if download.table else {})
    for source, root in roots.items():
        path = root.relative_to(base) if root.is_relative_to(base) else root
        sources[source]["path"] = path.as_posix()
    write_text(workspace.settings_file, tomlkit.dumps(document))


def _wishes(download: Download) -> list[str]:
    words = unicodedata.normalize("NFC", download.folder_name)
    own = re.sub(r"[^\w-]+", "_", words).strip("_-")[:70] or "source"
    if _RESERVED.fullmatch(own):
        own = f"my_{own}"
    return [download.kind, own] if download.kind in PUBLISHED else [own]


def _holds(workspace: Workspace, name: str, download: Download) -> bool:
    """Whether most of a sample of the source's pictures are in `download`, unchanged."""
    if workspace.settings().sources[name].table != download.table:
        return False
    if not workspace.source_file(name).exists():
        return not workspace.downloads()[name].exists() and name in _wishes(download)
    if (kind := workspace.settings().sources[name].kind) in VIDEOS:
        return kind == download.kind and _has_the_clips(workspace, name, download)
    sample = workspace.vehicles(["path", "digest"], [name]).head(_SAMPLE)  # Ids are hashes.
    paths = [download.root.path / path for path in sample["path"]]
    same = sum(
        path.is_file() and digests.of_bytes(path.read_bytes()) == digest
        for path, digest in zip(paths, sample["digest"], strict=True)
    )
    return same > len(sample) / 2


def _has_the_clips(workspace: Workspace, name: str, download: Download) -> bool:
    """Whether most of the videos that a source was cut from are in `download`."""
    clips = [each for each in VIDEOS[download.kind].read(download.root) if isinstance(each, Clip)]
    found = {clip.name: download.root.path / clip.video for clip in clips}
    paths = workspace.vehicles(["path"], [name])["path"]
    known = {path.rpartition("/")[0] for path in paths}
    same = sum(step.was_cut_from(workspace.crops(name) / n, found[n]) for n in known & set(found))
    return same > len(known) / 2
