"""A cache of one array per picture, by `pixels`, shared by every run and safe to delete."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.format import open_memmap

from manifests.errors import MotorpoolError
from manifests.files import replacing
from manifests.progress import bar
from manifests.workspace import Workspace, locked

# A stopped job loses one shard's work at most, and each open shard holds a file descriptor.
_SHARD_ROWS, _MOST_SHARDS = 256, 64
_PICTURES_VARIABLE = "MOTORPOOL_PICTURE_CACHE"


def for_pictures(workspace: Workspace) -> Path:
    """The folder of decoded pictures, which every epoch reads and so may be on a faster disk."""
    if not (given := os.environ.get(_PICTURES_VARIABLE)):
        return workspace.cache
    folder = Path(os.path.expandvars(given)).expanduser()  # On the node, where a job's are set.
    if "$" in str(folder) or not folder.is_absolute():
        raise MotorpoolError(
            f"{_PICTURES_VARIABLE} is {given!r}, which here gives {folder}.\n"
            "It must be an absolute path, and any variable in it must be set."
        )
    return folder


class Arrays:
    """The arrays of some rows, memory-mapped, in the order of those rows."""

    def __init__(self, folder: Path, places: pd.DataFrame, asked: tuple[Any, ...]) -> None:
        self._asked = asked
        self._shard, names = pd.factorize(places["shard"])
        self._row = places["row"].to_numpy()
        self._shards = [np.load(folder / f"{name}.npy", mmap_mode="r") for name in names]
        self.shape: tuple[int, ...] = self._shards[0].shape[1:]

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the cache itself, and fills it if its node has its own."""
        return cached, self._asked

    def __len__(self) -> int:
        return len(self._row)

    def take(self, at: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        if out is None:
            out = np.empty((len(at), *self.shape), self._shards[0].dtype)
        shards = [np.asarray(shard) for shard in self._shards]  # Indexing a memmap is slower.
        for place, (shard, row) in enumerate(zip(self._shard[at], self._row[at], strict=True)):
            out[place] = shards[shard][row]
        return out


def cached(
    folder: Path,
    rows: pd.DataFrame,
    compute: Callable[[pd.DataFrame], Iterator[np.ndarray]],
    description: str,
) -> Arrays:
    """The arrays of `rows`. `compute` is given those not yet stored, and yields them in batches."""
    asked = folder, rows, compute, description
    # A worker that lacks nothing need not wait for one that does, unless `clean` takes a shard.
    with suppress(FileNotFoundError):
        if _missing(rows, index := _index(folder)).empty:
            return Arrays(folder, index.loc[rows["pixels"]], asked)
    with locked(folder / ".lock"):
        for draft in folder.glob(".*.draft"):  # Of a worker that was killed.
            draft.unlink(missing_ok=True)
        missing = lacking(folder, rows)
        step = max(_SHARD_ROWS, -(-len(missing) // _MOST_SHARDS))
        with bar(description, len(missing)) as progress:
            for start in range(0, len(missing), step):
                shard = missing[start : start + step]
                write_shard(folder, shard, compute(shard), progress.update)
        return Arrays(folder, _index(folder).loc[rows["pixels"]], asked)


def lacking(folder: Path, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that `cached` would have to compute."""
    return _missing(rows, _index(folder))


def _missing(rows: pd.DataFrame, index: pd.DataFrame) -> pd.DataFrame:
    return rows[index.index.get_indexer(rows["pixels"]) < 0].drop_duplicates("pixels")


def _index(folder: Path) -> pd.DataFrame:
    shards = [
        pd.DataFrame({"pixels": path.read_text().split(), "shard": path.stem}).reset_index(
            names="row"
        )
        for path in sorted(folder.glob("*.keys"))
        if path.with_suffix(".npy").exists()
    ]
    index = pd.concat(shards) if shards else pd.DataFrame(columns=["pixels", "shard", "row"])
    return index.drop_duplicates("pixels").set_index("pixels")


def write_shard(
    folder: Path,
    rows: pd.DataFrame,
    batches: Iterator[np.ndarray],
    advance: Callable[[int], object],
) -> None:
    name, done, shard = uuid.uuid4().hex, 0, None
    with replacing(folder / f"{name}.npy") as draft:
        for batch in batches:
            if shard is None:
                # Writing to a map on a full disk kills the process, so look first.
                if shutil.disk_usage(folder).free < 2 * batch[0].nbytes * len(rows):
                    raise MotorpoolError(f"The disk that holds {folder} is full. Free some space.")
                shard = open_memmap(draft, "w+", batch.dtype, (len(rows), *batch.shape[1:]))
            shard[done : done + len(batch)] = batch
            done += len(batch)
            advance(len(batch))
        del shard
    with replacing(folder / f"{name}.keys") as draft:
        draft.write_text("\n".join(rows["pixels"]))
