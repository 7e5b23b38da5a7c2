"""What a keypoint model sees: a vehicle's box, extended to the input's shape or banded in black.

The cache holds each crop with its surroundings, so that a turned or shrunken one is filled too.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.data import squares, store
from benchmarks.keypoints.config import KeypointConfig
from manifests.keypoint_arrays import boxes
from manifests.keypoint_geometry import Array, carry, crop_matrix, warp
from manifests.pictures import open_picture
from manifests.workspace import Workspace

_SURROUNDINGS = 0.25
"""On each side, as a share of the input."""


@dataclass(frozen=True)
class Framing:
    shape: tuple[int, int]
    margin: float
    border: tuple[int, int] = (0, 0)

    @classmethod
    def of(cls, config: KeypointConfig, surrounded: bool = False) -> "Framing":
        x, y = (round(side * _SURROUNDINGS * surrounded) for side in config.shape)
        return cls(config.shape, config.margin, (x, y))

    @property
    def size(self) -> tuple[int, int]:
        return self.shape[0] + 2 * self.border[0], self.shape[1] + 2 * self.border[1]

    def matrices(self, box: np.ndarray) -> Array:
        """From each box's picture to its crop, border and all."""
        matrices = crop_matrix(box, self.shape, self.margin)
        matrices[..., :2, 2] += self.border
        return matrices

    def in_pictures(self, found: np.ndarray, box: np.ndarray) -> np.ndarray:
        """N x K x 3 points in shares of the input, with their positions in the pictures' pixels."""
        xy = carry(found[..., :2] * self.shape + self.border, np.linalg.inv(self.matrices(box)))
        return np.concatenate([xy, found[..., 2:]], axis=-1).astype(np.float32)

    def cut(
        self, opened: Callable[[int], Image.Image], size: Sequence[int], box: np.ndarray
    ) -> np.ndarray:
        """The crop of a picture of `size`. `opened` is told how small it may be decoded."""
        matrix = self.matrices(box)
        picture = opened(math.ceil(min(size) * matrix[0, 0]))
        # A JPEG's decoder shrinks by a power of two, and rounds the size up.
        shrink = 2 ** round(math.log2(max(size) / max(picture.size)))
        return np.asarray(warp(picture, matrix @ np.diag([shrink, shrink, 1]), self.size))


def decoded(workspace: Workspace, rows: pd.DataFrame, framing: Framing) -> Iterator[np.ndarray]:
    """Batches of crops, straight from the downloads."""
    roots = {source: workspace.source_root(source) for source in rows["source"].unique()}
    facts = rows[["source", "path", "digest", "width", "height"]].to_numpy().tolist()
    box = boxes(rows)

    def crop(at: int) -> np.ndarray:
        source, path, digest, *size = facts[at]
        return framing.cut(
            lambda least: open_picture(roots[source] / path, digest, least), size, box[at]
        )

    return squares.in_batches(crop, range(len(rows)))


def cached(workspace: Workspace, rows: pd.DataFrame, framing: Framing) -> store.Arrays:
    name = "{}x{}-{}x{}-{}".format(*framing.shape, *framing.size, framing.margin)
    folder = store.for_pictures(workspace) / "boxes" / name
    return store.cached(folder, rows, lambda new: decoded(workspace, new, framing), "Caching crops")
