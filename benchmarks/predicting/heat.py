"""Drawing heat maps over a picture."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageOps

SIDE = 360
_CAPTION = 26


def sheet(picture: Image.Image, maps: np.ndarray, titles: Sequence[str]) -> Image.Image:
    """The picture, then a copy under each of `maps`, side by side with their titles."""
    picture = ImageOps.contain(picture, (SIDE, SIDE))
    page = Image.new("RGB", (SIDE * len(titles), picture.height + _CAPTION), "white")
    pen = ImageDraw.Draw(page)
    for at, tile in enumerate([picture, *(_glowing(picture, values) for values in maps)]):
        page.paste(tile, (at * SIDE, _CAPTION))
        pen.text((at * SIDE + 4, 4), titles[at], "black", font_size=15)
    return page


def _glowing(picture: Image.Image, values: np.ndarray) -> Image.Image:
    """Blue where a value is zero or less, through red to yellow at the greatest."""
    levels = (values.clip(min=0) * 255 / max(values.max(), 1e-12)).astype(np.uint8)
    smooth = Image.fromarray(levels).resize(picture.size, Image.Resampling.BICUBIC)
    colours = ImageOps.colorize(smooth, "navy", "yellow", mid="red")
    return Image.blend(picture.convert("L").convert("RGB"), colours, 0.55)
