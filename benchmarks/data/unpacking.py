"""BoxCars' unpacking (Sochor et al.): a vehicle's three visible faces, rectified, in a square."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

_SIDE = 224
# A face's left, top, right and bottom in a square of `_SIDE`, and the corners of the 3D box that go
# to its top left, top right, bottom left and bottom right.
_FACES = (
    ((0, 100, 75, 224), (0, 1, 4, 5)),  # The front or the rear.
    ((75, 100, 224, 224), (1, 2, 5, 6)),  # The side.
    ((75, 0, 224, 100), (0, 3, 1, 2)),  # The roof.
)


def unpacked(picture: Image.Image, box3d: Sequence[float], size: int) -> Image.Image:
    corners = np.reshape(box3d, (8, 2))
    square = Image.new("RGB", (size, size))
    for place, face in _FACES:
        left, top, right, bottom = (round(edge * size / _SIDE) for edge in place)
        shape = right - left, bottom - top
        terms = _homography(shape, corners[list(face)])
        square.paste(
            picture.transform(shape, Image.Transform.PERSPECTIVE, terms, Image.Resampling.BILINEAR),
            (left, top),
        )
    return square


def _homography(shape: tuple[int, int], corners: np.ndarray) -> list[float]:
    """Pillow's eight terms, which take a point of the face to its place in the picture."""
    width, height = shape
    equations = []
    for (x, y), (u, v) in zip([(0, 0), (width, 0), (0, height), shape], corners, strict=True):
        equations += [[x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y]]
    return np.linalg.lstsq(np.array(equations, float), corners.ravel())[0].tolist()
