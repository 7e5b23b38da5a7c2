"""Training a keypoint model, and running a trained one. The last step's weights are kept."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks.data import squares
from benchmarks.data.parts import Part
from benchmarks.keypoints import crops, locating
from benchmarks.keypoints.config import KeypointConfig
from benchmarks.keypoints.crops import Framing
from benchmarks.keypoints.network import Locator
from benchmarks.training import device, optimisers, stages, weights
from benchmarks.training.loop import Stage
from benchmarks.training.runs import Run
from manifests.errors import MotorpoolError
from manifests.keypoint_arrays import boxes
from manifests.pictures import BadPicture, decode, identify, orientation, read_file, upright_size
from manifests.progress import bar
from manifests.workspace import Workspace


def fit(workspace: Workspace, run: Run, config: KeypointConfig, part: Part) -> None:
    network = Locator(config, part.keypoint_schema, load_weights=not run.checkpoint_file.exists())
    stages.fit(run, network, [stage(workspace, network, part)])
    weights.save(run, network.exported())


def stage(workspace: Workspace, network: Locator, part: Part) -> Stage:
    config, rows, points = network.config, part.training, part.training_points
    held_out = (rows["split"] == "val").to_numpy() & (not config.fold_val)
    teaches = (points.annotated if config.knows_hidden else points.visible).any(axis=1)
    train, val = np.flatnonzero(teaches & ~held_out), np.flatnonzero(held_out)
    train = np.resize(train, max(2, len(train)))  # Batch norm needs two.
    pictures = crops.cached(workspace, rows, locating.framing(network))
    return Stage(
        name="all layers",
        task=locating.Locating(network, pictures, points, boxes(rows), val, device.best()),
        parameters=optimisers.learning(network, config),
        epochs=config.epochs,
        rows=lambda epoch, random: random.permutation(train),
    )


def trained(saved: weights.Weights) -> Locator:
    if not isinstance(saved.config, KeypointConfig) or saved.keypoint_schema is None:
        raise MotorpoolError("This model is a classifier, and only a keypoint model gives points.")
    network = Locator(saved.config, saved.keypoint_schema, load_weights=False)
    network.restore(saved.tensors)
    return network


def locate(workspace: Workspace, network: Locator, rows: pd.DataFrame) -> np.ndarray:
    """N x K x 3: each row's points in its picture's pixels, and their confidences."""
    framing = Framing.of(network.config)

    def batches() -> Iterator[np.ndarray]:
        with bar("Predicting", len(rows)) as progress:
            for batch in crops.decoded(workspace, rows, framing):
                yield batch
                progress.update(len(batch))

    return framing.in_pictures(locating.located(network, batches(), device.best()), boxes(rows))


def locate_files(
    network: Locator, files: Sequence[Path]
) -> tuple[np.ndarray, np.ndarray, dict[Path, str]]:
    """`locate` with each whole picture as a box, the pictures' sizes, and what was unreadable."""
    framing, sizes, unreadable = Framing.of(network.config), np.ones((len(files), 2), int), {}

    def crop(at: int) -> np.ndarray:
        try:
            stored = identify(data := read_file(files[at]))
            sizes[at] = size = upright_size(stored.size, orientation(stored))
            return framing.cut(lambda least: decode(data, least), size, np.array([0, 0, *size]))
        except (OSError, BadPicture) as error:
            unreadable[files[at]] = getattr(error, "strerror", None) or str(error)
            return np.zeros((*framing.size[::-1], 3), np.uint8)

    found = locating.located(network, squares.in_batches(crop, range(len(files))), device.best())
    return framing.in_pictures(found, np.hstack([0 * sizes, sizes])), sizes, unreadable


def heat(workspace: Workspace, network: Locator, rows: pd.DataFrame) -> np.ndarray:
    """N x K maps of bytes, each with its point's confidence at the top."""
    batches = crops.decoded(workspace, rows, Framing.of(network.config))
    maps = torch.cat(list(locating.heat(network, batches, device.best())))
    top = network.read(maps)[..., 2].clamp(max=1) / maps.amax((2, 3)).clamp(min=1e-12)
    return (maps.clamp(min=0) * top[..., None, None] * 255).round().byte().cpu().numpy()
