"""The task of finding points. A batch is warped, and its heat maps drawn, on the device."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.data.corruptions import as_bytes, beside, one_of_six
from benchmarks.data.store import Arrays
from benchmarks.keypoints import accuracy
from benchmarks.keypoints.crops import Framing
from benchmarks.keypoints.network import Locator
from benchmarks.training import loop
from benchmarks.training.device import Device
from manifests.keypoint_arrays import Points
from manifests.keypoint_geometry import crop_matrix, moved

_CHANCE_OF_TURNING = 0.6
"""As in Simple Baselines. The thesis gives only the greatest angle."""
_AT_ONCE = 16


class Locating:
    def __init__(
        self,
        network: Locator,
        pictures: Arrays,
        points: Points,
        box: np.ndarray,
        val: np.ndarray,
        on: Device,
    ) -> None:
        """`points` and `box` are in the pictures' pixels, and `val` is positions in all three."""
        self.network, self.config, self.on = network, network.config, on
        self.pictures, self.truth, self.box, self.val = pictures, points, box, val
        self.framing = framing(network)
        self.points = moved(points, self.framing.matrices(box), network.schema)

    def load(self, at: np.ndarray) -> Sequence[Tensor]:
        points = self.points[at]
        labels = (np.nan_to_num(points.xy), points.visible, points.annotated)
        return loop.staged(self.pictures, at, self.on), *map(torch.from_numpy, labels)

    def augment(
        self, batch: Sequence[Tensor], progress: float, random: np.random.Generator
    ) -> Sequence[Tensor]:
        pictures, xy, visible, annotated = batch
        if self.config.augmentation == "none":
            xy = xy / beside(xy, np.array(self.framing.shape, float))
        else:
            matrices, flip = self._changes(len(pictures), random)
            pictures = warped(pictures, matrices, self.framing.shape)
            to_shares = beside(xy, matrices[:, :2] / np.array(self.framing.shape)[:, None])
            xy = (xy[:, :, None] * to_shares[:, None, :, :2]).sum(3) + to_shares[:, None, :, 2]
            own = np.arange(xy.shape[1])
            order = beside(xy, np.where(flip[:, None], self.network.schema.flip_order, own))
            xy = xy.take_along_dim(order[..., None], 1)
            visible, annotated = visible.gather(1, order), annotated.gather(1, order)
        if self.config.augmentation == "hard":
            pictures = one_of_six(pictures, random)
        there = visible & ((xy >= 0) & (xy <= 1)).all(2)
        # A point just outside the crop is neither to be found nor to be denied.
        counted = there | (annotated & ~visible) if self.config.knows_hidden else there
        return pictures, xy, there, counted

    def loss(self, *batch: Tensor) -> Tensor:
        return self.network.loss(*batch)

    def validate(self) -> dict[str, float]:
        truth, box = self.truth[self.val], self.box[self.val]
        if not truth.visible.any():
            return {}
        (x, y), (width, height) = self.framing.border, self.framing.shape
        batches = (self.pictures.take(at) for at in loop.batches(self.val, _AT_ONCE))
        crops = (batch[:, y : y + height, x : x + width] for batch in batches)
        found = self.framing.in_pictures(located(self.network, crops, self.on), box)
        judged = accuracy.Judged(found, truth, box)
        return {"val_pck": judged.pck() or 0.0, "val_error": judged.error() or 0.0}

    def _changes(self, count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """For each cached crop, the matrix to its input and whether that mirrors."""
        config, shape = self.config, self.framing.shape
        scale, turn, *shifts = random.uniform(-1, 1, (4, count))
        flip, turned = random.random((2, count)) < [[0.5], [_CHANCE_OF_TURNING]]
        corner = self.framing.border + np.transpose(shifts) * config.shift * shape
        box = np.column_stack([corner, np.tile(shape, (count, 1))])
        degrees = turn * turned * config.rotation
        return crop_matrix(box, shape, 1 + scale * config.scaling, degrees, flip), flip


def framing(network: Locator) -> Framing:
    """Of the crops that it trains on."""
    return Framing.of(network.config, surrounded=network.config.augmentation != "none")


def warped(pictures: Tensor, matrices: np.ndarray, shape: tuple[int, int]) -> Tensor:
    """`keypoint_geometry.warp` for a batch of N x H x W x 3 bytes."""

    def centred(width: int, height: int) -> np.ndarray:
        return np.array([[2 / width, 0, -1], [0, 2 / height, -1], [0, 0, 1]])

    count, height, width, _ = pictures.shape
    back = centred(width, height) @ np.linalg.inv(centred(*shape) @ matrices)
    grid = functional.affine_grid(beside(pictures, back[:, :2]), [count, 3, *shape[::-1]], False)
    planes = functional.grid_sample(pictures.permute(0, 3, 1, 2).float(), grid, align_corners=False)
    return as_bytes(planes).permute(0, 2, 3, 1).contiguous()


def heat(network: Locator, crops: Iterable[np.ndarray], on: Device) -> Iterator[Tensor]:
    on.place(network).eval()
    for batch in crops:
        for pictures in on.send(batch).split(len(batch) if on.is_cuda else _AT_ONCE):
            with torch.inference_mode(), on.autocast():
                maps = network.heat(pictures)
            yield maps


def located(network: Locator, crops: Iterable[np.ndarray], on: Device) -> np.ndarray:
    """`Locator.read` for batches of crops."""
    return torch.cat([network.read(maps) for maps in heat(network, crops, on)]).cpu().numpy()
