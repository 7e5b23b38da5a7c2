"""Frozen features, computed once for each picture and shared by every probe."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks.data import squares, store
from benchmarks.models import backbone
from benchmarks.training import device
from benchmarks.training.config import Config
from manifests import digests
from manifests.workspace import Workspace

_CPU_CHUNK = 4  # Few enough pictures for their activations to stay in a core's cache.

Extract = Callable[[torch.Tensor], torch.Tensor]


def folder(workspace: Workspace, config: Config) -> Path:
    identity = {key: value for key, value in config.identity.items() if key != "crop"}
    return workspace.cache / "features" / digests.of_values(identity)[:16]


def features(workspace: Workspace, config: Config, rows: pd.DataFrame) -> torch.Tensor:
    def compute(new: pd.DataFrame) -> Iterator[np.ndarray]:
        network, on = _frozen(config), device.best()

        def extract(pictures: torch.Tensor) -> torch.Tensor:
            with torch.inference_mode(), on.autocast():
                return network.features(pictures)

        with _spread(extract, on) as extract_batch:
            for batch in squares.decoded(workspace, new, config.size):
                yield extract_batch(on.send(batch)).cpu().numpy()

    arrays = store.cached(folder(workspace, config), rows, compute, "Computing features")
    return torch.from_numpy(arrays.take(np.arange(len(arrays))))


@contextmanager
def _spread(extract: Extract, on: device.Device) -> Iterator[Extract]:
    """On a CPU, give each core its own pictures.

    torch would share each layer among the cores, which then all wait for the slowest: several
    times slower when another program is running.
    """
    if on.where.type != "cpu":
        yield extract
        return
    cores = torch.get_num_threads()
    workers = min(cores, squares.BATCH // _CPU_CHUNK)
    try:
        with ThreadPoolExecutor(workers, "", torch.set_num_threads, (cores // workers,)) as threads:
            yield lambda batch: torch.cat(list(threads.map(extract, batch.split(_CPU_CHUNK))))
    finally:
        torch.set_num_threads(cores)


@lru_cache(maxsize=1)
def _frozen(config: Config) -> backbone.Network:
    network = backbone.Network(backbone.create(config))
    device.best().place(network).eval()
    return network
