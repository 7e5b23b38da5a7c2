"""One reduced decode of a picture, which also shows whether it is damaged."""

import re

import simplejpeg
from PIL import Image

from manifests import pictures
from manifests.pictures import BadPicture

_END_MARKER = b"\xff\xd9"
_LOST_DATA = re.compile("premature end|bad (huffman|arithmetic) code|instead of rst", re.I)
_LEFT_OVER = re.compile(r"(\d+) extraneous bytes before marker 0xd9")
_HARMLESS_LEFT_OVER = 32  # Bytes. Some cameras leave a few; a decoder that lost step leaves many.


def reduced(data: bytes, header: Image.Image, turn: int, shrink: int) -> Image.Image:
    """The pixels of `pictures.decode`, about `shrink` (1, 2, 4 or 8) times smaller.

    Pillow fills in a JPEG's lost data without a word, so JPEGs go through libjpeg's strict mode.
    """
    if header.format not in ("JPEG", "MPO"):
        return pictures.decode(data).reduce(shrink)
    width, height = (-(-side // shrink) for side in header.size)
    try:
        pixels = simplejpeg.decode_jpeg(data, "RGBX", min_height=height, min_width=width)
    except ValueError as complaint:
        if _has_lost_data(data, str(complaint)):
            raise BadPicture(f"damaged: {complaint}") from complaint
    else:
        if header.mode != "CMYK":
            size = (pixels.shape[1], pixels.shape[0])
            picture = Image.frombuffer("RGBX", size, pixels.data, "raw", "RGBX", 0, 1)
            return pictures.upright(picture, turn)
    return pictures.decode(data, max(1, min(header.size) // shrink))


def _has_lost_data(data: bytes, complaint: str) -> bool:
    """Whether libjpeg's complaint is about pixels, and not about a quirk that viewers ignore."""
    if left_over := _LEFT_OVER.search(complaint):
        count, end = int(left_over[1]), data.rfind(_END_MARKER)
        return count > _HARMLESS_LEFT_OVER and len(set(data[end - count : end])) > 1
    if "end of JPEG file" in complaint:
        try:
            simplejpeg.decode_jpeg(data + _END_MARKER, "GRAY", min_height=1, min_width=1)
        except ValueError:
            return True
        return False
    return _LOST_DATA.search(complaint) is not None
