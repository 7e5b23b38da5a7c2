import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from curation import synthetic
from curation.synthetic import drawing
from curation.synthetic.camera import Camera
from curation.synthetic.solids import blocked, planes, ring, slab
from manifests.keypoints import VEHICLE_19, corners

CAMRY = next(model for model in synthetic.MODELS if model.model == "Camry")
models = st.sampled_from(synthetic.MODELS)
styles = st.sampled_from(sorted(synthetic.STYLES))
seeds = st.integers(0, 2**32)


def points(model, azimuth, distance=10.0, height=1.5):
    camera = Camera(azimuth, distance, height, focal=1000, centre=(500, 300))
    return {point.name: point for point in drawing.keypoints(model, camera)}


def visible(found):
    return {name for name, point in found.items() if point.state == "visible"}


def xy(point):
    return pytest.approx((point.x, point.y), abs=1e-6)


def test_the_19_points_are_in_the_order_of_the_thesis():
    assert len(VEHICLE_19.points) == 19
    assert VEHICLE_19.points[:3] == ("front_wheel", "rear_wheel", "windshield_top_left")
    assert VEHICLE_19.points[17:] == ("plate_bottom_right", "logo")
    assert VEHICLE_19.flip_pairs == tuple((i, i + 1) for i in range(2, 18, 2))


def test_side_on_wheels_are_where_similar_triangles_put_them():
    # The flank is 10.91 - 0.91 = 10 m away, so a metre is 100 pixels. The axles are 1.519 m from
    # the middle, and the hubs 1.5 - 0.32 m below the camera.
    found = points(CAMRY, 90, distance=10.91)
    assert xy(found["front_wheel"]) == (348.1, 418)
    assert xy(found["rear_wheel"]) == (651.9, 418)
    assert {"front_wheel", "rear_wheel", "mirror_right"} <= visible(found)
    assert not visible(found) & {"mirror_left", "logo", "fog_light_right", *corners("plate")}


@pytest.mark.parametrize("azimuth", [0, 180])
def test_plate_corners_are_named_as_the_plate_is_read(azimuth):
    # The plate is 12.45 - 2.45 = 10 m away, 0.52 by 0.12 m, and its foot 0.2984 m above the road.
    found = points(CAMRY, azimuth, distance=12.45)
    assert xy(found["plate_top_left"]) == (474, 408.16)
    assert xy(found["plate_bottom_right"]) == (526, 420.16)
    assert found["logo"].x == pytest.approx(500)


@pytest.mark.parametrize("model", synthetic.MODELS, ids=lambda model: model.model)
def test_left_is_the_left_of_a_viewer_who_faces_the_front(model):
    front, rear = (points(model, azimuth, distance=40, height=10) for azimuth in (0, 180))
    for part in ("mirror", "fog_light", "windshield_top", "rear_window_bottom"):
        assert front[f"{part}_left"].x < 500 < front[f"{part}_right"].x
        assert rear[f"{part}_left"].x > 500 > rear[f"{part}_right"].x
    both = {*corners("plate"), "logo", "mirror_left", "mirror_right"}
    assert visible(front) == {*both, *corners("windshield"), "fog_light_left", "fog_light_right"}
    behind_a_spoiler = corners("rear_window")[2:] if model.shape.extra == "spoiler" else ()
    assert visible(rear) == {*both, *corners("rear_window")} - {*behind_a_spoiler}


@given(models, st.floats(1, 89) | st.floats(91, 179))
def test_the_other_side_is_the_mirror_image_with_left_and_right_swapped(model, azimuth):
    one, other = (list(points(model, turn).values()) for turn in (azimuth, -azimuth))
    for point, index in zip(one, VEHICLE_19.flip_order, strict=True):
        assert xy(other[index]) == (1000 - point.x, point.y)
        assert other[index].state == point.state


def test_a_box_hides_what_is_behind_it_and_nothing_else():
    box = planes(slab(ring(0, -1, 1, 1, 0.01), ring(1, -1, 1, 1, 0.01), "paint"))
    # From (5, 0, 2), the line over the far top edge meets the road at x = -7.
    places = [(-6.9, 0, 0), (-7.1, 0, 0), (2, 0, 0), (1, 0, 0.5), (0, 0, 0.5), (-2, 4, 0)]
    hidden = blocked(np.array(places, float), np.array([5.0, 0, 2]), box[None])
    assert hidden.tolist() == [True, False, False, False, False, False]


@pytest.mark.parametrize(
    ("azimuth", "view"),
    [(0, "front"), (350, "front"), (-45, "front-side"), (270, "side"), (135, "rear-side")],
)
def test_the_view_follows_the_azimuth(azimuth, view):
    assert synthetic.draw(CAMRY, 0, azimuth=azimuth).view == view
    assert synthetic.draw(CAMRY, 0, azimuth=math.copysign(180, azimuth)).view == "rear"


@settings(max_examples=40)
@given(models, seeds, styles, st.tuples(st.integers(16, 400), st.integers(16, 400)))
def test_the_box_is_inside_the_picture_and_fits_the_painted_car(model, seed, style, size):
    car = synthetic.draw(model, seed, style=style, size=size)
    x, y, width, height = car.box
    assert (car.image.size, car.image.mode) == (size, "RGB")
    assert 0 < x < x + width < size[0] and 0 < y < y + height < size[1]
    assert all(x <= p.x <= x + width and y <= p.y <= y + height for p in car.keypoints)
    alone = Image.new("RGBA", (size[0] * 2, size[1] * 2))
    drawing._paint_car(ImageDraw.Draw(alone), model, car.camera, np.random.default_rng(0))
    painted = np.array(alone.getbbox()) / 2
    assert painted == pytest.approx([x, y, x + width, y + height], abs=0.51)


@settings(max_examples=40)
@given(models, seeds, styles)
def test_visible_points_lie_on_the_parts_that_they_name(model, seed, style):
    car = synthetic.draw(model, seed, style=style, size=(960, 720))
    for point in car.keypoints:
        red, green, blue = car.image.getpixel((int(point.x), int(point.y)))
        if point.state == "visible" and point.name.startswith("fog"):
            assert red > green > blue > 80
        elif point.state == "visible" and point.name.endswith("wheel"):
            assert 50 < red < green < blue < red + 14
        elif point.state == "visible" and point.name.startswith("mirror"):
            # The far one may show at the very edge of the cabin.
            near = np.array(car.image.crop((point.x - 3, point.y - 3, point.x + 3, point.y + 3)))
            assert ((near.max(axis=2) < 90) & (np.ptp(near, axis=2) < 9)).any()


def test_the_seed_decides_the_picture():
    first, again, other = (synthetic.draw(CAMRY, seed) for seed in (1, 1, 2))
    assert first == again
    assert first.image.tobytes() != other.image.tobytes()
