"""Pictures squashed to the square that a backbone takes."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from joblib import cpu_count
from PIL import Image

from benchmarks.data import store
from manifests.pictures import open_picture
from manifests.workspace import Workspace

A = TypeVar("A")
B = TypeVar("B")
BATCH = 64


def decoded(workspace: Workspace, rows: pd.DataFrame, size: int) -> Iterator[np.ndarray]:
    """Batches of `size` x `size` x 3 bytes, straight from the downloads."""
    roots = {source: workspace.source_root(source) for source in rows["source"].unique()}
    files = [
        (roots[source] / path, digest)
        for source, path, digest in zip(rows["source"], rows["path"], rows["digest"], strict=True)
    ]

    def square(file: tuple[Path, str]) -> np.ndarray:
        picture = open_picture(*file, at_least=size)
        return np.asarray(picture.resize((size, size), Image.Resampling.BICUBIC))

    with ThreadPoolExecutor(cpu_count()) as threads:
        batches = (files[start : start + BATCH] for start in range(0, len(files), BATCH))
        yield from ahead(lambda batch: np.stack(list(threads.map(square, batch))), batches)


def cached(workspace: Workspace, rows: pd.DataFrame, size: int) -> store.Arrays:
    """The same, decoded once for all epochs and runs."""
    folder = workspace.cache / "squares" / str(size)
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
