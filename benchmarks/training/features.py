"""Frozen features, computed once for each picture and shared by every probe."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pandas as pd
import torch

from benchmarks.data import squares, store
from benchmarks.models import backbone
from benchmarks.training import device
from benchmarks.training.config import Config
from manifests import digests
from manifests.workspace import Workspace

_CPU_BATCH = 8  # Few enough for their activations to stay in the processor's cache.


def features(workspace: Workspace, config: Config, rows: pd.DataFrame) -> torch.Tensor:
    if config.weights != "random":
        config = config.model_copy(update={"seed": 0})
    folder = workspace.cache / "features" / digests.of_values(config.identity)[:16]

    def compute(new: pd.DataFrame) -> Iterator[np.ndarray]:
        network, on = _frozen(config), device.best()
        for batch in squares.decoded(workspace, new, config.size):
            chunks = on.send(batch).split(_CPU_BATCH if on.where.type == "cpu" else len(batch))
            with torch.inference_mode(), on.autocast():
                computed = torch.cat([network.features(chunk) for chunk in chunks])
            yield computed.cpu().numpy()

    arrays = store.cached(folder, rows, compute, "Computing features")
    return torch.from_numpy(arrays.take(np.arange(len(arrays))))


@lru_cache(maxsize=1)
def _frozen(config: Config) -> backbone.Network:
    network = backbone.create(config, classes=0)
    device.best().place(network).eval()
    return network
