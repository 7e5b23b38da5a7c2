import io
import os

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from manifests import pictures
from manifests.digests import of_bytes
from manifests.errors import MotorpoolError


def saved(picture, kind="PNG", turn=None, **options):
    if turn is not None:
        options["exif"] = Image.Exif()
        options["exif"][ExifTags.Base.Orientation] = turn
    picture.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def speckled(width=24, height=16):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))


def clear_palette():
    picture = Image.new("P", (8, 8), 0)
    picture.putpalette([200, 0, 0])
    return saved(picture, transparency=0)


@pytest.mark.parametrize(
    ("data", "colour"),
    [
        (saved(Image.new("L", (8, 8), 90), "JPEG"), (90, 90, 90)),
        (saved(Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG"), (255, 0, 0)),
        (saved(Image.new("RGB", (8, 8), (0, 102, 204)).quantize()), (0, 102, 204)),
        (saved(Image.new("I;16", (8, 8), 0x8000)), (128, 128, 128)),
        (saved(Image.new("RGBA", (8, 8), (0, 0, 0, 0))), (255, 255, 255)),
        (saved(Image.new("LA", (8, 8), (0, 128))), (127, 127, 127)),
        (clear_palette(), (255, 255, 255)),
    ],
    ids=["grey", "CMYK", "palette", "16-bit", "transparent", "half clear", "clear palette"],
)
def test_every_mode_is_read_as_the_rgb_that_a_viewer_shows(data, colour):
    picture = pictures.decode(data)
    assert picture.mode == "RGB"
    assert picture.getpixel((4, 4)) == pytest.approx(colour, abs=2)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("turn", range(1, 9))
def test_orientation_is_applied_once_and_as_pillow_does(kind, turn):
    data = saved(speckled(), kind, turn)
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    header = pictures.identify(data)
    assert np.array_equal(pictures.decode(data), expected.convert("RGB"))
    assert pictures.upright_size(header.size, pictures.orientation(header)) == expected.size


@pytest.mark.parametrize("turn", [0, 9])
def test_an_impossible_orientation_is_ignored(turn):
    assert pictures.decode(saved(speckled(), "JPEG", turn)).size == (24, 16)


@given(st.integers(1, 8), st.tuples(*[st.integers(0, 7)] * 2, *[st.integers(1, 8)] * 2))
def test_an_upright_box_covers_the_same_pixels(turn, box):
    x, y, w, h = box
    picture = Image.new("RGB", (24, 16))
    picture.paste("white", (x, y, x + w, y + h))
    left, top, right, bottom = pictures.decode(saved(picture, turn=turn)).getbbox()
    assert pictures.upright_box(box, (24, 16), turn) == (left, top, right - left, bottom - top)


@given(st.tuples(*[st.integers(-30, 40)] * 4))
def test_a_clipped_box_is_the_pixels_inside_both(box):
    x, y, w, h = box
    across, down = (
        [c for c in range(24) if x <= c < x + w],
        [r for r in range(16) if y <= r < y + h],
    )
    kept = (across[0], down[0], len(across), len(down)) if across[1:] and down[1:] else None
    assert pictures.clip_box(box, (24, 16)) == kept


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_picture_past_the_pixel_limit_is_refused_from_its_header():
    with pytest.raises(pictures.BadPicture, match="over the limit of 150 megapixels"):
        pictures.identify(b"P5 13000 13000 255 ")


def test_a_file_past_the_byte_limit_is_refused(tmp_path):
    with (tmp_path / "a.jpg").open("wb") as file:
        file.truncate(pictures.MAX_BYTES + 1)
    with pytest.raises(pictures.BadPicture, match="over the limit of 500 MB"):
        pictures.read_file(tmp_path / "a.jpg")


def test_a_pipe_named_like_a_picture_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.jpg")
    with pytest.raises(pictures.BadPicture, match="not a regular file"):
        pictures.read_file(tmp_path / "a.jpg")


def test_a_picture_changed_since_ingest_is_an_error_that_names_it(tmp_path):
    (path := tmp_path / "a.png").write_bytes(data := saved(speckled()))
    assert pictures.open_picture(path, of_bytes(data)).size == (24, 16)
    path.write_bytes(saved(speckled(8, 8)))
    with pytest.raises(MotorpoolError, match=r"a\.png: changed since it was ingested"):
        pictures.open_picture(path, of_bytes(data))


RAMP = np.arange(256).reshape(16, 16)


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_16_bit_grey_is_scaled_by_the_bits_that_it_uses(kind, bits):
    data = saved(Image.fromarray((RAMP << bits - 8).astype(np.uint16)), kind)
    assert (np.asarray(pictures.decode(data))[..., 0] == RAMP).all()


@pytest.mark.parametrize(("codec", "layout"), [("png", "rgb48be"), ("tiff", "rgb48le")])
@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_16_bit_colour_is_scaled_by_the_bits_that_it_uses(codec, layout, bits):
    colours = np.dstack([RAMP, RAMP.T, 255 - RAMP])
    encoder = av.CodecContext.create(codec, "w")  # Pillow cannot write these.
    encoder.width, encoder.height, encoder.pix_fmt = 16, 16, layout
    frame = av.VideoFrame.from_ndarray((colours << bits - 8).astype(np.uint16), layout)
    data = b"".join(map(bytes, encoder.encode(frame) + encoder.encode(None)))
    assert (np.asarray(pictures.decode(data)) == colours).all()


@pytest.mark.parametrize(("black", "white"), [(0, 1), (0, 4), (0, 255), (0, 4080), (-1, 1)])
def test_a_float_tiff_is_scaled_from_its_range(black, white):
    values = (black + RAMP / 255 * (white - black)).astype(np.float32)
    values[0, 1] = np.nan
    found = np.asarray(pictures.decode(saved(Image.fromarray(values), "TIFF")))
    assert np.abs(found[1:, :, 0] - RAMP[1:]).max() <= 1


def test_a_dark_8_bit_picture_stays_dark():
    assert pictures.decode(saved(Image.new("RGB", (8, 8), (3, 2, 1)))).getpixel((0, 0)) == (3, 2, 1)
