"""`clean`: remove what is stale. It knows its own files by their names, and leaves any other."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks import cleaning as of_benchmarks
from curation import cleaning as of_curation
from curation.recipes import build
from manifests import space
from manifests.files import DRAFT
from manifests.space import Kept, Waste
from manifests.workspace import Workspace

_UNDER_THE_LOCK = (
    "sources",
    "rejects",
    "manifests",
    "left_out",
    "recipes",
    "crops",
    "restored",
    "cache/scan",
)
_OTHERS = ("runs", "reports", "proposals", "cache")
_IDLE_SECONDS = 3600
"""A draft among `_OTHERS` may be a running command's, until it has lain still this long."""


@dataclass(frozen=True)
class Removed:
    kind: str
    path: Path
    bytes: int
    why: str


@dataclass(frozen=True)
class Cleaned:
    dry_run: bool
    removed: tuple[Removed, ...]
    kept: tuple[Kept, ...]
    bytes: int


def clean(*, dry_run: bool = False, workspace: str | os.PathLike[str] | None = None) -> Cleaned:
    """Remove stale runs, cache entries that no row uses, and drafts that stopped commands left.

    `dry_run` lists them, and removes nothing.
    """
    opened = Workspace.open(workspace)
    with opened.writing(), ExitStack() as locks:
        used, is_busy = of_curation.used_digests(opened), of_benchmarks.is_busy(opened)
        # Arrays come last: thinning them takes room, which a full disk has only by then.
        found = [
            *_drafts(opened),
            *of_benchmarks.runs(opened, locks, is_built=not build.stale(opened)),
            *of_curation.waste(opened, used),
            *of_benchmarks.arrays(opened, used, locks, is_busy),
        ]
        waste = [each for each in found if isinstance(each, Waste)]
        for each in () if dry_run else waste:
            each.remove()
    return Cleaned(
        dry_run=dry_run,
        removed=tuple(Removed(each.kind, each.path, each.bytes, each.why) for each in waste),
        kept=tuple(each for each in found if isinstance(each, Kept)),
        bytes=sum(each.bytes for each in waste),
    )


def _drafts(workspace: Workspace) -> Iterator[Waste]:
    places = [(name, time.time() - _IDLE_SECONDS) for name in _OTHERS]
    places += [(name, float("inf")) for name in _UNDER_THE_LOCK]
    limits = dict.fromkeys(workspace.root.glob(".*.draft"), float("inf"))
    for name, limit in places:
        limits |= dict.fromkeys((workspace.root / name).rglob(".*.draft"), limit)
    why = "left by a command that was stopped"
    for path, limit in sorted(limits.items()):
        if not DRAFT.fullmatch(path.name) or path.is_symlink() or limits.keys() & path.parents:
            continue
        if path.is_dir():
            yield Waste("draft", path, space.size(path), why, partial(shutil.rmtree, path))
            continue
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < limit:
                yield Waste.file("draft", path, why)
