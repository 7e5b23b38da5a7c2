"""How each synthetic download names and annotates its pictures, as the real ones do."""

import math
import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from curation.synthetic.drawing import Keypoint
from curation.synthetic.models import MODELS, Model
from manifests.schema import Box, View

MARKER = "SYNTHETIC.txt"
"""The file in a download's root that says that it is synthetic."""


@dataclass(frozen=True)
class Truth:
    """What is known about one picture, whether or not its download says so."""

    source: str
    path: str
    """Relative to the source's root."""
    make: str
    model: str
    """With `make`, the class that it is filed under. Only `MISLABELLED` shows another."""
    year: int | None
    """None where the source does not give one."""
    view: View
    box: Box
    keypoints: tuple[Keypoint, ...]
    copy_of: str | None = None
    """The `location` of the picture that this one was copied from."""

    @property
    def location(self) -> str:
        """Its path from the folder that holds all the downloads."""
        return f"{self.source}/{self.path}"


Naming = Callable[[Model, int, Generator], tuple[str, int | None]]
"""Gives the path and the year of a model's n-th picture."""


@dataclass(frozen=True)
class Layout:
    style: str
    size: tuple[int, int]
    naming: Naming
    models: tuple[Model, ...] = MODELS


_VMMRDB_NAMES = {"3 Series": "328i", "F-150": "f150"}
_TYPED_NAMES = {
    "3 Series": "bmw 3 series",
    "X5": "BMW_X5",
    "F-150": "Ford F150",
    "Focus": "FORD_FOCUS",
    "Civic": "honda-civic",
    "Camry": "toyota_camry",
    "Beetle": "vw_beetle",
    "Golf": "VW Golf",
}


def _token(rng: Generator, length: int) -> str:
    return "".join(rng.choice(list(string.ascii_letters + string.digits), length))


def _vmmrdb(model: Model, n: int, rng: Generator) -> tuple[str, int]:
    year = model.year + n % 2
    folder = f"{model.make}_{_VMMRDB_NAMES.get(model.model, model.model)}_{year}".lower()
    # Pictures that share an advert's title are taken for one car, so each has its own mileage.
    title = f"{year} {model.make} {model.model} {40 + n}k miles"
    return f"{folder}/{title}_00{_token(rng, 3)}_{_token(rng, 11)}_600x450.jpg", year


def _stanford(model: Model, n: int, rng: Generator) -> tuple[str, int]:
    number = n // 2 * len(MODELS) + MODELS.index(model) + 1
    return f"cars_{'test' if n % 2 else 'train'}/{number:05d}.jpg", model.year


def _listings(model: Model, n: int, rng: Generator) -> tuple[str, None]:
    folder = _TYPED_NAMES.get(model.model, f"{model.make} {model.model}")
    return f"{folder}/{rng.bytes(8).hex()}.jpg", None


def _frontal(model: Model, n: int, rng: Generator) -> tuple[str, None]:
    return f"{model.make} {model.model}/IMG_{MODELS.index(model) + 1}{n:03d}.JPG", None


LAYOUTS = {
    "vmmrdb": Layout("street", (320, 240), _vmmrdb),
    "stanford_cars": Layout("country", (360, 240), _stanford),
    "synthetic_listings": Layout("showroom", (288, 216), _listings),
    "synthetic_frontal": Layout(
        "dusk", (280, 240), _frontal, tuple(m for m in MODELS if m.make not in ("Honda", "Toyota"))
    ),
}
SOURCES = tuple(LAYOUTS)


def write_stanford_devkit(root: Path, truths: Sequence[Truth]) -> None:
    from scipy.io import savemat  # Slow to import, and not needed to draw.

    (root / "devkit").mkdir(exist_ok=True)
    names = np.empty((1, len(MODELS)), object)
    names[0] = [f"{m.make} {m.model} {m.body} {m.year}" for m in MODELS]
    savemat(root / "devkit/cars_meta.mat", {"class_names": names})
    for file, folder, labelled in (
        ("devkit/cars_train_annos.mat", "cars_train/", True),
        ("devkit/cars_test_annos.mat", "cars_test/", False),
        ("cars_test_annos_withlabels.mat", "cars_test/", True),
    ):
        rows = sorted((t for t in truths if t.path.startswith(folder)), key=lambda t: t.path)
        savemat(root / file, {"annotations": _annotations(rows, labelled)})


def _annotations(truths: Sequence[Truth], labelled: bool) -> np.ndarray:
    classes = {(m.make, m.model): number for number, m in enumerate(MODELS, 1)}
    fields = ["bbox_x1", "bbox_y1", "bbox_x2", "bbox_y2", *["class"] * labelled, "fname"]
    table = np.empty((1, len(truths)), [(field, object) for field in fields])
    for i, truth in enumerate(truths):
        x, y, w, h = truth.box
        # Corners are 1-based and inclusive, and MATLAB stores each in the smallest type that fits.
        numbers = [math.floor(x) + 1, math.floor(y) + 1, math.ceil(x + w), math.ceil(y + h)]
        numbers += [classes[truth.make, truth.model]] * labelled
        cells = [np.array([[number]], np.min_scalar_type(number)) for number in numbers]
        table[0, i] = (*cells, truth.path.rpartition("/")[2])
    return table
