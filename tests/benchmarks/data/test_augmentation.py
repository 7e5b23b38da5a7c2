import colorsys

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from benchmarks.data import augmentation, corruptions
from benchmarks.data.unpacking import unpacked


def chance(seed=0):
    return np.random.default_rng(seed)


def grey(level, count=4):
    return torch.full((count, 64, 64, 3), level, dtype=torch.uint8)


def noise(count=4, side=24):
    return torch.from_numpy(chance(9).integers(256, size=(count, side, side, 3), dtype=np.uint8))


def hsv(pixels):
    return np.array([colorsys.rgb_to_hsv(*rgb) for rgb in pixels.reshape(-1, 3).numpy() / 255]).T


def test_salt_and_pepper_turns_two_pixels_in_a_hundred_black_or_white():
    pixels = corruptions.salt_and_pepper(grey(100, 16), chance()).view(-1, 3)
    shares = [(pixels == level).all(1).float().mean().item() for level in (0, 100, 255)]
    assert shares == pytest.approx([0.01, 0.98, 0.01], abs=0.002)


@pytest.mark.parametrize("level", [0, 2, 40, 150])
def test_poisson_and_speckle_have_their_means_and_variances(level):
    for change, variance in (corruptions.poisson, level), (corruptions.speckle, (level / 10) ** 2):
        levels = change(grey(level), chance()).float()
        assert levels.mean().item() == pytest.approx(level, abs=0.25)
        assert levels.var().item() == pytest.approx(variance, rel=0.03, abs=0.1)
        assert level < 40 or not levels[0].equal(levels[1])


def test_the_blur_is_opencvs_at_each_size_from_3_to_11():
    pictures, sizes = noise(40), set()
    for clean, ours in zip(pictures.numpy(), corruptions.blur(pictures, chance()), strict=True):
        errors = {
            size: np.abs(
                cv2.GaussianBlur(clean.astype(float), (size, size), 6) - ours.numpy()
            ).max()
            for size in range(3, 12, 2)
        }
        assert min(errors.values()) < 0.51
        sizes.add(min(errors, key=errors.get))
    assert sizes == {3, 5, 7, 9, 11}


def test_a_colour_cast_shifts_a_third_of_the_channels_evenly():
    cast = corruptions.colour_cast(grey(100, 300), chance())
    assert cast.equal(cast[:, :1, :1].expand_as(cast))
    assert (cast[:, 0, 0] != 100).float().mean().item() == pytest.approx(1 / 3, abs=0.04)


def test_the_jitter_scales_saturation_and_value_as_colorsys_does():
    picture = noise(1)
    saturate, brighten = chance().uniform(0.6, 1.4, 2)
    hue, saturation, value = hsv(picture)
    changed = zip(
        hue, (saturation * saturate).clip(max=1), (value * brighten).clip(max=1), strict=True
    )
    expected = np.array([colorsys.hsv_to_rgb(*pixel) for pixel in changed]) * 255
    found = corruptions.hsv_jitter(picture, chance()).reshape(-1, 3)
    np.testing.assert_allclose(found, expected, atol=0.51)


def test_recolouring_shifts_hsv_as_colorsys_does():
    picture, random = noise(1), chance()
    turn, saturate, brighten = random.uniform(0, 1), random.normal(60, 20), random.uniform(-50, 50)
    changed = hsv(picture).T + np.array([turn, saturate / 255, brighten / 255])
    expected = [colorsys.hsv_to_rgb(h % 1, min(s, 1), np.clip(v, 0, 1)) for h, s, v in changed]
    found = augmentation.recolour(picture.permute(0, 3, 1, 2).float(), chance())
    np.testing.assert_allclose(found[0].flatten(1).T / 255, expected, atol=1e-3)


def test_each_picture_gets_one_of_the_six_changes_equally_often_in_small_batches(monkeypatch):
    marks = [lambda pictures, random, n=n: pictures + n for n in range(1, 7)]
    monkeypatch.setattr(corruptions, "SIX", marks)
    random = chance()
    found = torch.cat([corruptions.one_of_six(grey(0, 2), random)[:, 0, 0, 0] for _ in range(600)])
    assert (found.bincount() / 1200).tolist() == pytest.approx([0] + [1 / 6] * 6, abs=0.035)


def test_half_of_the_pictures_are_mirrored_and_the_rest_left_alone():
    clean = noise(400, 4)
    after = augmentation.flip(clean.clone(), chance())
    same, mirrored = ((after == other).flatten(1).all(1) for other in (clean, clean.flip(2)))
    assert (same ^ mirrored).all() and 170 < mirrored.sum() < 230


def test_a_drop_covers_one_block_away_from_the_edges():
    covered = (augmentation.drop(grey(0, 100), chance()) > 0).any(3)
    heights = covered.any(2).sum(1)
    assert 45 < (heights > 0).sum() < 75 and heights.max() <= 0.3 * 64
    assert not covered[:, :6].any() and not covered[:, :, -6:].any()


def test_a_cut_stays_inside_the_picture():
    ramp = torch.arange(64, dtype=torch.uint8)[:, None].expand(50, 64, 64, 3)
    lines = augmentation.cut(ramp, chance(), 64, least=0.5)[:, 0, 0]
    assert (lines.diff() > 0).all() and 31 < (lines[:, -1] - lines[:, 0]).min() < 40


@settings(max_examples=30)
@given(st.sampled_from([*augmentation.NAMED]), st.integers(1, 7), st.sampled_from([32, 48]))
def test_an_augmentation_gives_bytes_of_the_asked_size_and_follows_its_seed(name, count, side):
    first, second = (augmentation.NAMED[name](noise(count, 48), chance(), side) for _ in range(2))
    assert first.shape == (count, side, side, 3) and first.dtype == torch.uint8
    assert first.equal(second)


def test_unpacking_rectifies_each_face_as_opencv_does():
    picture = Image.fromarray(noise(1, 12)[0].numpy()).resize((200, 160), Image.Resampling.BICUBIC)
    roof = [(20, 50), (70, 70), (180, 40), (130, 25)]
    corners = np.float32([*roof, (22, 110), (72, 140), (178, 100), (130, 80)])
    square = np.asarray(unpacked(picture, corners.ravel(), 224)).astype(int)
    assert not square[:100, :75].any()
    for ours, face in (
        (square[100:, :75], [0, 1, 4, 5]),
        (square[100:, 75:], [1, 2, 5, 6]),
        (square[:100, 75:], [0, 3, 1, 2]),
    ):
        h, w = ours.shape[:2]
        target = np.float32([(0, 0), (w, 0), (0, h), (w, h)])
        matrix = cv2.getPerspectiveTransform(corners[face] - 0.5, target - 0.5)
        assert np.abs(ours - cv2.warpPerspective(np.asarray(picture), matrix, (w, h))).max() <= 2
