"""Pictures squashed to the square that a backbone takes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import pandas as pd
from joblib import cpu_count
from PIL import Image

from benchmarks.data import store
from benchmarks.data.unpacking import unpacked
from manifests.crops import crops, open_vehicle
from manifests.pictures import open_picture
from manifests.workspace import Workspace

A = TypeVar("A")
B = TypeVar("B")
BATCH = 64


def decoded(workspace: Workspace, rows: pd.DataFrame, size: int) -> Iterator[np.ndarray]:
    """Batches of `size` x `size` x 3 bytes, straight from the downloads."""
    roots = {source: workspace.source_root(source) for source in rows["source"].unique()}
    cuts, places = crops(rows), zip(rows["source"], rows["path"], rows["digest"], strict=True)
    files = [(roots[source] / path, digest) for source, path, digest in places]
    boxes = rows["box3d"].tolist() if "unpacked" in rows else None

    def square(at: int) -> np.ndarray:
        if boxes:
            return np.asarray(unpacked(open_picture(*files[at]), boxes[at], size))
        return squashed(open_vehicle(*files[at], cuts.get(at), at_least=size), size)

    return in_batches(square, range(len(files)))


def squashed(picture: Image.Image, size: int) -> np.ndarray:
    return np.asarray(picture.resize((size, size), Image.Resampling.BICUBIC))


def in_batches(decode: Callable[[A], np.ndarray], items: Sequence[A]) -> Iterator[np.ndarray]:
    """Decode on every core, a batch ahead."""
    with ThreadPoolExecutor(cpu_count()) as threads:
        batches = (items[start : start + BATCH] for start in range(0, len(items), BATCH))
        yield from ahead(lambda batch: np.stack(list(threads.map(decode, batch))), batches)


def cached(workspace: Workspace, rows: pd.DataFrame, size: int) -> store.Arrays:
    """The same, decoded once for all epochs and runs."""
    folder = store.for_pictures(workspace) / "squares" / str(size)
    return store.cached(folder, rows, lambda new: decoded(workspace, new, size), "Caching pictures")


def ahead(work: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """`map(work, items)`, with the next result made while the caller uses this one."""
    with ThreadPoolExecutor(1) as thread:
        pending = None
        for item in items:
            ready, pending = pending, thread.submit(work, item)
            if ready:
                yield ready.result()
        if pending:
            yield pending.result()
