import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from manifests.keypoint_arrays import HIDDEN, SOURCE, STATES, UNANNOTATED, VISIBLE, Points
from manifests.keypoint_drawing import LEFT, MIDDLE, RIGHT, overlay
from manifests.keypoint_geometry import carry, crop_matrix, moved, upright_points, warp
from manifests.keypoints import PLATE_4, SCHEMAS, VEHICLE_19, KeypointSchema

every_schema = pytest.mark.parametrize("schema", SCHEMAS.values(), ids=SCHEMAS)
APOLLO_PLATES = [(58, 59), (60, 61), (62, 63), (64, 65)]
MIRROR = np.array([[-1.0, 0, 256], [0, 1, 0], [0, 0, 1]])


def random_points(seed, schema, rows=20):
    rng, shape = np.random.default_rng(seed), (rows, len(schema.points))
    state = rng.integers(4, size=shape).astype(np.uint8)
    placed = (state == VISIBLE) | ((state == HIDDEN) & (rng.random(shape) < 0.5))
    xy = np.where(placed[..., None], rng.integers(256 * 64, size=(*shape, 2)) / 64, np.nan)
    origin = np.where(state == UNANNOTATED, 3, rng.integers(3, size=shape))
    return Points(xy.astype(np.float32), state, origin.astype(np.uint8))


def assert_same(a, b):
    for field in ("xy", "state", "origin"):
        np.testing.assert_array_equal(getattr(a, field), getattr(b, field))


def one_car(schema, **seen):
    points = Points.blank(1, len(schema.points))
    points.state[:], points.origin[:] = HIDDEN, SOURCE
    for name, xy in seen.items():
        at = schema.points.index(name)
        points.xy[0, at], points.state[0, at] = xy, VISIBLE
    return points


@pytest.mark.parametrize(
    ("name", "first", "pairs"),
    [
        ("vehicle-19", 0, [(n, n + 1) for n in range(2, 18, 2)]),
        ("pascal3d-12", 0, [(0, 2), (1, 3), (4, 5), (6, 7), (8, 9), (10, 11)]),
        ("veri-20", 1, [(1, 3), (2, 4), (5, 6), (7, 8), (11, 12), (13, 14), (15, 16), (17, 18)]),
        ("carfusion-14", 1, [(1, 2), (3, 4), (5, 6), (7, 8), (10, 11), (12, 13)]),
        ("apollocar3d-66", 0, [(n, 57 - n) for n in range(29)] + APOLLO_PLATES),
    ],
)
def test_flip_pairs_are_the_datasets_own(name, first, pairs):
    assert [(a + first, b + first) for a, b in SCHEMAS[name].flip_pairs] == pairs


@every_schema
@settings(max_examples=10)
@given(seed=st.integers(0, 2**32))
def test_flipping_twice_changes_nothing(schema, seed):
    points = random_points(seed, schema)
    assert_same(moved(moved(points, MIRROR, schema), MIRROR, schema), points)


def test_flip_swaps_left_and_right_mirrors():
    flipped = moved(one_car(VEHICLE_19, mirror_left=(6, 9), logo=(1, 2)), MIRROR, VEHICLE_19)
    assert_same(flipped, one_car(VEHICLE_19, mirror_right=(250, 9), logo=(255, 2)))


@every_schema
def test_a_schemas_matches_are_each_others_mirror_images(schema):
    for k, name in enumerate(VEHICLE_19.points):
        partner = VEHICLE_19.points[VEHICLE_19.flip_order[k]]
        flipped = {schema.flip_order[at] for at in schema.giving(name, approximate=True)}
        assert flipped == set(schema.giving(partner, approximate=True))


@every_schema
def test_points_come_back_from_their_column(schema):
    points = random_points(0, schema)
    assert_same(Points.of(pd.Series(points.column()), schema), points)


