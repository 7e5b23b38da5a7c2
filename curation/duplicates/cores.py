"""Compiling the two inner loops, and running them on every core."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from manifests.progress import bar

F = TypeVar("F", bound=Callable[..., Any])
R = TypeVar("R")
MOST_THREADS = 16  # Each holds a batch in memory, and more gain little.


def compiled(function: F) -> F:
    """Compile on first use and keep the result on disk, where there is a folder to write to.

    There is no fast math, so every processor gives the same bits.
    """
    jit: Any = numba.njit
    try:
        return jit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:
        return jit(function, nogil=True, error_model="numpy")


def in_batches(
    work: Callable[[slice], R], count: int, size: int, title: str, unit: str
) -> Iterator[R]:
    """The result of `work` on each run of `size` items out of `count`, in order."""
    batches = [slice(at, min(at + size, count)) for at in range(0, count, size)]
    pool = ThreadPoolExecutor(min(cpu_count(), MOST_THREADS))
    try:
        with threadpool_limits(1, "blas"), bar(title, count, unit) as progress:
            for batch, result in zip(batches, pool.map(work, batches), strict=True):
                progress.update(batch.stop - batch.start)
                yield result
    finally:
        pool.shutdown(cancel_futures=True)
