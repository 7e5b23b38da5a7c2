"""Cropping, turning, scaling and flipping pictures so that their points follow exactly.

Positions are continuous: a picture's top left corner is (0, 0), and its first pixel's centre is
(0.5, 0.5). A matrix is 3 x 3, and takes a picture's positions to its crop's. Every function but
`warp` also takes a batch.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from manifests.keypoint_arrays import Points
from manifests.keypoints import KeypointSchema
from manifests.pictures import upright_size

Array = NDArray[np.floating[Any]]


def crop_matrix(
    box: ArrayLike,
    size: tuple[int, int],
    scale: ArrayLike = 1.0,
    degrees: ArrayLike = 0.0,
    flip: ArrayLike = False,
) -> Array:
    """Fit `box`, extended about its centre to the shape of `size`, into a crop of that size.

    `scale` 1.25 takes in a quarter more, and `degrees` turn the content anticlockwise.
    """
    x, y, width, height = np.moveaxis(np.asarray(box, float), -1, 0)
    zoom = np.minimum(size[0] / width, size[1] / height) / np.asarray(scale)
    cos, sin = zoom * np.cos(np.radians(degrees)), zoom * np.sin(np.radians(degrees))
    side = np.where(flip, -1.0, 1.0)
    a, b, c, d = side * cos, sin, -side * sin, cos
    x, y = x + width / 2, y + height / 2
    cells = (a, b, size[0] / 2 - a * x - b * y, c, d, size[1] / 2 - c * x - d * y, 0, 0, 1)
    flat = np.stack(np.broadcast_arrays(*cells), axis=-1)
    return flat.reshape(*flat.shape[:-1], 3, 3)


def carry(xy: ArrayLike, matrix: Array) -> Array:
    """K x 2 positions through a matrix. `np.linalg.inv(matrix)` carries them back."""
    return np.asarray(xy) @ np.swapaxes(matrix[..., :2, :2], -1, -2) + matrix[..., None, :2, 2]


def moved(points: Points, matrix: Array, schema: KeypointSchema) -> Points:
    """`points` through one matrix, or one each. Where it mirrors, left and right swap."""
    result = Points(
        carry(points.xy, matrix).astype(np.float32), points.state.copy(), points.origin.copy()
    )
    mirrored = np.broadcast_to(np.linalg.det(matrix) < 0, len(points))
    result[mirrored] = result[mirrored][:, list(schema.flip_order)]
    return result


def warp(picture: Image.Image, matrix: Array, size: tuple[int, int]) -> Image.Image:
    """The crop that `matrix` describes, black beyond the picture."""
    # Bilinear sampling skips pixels when it shrinks by over two, so they are averaged first.
    shrink = max(1, int(abs(np.linalg.det(matrix)) ** -0.5))
    back = np.linalg.inv(matrix)[:2] / shrink
    smaller = picture.reduce(shrink) if shrink > 1 else picture
    return smaller.transform(
        size, Image.Transform.AFFINE, back.ravel().tolist(), Image.Resampling.BILINEAR
    )


def upright_points(xy: ArrayLike, stored_size: tuple[int, int], turn: int) -> Array:
    """Carry positions from a picture's stored pixels to the picture as EXIF displays it."""
    backwards = np.array([turn in (2, 3, 7, 8), turn in (3, 4, 6, 7)])
    xy = np.where(backwards, np.subtract(stored_size, xy), xy)
    return xy[..., list(upright_size((0, 1), turn))]
