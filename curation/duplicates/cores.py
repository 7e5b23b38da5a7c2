"""Compiling the two inner loops, and running them on every core."""

import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import numba
from joblib import cpu_count
from numba.core.serialize import dumps
from threadpoolctl import threadpool_limits

from manifests.digests import of_bytes
from manifests.progress import bar

F = TypeVar("F", bound=Callable[..., Any])
R = TypeVar("R")
MOST_THREADS = 16  # Each holds a batch in memory, and more gain little.


class _CheckedFiles:
    """numba's cache files, with a checksum: numba itself would run damaged machine code."""

    def __init__(self, files: Any) -> None:
        self._files = files

    def load(self, key: object) -> object:
        with suppress(Exception):  # A damaged pickle raises nearly any kind.
            if (stored := self._files.load(key)) is None:
                return None
            digest, data = stored
            if digest == of_bytes(data):
                return pickle.loads(data)
        self.flush()
        return None

    def save(self, key: object, code: object) -> None:
        data = dumps(code)
        with suppress(Exception):  # The cache only saves time.
            self._files.save(key, (of_bytes(data), data))

    def flush(self) -> None:
        with suppress(OSError):
            self._files.flush()


def compiled(function: F) -> F:
    """Compile on first use and keep the result on disk, where there is a folder to write to.

    There is no fast math, so every processor gives the same bits.
    """
    jit: Any = numba.njit
    try:
        loop = jit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:
        return jit(function, nogil=True, error_model="numpy")
    loop._cache._cache_file = _CheckedFiles(loop._cache._cache_file)
    return loop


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
