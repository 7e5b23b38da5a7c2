"""A synthetic download of keypoints, in COCO's layout, with the exact 19 points of each car."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from curation.synthetic import flaws
from curation.synthetic.downloads import NOTICE, clear
from curation.synthetic.drawing import Drawing, draw
from curation.synthetic.layouts import MARKER
from curation.synthetic.models import MODELS
from curation.synthetic.scenery import STYLES
from manifests.keypoints import VEHICLE_19
from manifests.progress import bar

_GOLDEN_ANGLE = 137.508  # Any number of cars then covers every side evenly.


def write_keypoint_download(
    folder: Path, count: int = 200, seed: int = 0, size: tuple[int, int] = (320, 240)
) -> dict[str, Drawing]:
    """Draw `count` cars from all sides, three in ten of them in test. Returns them by path.

    An earlier synthetic download in `folder` is replaced. A real one never is.
    """
    clear([folder])
    for name in ("annotations", "images/train", "images/test"):
        (folder / name).mkdir(parents=True)
    (folder / MARKER).write_text(NOTICE, encoding="utf-8")
    drawings = {}
    with bar("Drawing", count) as progress:
        for n in range(count):
            rng = np.random.default_rng([seed, n])
            model, style = MODELS[rng.integers(len(MODELS))], str(rng.choice(list(STYLES)))
            azimuth = n * _GOLDEN_ANGLE + rng.uniform(-10, 10)
            car = draw(model, int(rng.integers(2**62)), style=style, size=size, azimuth=azimuth)
            path = f"images/{'test' if n % 10 in (1, 4, 7) else 'train'}/{n:06d}.jpg"
            (folder / path).write_bytes(flaws.jpeg(car.image))
            drawings[path] = car
            progress.update()
    for split in ("train", "test"):
        cars = {path: car for path, car in drawings.items() if f"/{split}/" in path}
        (folder / f"annotations/{split}.json").write_text(json.dumps(_coco(cars)), "ascii")
    return drawings


def _coco(cars: dict[str, Drawing]) -> dict[str, Any]:
    """As an annotator would leave it: a point that is hidden has no position."""
    images, annotations = [], []
    for number, (path, car) in enumerate(cars.items(), 1):
        width, height = car.image.size
        images.append(
            {"id": number, "file_name": Path(path).name, "width": width, "height": height}
        )
        triples = [(p.x, p.y, 2) if p.state == "visible" else (0, 0, 0) for p in car.keypoints]
        annotations.append(
            {
                "id": number,
                "image_id": number,
                "category_id": 1,
                "iscrowd": 0,
                "bbox": [round(side, 2) for side in car.box],
                "area": round(car.box[2] * car.box[3], 2),
                "keypoints": [round(value, 2) for triple in triples for value in triple],
                "num_keypoints": sum(flag > 0 for *_, flag in triples),
            }
        )
    skeleton = [(a + 1, b + 1) for a, b in VEHICLE_19.skeleton]
    category = {"id": 1, "name": "car", "keypoints": VEHICLE_19.points, "skeleton": skeleton}
    return {"categories": [category], "images": images, "annotations": annotations}
