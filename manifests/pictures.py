"""Opening a picture: one orientation and one RGB for hashing, review, reports and training."""

import codecs
import io
import re
import stat
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from manifests.digests import of_bytes
from manifests.errors import MotorpoolError
from manifests.schema import Box

MAX_PIXELS = 150_000_000
MAX_BYTES = 500_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "PPM")
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif"}
    | {".ppm", ".pgm"}
)

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

_DEPTHS = (8, 10, 12, 14, 16, 24, 32)
_DEEP_COLOUR = re.compile(r"(RGB[AX]?;16)([BLN])")
_OTHER_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}

# Pillow warns from 89 megapixels, which phones pass. MAX_PIXELS is our guard.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class BadPicture(MotorpoolError):
    """Bytes that cannot be read as a picture. The message is the reason alone."""


def read_file(path: Path) -> bytes:
    """A picture's bytes. A file over the limit, or a pipe, is refused before it is opened."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise BadPicture("not a regular file")
    if status.st_size > MAX_BYTES:
        raise BadPicture(f"over the limit of {MAX_BYTES // 10**6} MB")
    return path.read_bytes()


def identify(data: bytes) -> Image.Image:
    """Read a picture's header, and none of its pixels."""
    if not data:
        raise BadPicture("empty file")
    too_large = f"over the limit of {MAX_PIXELS // 10**6} megapixels"
    try:
        picture = Image.open(io.BytesIO(data), formats=FORMATS)
    except Image.DecompressionBombError as error:
        raise BadPicture(too_large) from error
    except UnidentifiedImageError as error:
        page = data[:1000].removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<")
        raise BadPicture("a web page, not a picture" if page else "not a picture") from error
    except Exception as error:  # Pillow's plugins raise many kinds on damaged headers.
        raise BadPicture(f"damaged: {error}") from error
    if picture.width * picture.height > MAX_PIXELS:
        raise BadPicture(too_large)
    return picture


def orientation(picture: Image.Image) -> int:
    """The EXIF orientation, 1 to 8, that is still to be applied to the picture's pixels."""
    if "exif" not in picture.info:  # Also true of TIFF, which Pillow turns by itself.
        return 1
    try:
        value = picture.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # Viewers show a picture with broken EXIF as it is stored.
        return 1
    return value if value in _TURNS else 1


def upright(picture: Image.Image, turn: int) -> Image.Image:
    return picture.transpose(_TURNS[turn]) if turn in _TURNS else picture


def upright_size(size: tuple[int, int], turn: int) -> tuple[int, int]:
    return (size[1], size[0]) if turn >= 5 else size


def upright_box(box: Box, stored_size: tuple[int, int], turn: int) -> Box:
    """Carry a box from a picture's stored pixels to the picture as displayed."""
    x, y, w, h = box
    if turn in (2, 3, 7, 8):
        x = stored_size[0] - x - w
    if turn in (3, 4, 6, 7):
        y = stored_size[1] - y - h
    return (y, x, h, w) if turn >= 5 else (x, y, w, h)


def clip_box(box: Box, size: tuple[int, int]) -> Box | None:
    """The part of a box inside the picture, or None if that is under two pixels either way."""
    x, y, w, h = box
    left, top, right, bottom = max(x, 0), max(y, 0), min(x + w, size[0]), min(y + h, size[1])
    if not (right - left >= 2 and bottom - top >= 2):
        return None
    return (left, top, right - left, bottom - top)


def _to_8_bits(values: np.ndarray) -> np.ndarray:
    """Scale by the least usual depth that holds the values: a file seldom says which it uses."""
    if values.dtype.kind == "f":
        values = np.nan_to_num(values, nan=0, posinf=0, neginf=0)
    least, most = float(values.min()), float(values.max())
    if least < -most / 4:  # Centred on zero, and not just ringing below it.
        values = (values.astype(np.float32) - least) * (255 / ((most - least) or 1))
    elif values.dtype.kind == "f" and most < 16:  # White is 1, or the brightest light above it.
        values = values * (255 / max(most, 1))
    else:
        depth = next((bits for bits in _DEPTHS if most < 2**bits), _DEPTHS[-1])
        values = values // 2 ** (depth - 8)
    return values.clip(0, 255).round().astype(np.uint8)


def _low_bytes(data: bytes) -> Image.Image | None:
    """Of 16-bit colour Pillow keeps the high bytes. Told the other byte order, it keeps the low."""
    picture: Any = identify(data)
    for number, tile in enumerate(picture.tile):
        layout, *rest = tile.args if isinstance(tile.args, tuple) else (tile.args,)
        if not (deep := _DEEP_COLOUR.fullmatch(str(layout))):
            return None
        swapped = deep[1] + _OTHER_ORDER[deep[2]]
        picture.tile[number] = tile._replace(args=(swapped, *rest) if rest else swapped)
    return picture if picture.tile else None


def _with_all_bits(picture: Image.Image, data: bytes) -> Image.Image:
    """The picture, or if it has 16-bit colour, what `_to_8_bits` makes of that."""
    if picture.format not in ("PNG", "TIFF") or not (low := _low_bytes(data)):
        return picture
    values = np.asarray(picture, np.uint16) << 8 | np.asarray(low)
    bands = np.split(values, [3], axis=2)  # Alpha may have a depth of its own.
    return Image.fromarray(np.dstack([_to_8_bits(each) for each in bands if each.size]))


def to_rgb(picture: Image.Image) -> Image.Image:
    """Scale deep and float grey to 8 bits, where Pillow would clip, and put white behind alpha."""
    if picture.mode.startswith(("I", "F")):
        picture = Image.fromarray(_to_8_bits(np.asarray(picture)))
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture if picture.mode == "RGB" else picture.convert("RGB")


def decode(data: bytes, at_least: int | None = None) -> Image.Image:
    """The picture upright and in RGB. A JPEG may come smaller, with both sides `at_least`."""
    picture = identify(data)
    turn = orientation(picture)
    try:
        if at_least:
            picture.draft("RGB", (at_least, at_least))
        picture.load()
        return upright(to_rgb(_with_all_bits(picture, data)), turn)
    except Exception as error:  # As in identify().
        raise BadPicture(f"damaged: {error}") from error


def open_picture(path: Path, digest: str | None = None, at_least: int | None = None) -> Image.Image:
    """Open a row's picture. With its `digest`, a file changed since ingest is an error."""
    try:
        data = read_file(path)
        if digest is not None and of_bytes(data) != digest:
            raise BadPicture("changed since it was ingested")
        return decode(data, at_least)
    except (OSError, BadPicture) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise MotorpoolError(
            f"{path}: {reason}.\n"
            "Put the file back, or run `motorpool ingest` on its download again."
        ) from error
