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
_SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)
_SCAN, _FIRST_NOTE, _SEQUENTIAL = 0xDA, 0xE0, (0xC0, 0xC1)
_ALL_COEFFICIENTS = bytes([0, 63, 0])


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
        # libjpeg stops at its first complaint, so a quirk in the header would hide what follows.
        if loss := _lost_data(_with_plain_header(data)):
            raise BadPicture(f"damaged: {loss}") from complaint
    else:
        if header.mode != "CMYK":
            size = (pixels.shape[1], pixels.shape[0])
            picture = Image.frombuffer("RGBX", size, pixels.data, "raw", "RGBX", 0, 1)
            return pictures.upright(picture, turn)
    return pictures.decode(data, max(1, min(header.size) // shrink))


def _with_plain_header(data: bytes) -> bytes:
    """A JPEG without its metadata, stray bytes between segments, or a wrong range for its scan."""
    kept, end, sequential = [data[:2]], 2, False
    while segment := _SEGMENT.search(data, end):
        kind, end = segment[1][0], segment.end(1) + max(int.from_bytes(segment[2]), 2)
        sequential |= kind in _SEQUENTIAL
        if kind < _FIRST_NOTE:
            kept.append(data[segment.start() : end])
        if kind == _SCAN:
            if sequential:
                kept[-1] = kept[-1][:-3] + _ALL_COEFFICIENTS
            break
    return b"".join([*kept, data[end:]])


def _lost_data(data: bytes) -> str | None:
    """libjpeg's complaint, if it is about pixels and not about a quirk that viewers ignore."""
    complaint = _complaint(data)
    if left_over := _LEFT_OVER.search(complaint):
        count, end = int(left_over[1]), data.rfind(_END_MARKER)
        lost = count > _HARMLESS_LEFT_OVER and len(set(data[end - count : end])) > 1
    elif "end of JPEG file" in complaint:
        lost = bool(_complaint(data + _END_MARKER))
    else:
        lost = _LOST_DATA.search(complaint) is not None
    return complaint if lost else None


def _complaint(data: bytes) -> str:
    try:
        simplejpeg.decode_jpeg(data, "RGBX", min_height=1, min_width=1)
    except ValueError as complaint:
        return str(complaint)
    return ""
