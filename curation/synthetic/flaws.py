"""What is wrong with real downloads, planted in the synthetic ones for the report to find.

Each constant is a path from the folder that holds the downloads. Of these, only `MISLABELLED`
has a `Truth`.
"""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PIL import Image

from curation.synthetic.drawing import draw
from curation.synthetic.layouts import Truth
from curation.synthetic.models import UNKNOWN

TRUNCATED = "vmmrdb/ford_focus_2007/ford_focus_2007_1.jpg"
EMPTY = "synthetic_listings/FORD_FOCUS/download.jpg"
BLANK = "synthetic_listings/VW Golf/no_photo.jpg"
UNKNOWN_FOLDER = "synthetic_listings/Zorblax Quasar"
"""Holds two pictures of a make that does not exist."""
MISLABELLED = "synthetic_listings/toyota_camry/misfiled.jpg"
"""The same bytes as a picture of a Honda Civic in that source."""

# The source and model whose first picture is copied, where to, and at what scale.
_COPIES = (
    ("vmmrdb", "Camry", "vmmrdb/toyota_camry_2012/toyota_camry_2012_1.jpg", 1),
    ("vmmrdb", "X5", "vmmrdb/bmw_x5_2007/bmw_x5_2007_1.jpg", 0.75),
    ("vmmrdb", "Golf", "synthetic_listings/VW Golf/reposted.jpg", 1),
    ("stanford_cars", "F-150", "synthetic_listings/Ford F150/thumbnail.jpg", 0.75),
    ("synthetic_listings", "Civic", MISLABELLED, 1),
)


def jpeg(image: Image.Image) -> bytes:
    data = io.BytesIO()
    image.save(data, "JPEG", quality=88)
    return data.getvalue()


def plant(folder: Path, truths: Sequence[Truth], seed: int) -> list[Truth]:
    """Add the flaws to the downloads in `folder`. Returns the copies."""
    whole = jpeg(draw(UNKNOWN, seed).image)
    (folder / TRUNCATED).write_bytes(whole[: len(whole) // 2])
    (folder / EMPTY).write_bytes(b"")
    (folder / BLANK).write_bytes(jpeg(Image.new("RGB", (288, 216), "white")))
    (folder / UNKNOWN_FOLDER).mkdir(exist_ok=True)
    for n in (1, 2):
        picture = draw(UNKNOWN, seed + n, style="showroom").image
        (folder / UNKNOWN_FOLDER / f"{n}.jpg").write_bytes(jpeg(picture))

    copies = []
    for source, model, location, scale in _COPIES:
        original = next(t for t in truths if (t.source, t.model) == (source, model))
        copies.append(_copy(folder, original, location, scale, truths))
    return copies


def _copy(
    folder: Path, original: Truth, location: str, scale: float, truths: Sequence[Truth]
) -> Truth:
    data = (folder / original.location).read_bytes()
    if scale != 1:
        picture = Image.open(io.BytesIO(data))
        data = jpeg(picture.resize((round(picture.width * scale), round(picture.height * scale))))
    (folder / location).write_bytes(data)
    neighbour = next(t for t in truths if Path(t.location).parent == Path(location).parent)
    x, y, width, height = (value * scale for value in original.box)
    return replace(
        neighbour,
        path=location.partition("/")[2],
        view=original.view,
        box=(x, y, width, height),
        keypoints=tuple(replace(p, x=p.x * scale, y=p.y * scale) for p in original.keypoints),
        copy_of=original.location,
    )