@given(
    xy=st.tuples(st.floats(20, 300), st.floats(20, 220)),
    extent=st.tuples(st.floats(40, 260), st.floats(40, 200)),
    place=st.tuples(st.floats(0.35, 0.65), st.floats(0.35, 0.65)),
    scale=st.floats(0.7, 1.4),
    degrees=st.floats(-180, 180),
    flip=st.booleans(),
)
def test_points_follow_the_picture_to_half_a_pixel(xy, extent, place, scale, degrees, flip):
    def centres(picture):
        return np.stack(np.meshgrid(*(np.arange(side) + 0.5 for side in picture)), axis=-1)

    size, xy = (96, 72), np.array(xy)
    matrix = crop_matrix((*xy - np.multiply(place, extent), *extent), size, scale, degrees, flip)
    radius = max(extent) / 60 + 0.7
    spot = 255 * np.exp(-((centres((320, 240)) - xy) ** 2).sum(axis=-1) / (2 * radius**2))
    crop = np.asarray(warp(Image.fromarray(spot.round().astype(np.uint8)), matrix, size), float)
    found = (centres(size) * crop[..., None]).sum(axis=(0, 1)) / crop.sum()
    assert np.linalg.norm(found - carry([xy], matrix)[0]) < 0.5


def test_a_quarter_turn_takes_the_right_edge_to_the_top():
    matrix = crop_matrix((10, 20, 40, 40), (80, 80), degrees=90)
    np.testing.assert_allclose(carry([(50, 40)], matrix), [(40, 0)], atol=1e-9)


@pytest.mark.parametrize("turn", range(1, 9))
def test_points_turn_with_exif_as_pillow_turns_pixels(turn):
    stored = Image.new("L", (30, 20))
    stored.putpixel((4, 7), 255)
    stored.getexif()[0x0112] = turn
    y, x = np.argwhere(np.asarray(ImageOps.exif_transpose(stored)))[0]
    assert upright_points([(4.5, 7.5)], stored.size, turn).tolist() == [[x + 0.5, y + 0.5]]


def test_a_point_that_a_source_never_gives_is_unannotated_and_not_hidden():
    veri = SCHEMAS["veri-20"]
    car = one_car(veri, right_front_roof=(5, 6), right_mirror=(1, 9))

    def states(**options):
        found = car.converted(veri, VEHICLE_19, **options).state[0]
        return {name: STATES[code] for name, code in zip(VEHICLE_19.points, found, strict=True)}

    assert (states()["mirror_left"], states()["mirror_right"]) == ("visible", "hidden")
    assert states()["plate_top_left"] == states()["windshield_top_left"] == "unannotated"
    assert states(approximate=True)["windshield_top_left"] == "visible"
    assert car.converted(veri, VEHICLE_19).annotated.sum() == 7


def test_of_four_marked_wheels_the_near_two_are_taken():
    schema = SCHEMAS["carfusion-14"]
    near = {"left_front_wheel": (20, 90), "left_back_wheel": (90, 85)}
    car = one_car(schema, **near, right_front_wheel=(5, 80), right_back_wheel=(70, 76))
    assert car.converted(schema, VEHICLE_19).xy[0, :2].tolist() == [[20, 90], [90, 85]]


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"points": ("a", "a", "c")}, "same name"),
        ({"sigmas": (0.1,)}, "1 sigmas for 3"),
        ({"lines": (("a", "z"),)}, "'z' is not one"),
        ({"swaps": (("a", "b"), ("a", "c"))}, "two others"),
    ],
)
def test_an_inconsistent_schema_is_refused(wrong, cause):
    with pytest.raises(ValueError, match=cause):
        KeypointSchema(**{"name": "x", "points": ("a", "b", "c"), "sigmas": (0.1,) * 3} | wrong)


def test_an_overlay_colours_each_point_by_its_side():
    car = one_car(VEHICLE_19, mirror_left=(10, 10), mirror_right=(50, 10), logo=(30, 30))
    drawn = overlay(Image.new("L", (60, 40)), car.xy[0], car.state[0], VEHICLE_19)
    assert [drawn.getpixel(at) for at in ((10, 10), (50, 10), (30, 30))] == [LEFT, RIGHT, MIDDLE]
    assert PLATE_4.points == VEHICLE_19.points[14:18]
