"""Any number of distinct pictures, each a mosaic of parts of four real ones."""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

SIZE = (600, 450)  # VMMRdb's usual size. The other samples of web pictures were shrunk.
QUALITY = 75
POOL = 1500


def pictures_in(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("*") if p.suffix.lower() in {".jpg", ".jpeg", ".png"})


def mosaics(samples: Path, count: int, size: tuple[int, int] = SIZE) -> Iterator[Image.Image]:
    rng = random.Random(0)
    pool = [
        np.asarray(Image.open(path).convert("RGB").resize(size))
        for path in rng.sample(pictures_in(samples), POOL)
    ]
    width, height = size
    for _ in range(count):
        canvas = np.empty((height, width, 3), np.uint8)
        parts = iter(rng.sample(pool, 4))
        split = int(height * rng.uniform(0.35, 0.65))
        for band in (canvas[:split], canvas[split:]):
            split = int(width * rng.uniform(0.35, 0.65))
            for tile in (band[:, :split], band[:, split:]):
                h, w, _ = tile.shape
                y, x = rng.randrange(height - h), rng.randrange(width - w)
                tile[:] = next(parts)[y : y + h, x : x + w]
        yield Image.fromarray(canvas)


def write_mosaics(samples: Path, folder: Path, count: int) -> None:
    """A folder-per-class download of `count` pictures."""
    for number, picture in enumerate(mosaics(samples, count)):
        path = folder / f"ford_model{number % 100}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        picture.save(path, quality=QUALITY)
