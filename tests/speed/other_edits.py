"""Edits that people make to pictures and that `plant.py` lacks, alone and combined."""

import io
import random
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

Edit = Callable[[Image.Image, random.Random], Image.Image]


def crop(picture, rng, least, most):
    w, h = picture.size
    cut_x, cut_y = w * rng.uniform(least, most), h * rng.uniform(least, most)
    x, y = cut_x * rng.random(), cut_y * rng.random()
    return picture.crop((x, y, x + w - cut_x, y + h - cut_y))


def square(picture, rng):
    """As a preview or a training pipeline does; a long picture loses at most 40%."""
    w, h = picture.size
    return ImageOps.fit(picture, (max(min(w, h), int(0.6 * w)), min(w, h)))


def tilt(picture, rng):
    angle = rng.choice((-1, 1)) * rng.uniform(1, 5)
    return picture.rotate(angle, Image.Resampling.BICUBIC, fillcolor=rng.choice(("black", "white")))


def noise(picture, rng):
    grain = np.random.default_rng(rng.getrandbits(32)).normal(0, 12, (*picture.size[::-1], 3))
    return Image.fromarray((np.asarray(picture) + grain).clip(0, 255).astype(np.uint8))


def gamma(picture, rng):
    power = rng.choice((0.6, 1.6))
    return picture.point(lambda level: 255 * (level / 255) ** power)


def patch(picture, rng, centre, size):
    w, h = picture.size
    (x, y), (dx, dy) = centre, size
    corners = (w * (x - dx / 2), h * (y - dy / 2), w * (x + dx / 2), h * (y + dy / 2))
    picture = picture.copy()
    ImageDraw.Draw(picture).rectangle(corners, rng.choice(("white", "black", "red", "gold")))
    return picture


def caption(picture, rng):
    """A bar with text, added under the picture."""
    w, h = picture.size
    bar = int(h * rng.uniform(0.08, 0.2))
    page = ImageOps.expand(picture, (0, 0, 0, bar), "navy")
    font = ImageFont.load_default(bar * 0.8)
    ImageDraw.Draw(page).text((w * 0.05, h), "Call 555 0100 today", "white", font)
    return page


def tiled_text(picture, rng):
    picture = picture.copy()
    draw, font = ImageDraw.Draw(picture, "RGBA"), ImageFont.load_default(picture.height * 0.09)
    for row in range(4):
        corner = (picture.width * rng.uniform(0, 0.2), picture.height * (0.05 + row / 4))
        draw.text(corner, "stock photo    stock photo", (255, 255, 255, 70), font)
    return picture


def webp(picture, rng):
    picture.save(file := io.BytesIO(), "WEBP", quality=rng.randint(15, 50))
    return Image.open(file).convert("RGB")


OTHER_EDITS: dict[str, Edit] = {
    "crop 15-30%": lambda p, rng: crop(p, rng, 0.15, 0.3),
    "crop 30-40%": lambda p, rng: crop(p, rng, 0.3, 0.4),
    "square crop": square,
    "tilt 1-5 degrees": tilt,
    "quarter turns": lambda p, rng: p.rotate(rng.choice((90, 180, 270)), expand=True),
    "blur": lambda p, rng: p.filter(ImageFilter.GaussianBlur(p.width * rng.uniform(0.003, 0.008))),
    "sharpen": lambda p, rng: p.filter(ImageFilter.UnsharpMask(3, 200)),
    "noise": noise,
    "gamma": gamma,
    "equalise": lambda p, rng: ImageOps.equalize(p),
    "saturate": lambda p, rng: ImageEnhance.Color(p).enhance(rng.choice((0.4, 1.8))),
    "sepia": lambda p, rng: ImageOps.colorize(p.convert("L"), "#2b1500", "#fff0d0"),
    "swap channels": lambda p, rng: Image.merge("RGB", p.split()[::-1]),
    "64 colours": lambda p, rng: p.quantize(64).convert("RGB"),
    "WebP": webp,
    "plate hidden": lambda p, rng: patch(p, rng, (rng.uniform(0.2, 0.8), 0.7), (0.2, 0.09)),
    "corner logo": lambda p, rng: patch(p, rng, rng.choices((0.1, 0.9), k=2), (0.2, 0.2)),
    "sticker": lambda p, rng: patch(p, rng, [rng.uniform(0.15, 0.85) for _ in "xy"], (0.28, 0.25)),
    "caption": caption,
    "tiled text": tiled_text,
}


def combined(edit, kinds, count) -> Edit:
    """`count` different edits of `plant.py`, one after another."""

    def apply(picture, rng):
        for kind in rng.sample([kind for kind in kinds if kind != "jpeg"], count):
            picture = edit(picture, kind, rng).convert("RGB")
        return picture

    return apply
