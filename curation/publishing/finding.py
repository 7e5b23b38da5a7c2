"""Finding published pictures in someone's downloads, whatever they are called there."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from curation.sources import archives
from curation.sources.listing import list_folder
from manifests import digests
from manifests.errors import MotorpoolError
from manifests.pictures import MAX_BYTES
from manifests.progress import bar
from manifests.workspace import Workspace

_BATCH = 256

Wanted = tuple[str, str]
"""A picture's digest and its published path."""


def listed(workspace: Workspace, folders: Sequence[Path]) -> tuple[dict[str, int], list[str]]:
    """The size of every file, by its absolute path; and sentences on what was passed over."""
    sizes: dict[str, int] = {}
    notes: list[str] = []
    for place in folders:
        if not place.is_dir():
            if place.exists() and archives.is_archive(place):
                raise MotorpoolError(archives.still_packed(place))
            cause = "is not a folder" if place.exists() else "does not exist"
            raise MotorpoolError(f"{place} {cause}. Name the folder that holds the downloads.")
        if place.resolve() == workspace.root:
            raise MotorpoolError(
                f"{place} is also the workspace, and downloads are never written to.\n"
                "Name another workspace with `-w`."
            )
        top = list_folder(place, skip=workspace.root)
        notes += archives.problems(top)
        for _, folder in top.walk():
            notes += [
                f"{folder.path / n} was passed over: {why}." for n, why in folder.unlisted.items()
            ]
            for path in (f"{folder.path}/{name}" for name in folder.files):
                try:
                    path.encode()
                    sizes[path] = os.stat(path).st_size  # noqa: PTH116 (pathlib is slower)
                except UnicodeEncodeError:
                    notes.append(f"{path!a} was passed over: its name is not UTF-8.")
                except OSError:  # A link that leads nowhere.
                    continue
    return sizes, notes


def by_digest(sizes: dict[str, int], wanted: Collection[int]) -> dict[str, list[str]]:
    """The files that have one of the `wanted` sizes. No other is opened."""
    paths = [path for path, size in sizes.items() if size in wanted and 0 < size <= MAX_BYTES]
    batches = [paths[at : at + _BATCH] for at in range(0, len(paths), _BATCH)]
    found = defaultdict(list)
    threads = ThreadPoolExecutor(min(8, 2 * (os.cpu_count() or 1)))
    try:
        with bar("Looking for pictures", len(paths), "file") as progress:
            for batch, read in zip(batches, threads.map(_digests, batches), strict=True):
                for path, digest in read:
                    found[digest].append(path)
                progress.update(len(batch))
    finally:
        threads.shutdown(cancel_futures=True)
    return dict(found)


def _digests(paths: list[str]) -> list[tuple[str, str]]:
    read = []
    for path in paths:
        with suppress(OSError), open(path, "rb", buffering=0) as file:  # noqa: PTH123
            read.append((path, digests.of_bytes(file.read())))
    return read


def matched(wanted: Iterable[Wanted], files: dict[str, list[str]]) -> dict[Wanted, str]:
    """A file for each picture that has one. Identical pictures get one each, while they last."""
    paths = defaultdict(list)
    for digest, path in dict.fromkeys(wanted):
        if digest in files:
            paths[digest].append(path)
    chosen: dict[Wanted, str] = {}
    for digest, published in paths.items():
        spare = files[digest]
        if len(spare) == 1:
            chosen.update(((digest, path), spare[0]) for path in published)
            continue
        alike = {_ending(file, 2): file for file in reversed(spare)}
        kept = {path: alike.get(_ending(path, 2)) for path in published}
        taken = set(kept.values())
        others = (file for file in spare if file not in taken)
        chosen.update(((digest, p), file or next(others, spare[0])) for p, file in kept.items())
    return chosen


def namesakes(
    lost: Iterable[str], published: Iterable[str], strays: Iterable[str]
) -> Iterator[tuple[str, str]]:
    """Each `lost` path that one of the `strays` has the name of, and that file.

    It needs the folder's name too, unless the file's is the only one of its kind on both sides.
    """
    times = Counter(_ending(path, 1) for path in set(published))
    named = defaultdict(list)
    for file in strays:
        named[_ending(file, 1)].append(file)
        named[_ending(file, 2)].append(file)
    for path in lost:
        alone = times[name := _ending(path, 1)] == 1 and len(named[name]) == 1
        if files := named[name] if alone else named[_ending(f"/{path}", 2)]:
            yield path, files[0]


def _ending(path: str, parts: int) -> str:
    return "/".join(path.rsplit("/", parts)[-parts:])
