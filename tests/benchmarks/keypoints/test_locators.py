import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from scipy.spatial.distance import jensenshannon

from benchmarks.keypoints import claims, heatmaps, locating, losses, views
from benchmarks.keypoints.config import KeypointConfig
from benchmarks.keypoints.crops import Framing
from benchmarks.keypoints.network import Locator
from benchmarks.training import device, optimisers
from benchmarks.training.loop import Stage, Trainer
from curation import synthetic
from curation.keypoints.readers import veri776
from manifests.keypoint_arrays import HIDDEN, STATES, UNANNOTATED, VISIBLE, Points
from manifests.keypoints import PLATE_4, SCHEMAS, VEHICLE_19, schema_of
from tests.making import TINY

MIRRORS = schema_of(["mirror_left", "mirror_right", "logo", "front_wheel"])


def locator(schema=VEHICLE_19, **keys):
    return Locator(KeypointConfig(**TINY | {"recipe": "thesis", "height": 64} | keys), schema)


def as_points(vehicles):
    xy = np.array([[(point.x, point.y) for point in each] for each in vehicles], np.float32)
    state = np.array([[STATES.index(point.state) for point in each] for each in vehicles], np.uint8)
    return Points(xy, state, np.zeros_like(state))


@pytest.mark.parametrize("sigma", [1, 2, 3])
def test_encoding_then_decoding_loses_under_a_tenth_of_a_cell_even_at_the_edges(sigma):
    xy = torch.rand(400, 2, generator=torch.Generator().manual_seed(0))
    xy[:4] = torch.tensor([[0, 0], [1, 1], [0, 1], [0.5, 0.5]])
    maps, cells = heatmaps.gaussians(xy, 48, 64, sigma), torch.tensor([64, 48])
    assert ((heatmaps.decode(maps, unbiased=True) - xy) * cells).norm(dim=1).max() < 0.01
    assert 0.1 < ((heatmaps.decode(maps, unbiased=False) - xy) * cells).abs().max() < 0.51


def test_dsnt_is_equations_a1_to_a3_and_its_term_is_jensen_shannon():
    shares = torch.tensor([[0.0, 0, 0, 0.25], [0.5, 0, 0, 0.25]])
    # X is -3/4, -1/4, 1/4, 3/4 and Y is -1/2, 1/2.
    assert (2 * heatmaps.expectation(shares) - 1).tolist() == pytest.approx([0, 0.25])
    flat = torch.full((2, 4), 1 / 8)
    expected = jensenshannon(shares.ravel(), flat.ravel()) ** 2
    assert losses.jensen_shannon(shares, flat).item() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("keys", "maps"),
    [
        ({"backbone": "resnet50"}, (48, 64)),
        ({"backbone": "resnet18", "size": 384}, (72, 96)),
        ({"backbone": "test_vit", "size": 128}, (24, 32)),
        ({"backbone": "test_convnext", "size": 128}, (24, 32)),
        *[
            (
                {"backbone": "resnet18", "head": "dsnt", "size": 128, "dilations": d},
                (3 << d, 4 << d),
            )
            for d in range(4)
        ],
    ],
)
def test_maps_have_the_thesiss_sizes(keys, maps):
    network = Locator(KeypointConfig(weights="random", **keys), PLATE_4).eval()
    with torch.no_grad():
        assert network(torch.zeros(1, *network.config.shape[::-1], 3)).shape == (1, 4, *maps)
    if keys["backbone"] == "resnet50":
        shapes = [tuple(layer.weight.shape[1:]) for layer in network.deconvolutions[::3]]
        assert shapes == [(256, 4, 4)] * 3


def test_a_box_is_extended_where_there_is_picture_and_banded_where_there_is_none():
    white, framing = Image.new("RGB", (400, 100), "white"), Framing((80, 60), 1)
    narrow = framing.cut(lambda _: white, white.size, np.array([150, 20, 30, 60]))
    wide = framing.cut(lambda _: white, white.size, np.array([0, 0, 400, 100]))
    assert narrow.min() == 255
    assert np.flatnonzero(wide[:, 40, 0]).tolist() == list(range(20, 40))


class Held:
    def __init__(self, pictures):
        self.pictures, self.shape = pictures, pictures.shape[1:]

    def take(self, at, out=None):
        return self.pictures.take(at, axis=0, out=out)


def dotted(network, xy, state):
    """A task on pictures that have a red dot at the first point and a green one at the second."""
    box, framing, crops = np.float32([0, 0, 64, 64]), locating.framing(network), []
    for places in xy:
        picture = Image.new("RGB", (64, 64))
        for place, colour in zip(places, ("red", "lime"), strict=False):
            ImageDraw.Draw(picture).circle((place - 0.5).tolist(), 3, colour)
        crops.append(framing.cut(lambda _, drawn=picture: drawn, (64, 64), box))
    state = np.tile(np.uint8(state), (len(xy), 1))
    truth, boxes = Points(np.float32(xy), state, 0 * state), np.tile(box, (len(xy), 1))
    every = np.arange(len(xy))
    return locating.Locating(network, Held(np.stack(crops)), truth, boxes, every, device.best())


def test_points_follow_their_pixels_through_augmentation_and_a_flip_swaps_left_and_right():
    network = locator(MIRRORS, augmentation="mild", negatives=True)
    xy = np.tile([[20.5, 28.5], [43.5, 35.5], [32, 32], [32, 32]], (32, 1, 1))
    task = dotted(network, xy, [VISIBLE, VISIBLE, HIDDEN, UNANNOTATED])
    pictures, moved, there, counted = task.augment(
        task.load(np.arange(32)), 0, np.random.default_rng(0)
    )
    dots = pictures[..., :2].permute(0, 3, 1, 2).float()
    centres = heatmaps.expectation(dots / dots.sum((2, 3), keepdim=True))
    flipped = centres[:, 0, 0] > centres[:, 1, 0]
    assert 5 < flipped.sum() < 27
    expected = centres.flip(1).where(flipped[:, None, None], centres)
    assert ((moved[:, :2] - expected) * 64).abs().max() < 0.25
    assert there.unique(dim=0).tolist() == [[True, True, False, False]]
    assert counted.unique(dim=0).tolist() == [[True, True, True, False]]


def test_a_point_that_does_not_count_teaches_nothing():
    network, counted = locator(MIRRORS), torch.tensor([[True, True, True, False]] * 2)
    network.loss(torch.rand(2, 64, 64, 3) * 255, torch.rand(2, 4, 2), counted, counted).backward()
    assert (network.points.bias.grad != 0).tolist() == [True, True, True, False]


def test_with_flip_testing_a_mirrored_picture_gives_mirrored_and_swapped_maps():
    network, picture = locator(flip_test=True).eval(), torch.rand(1, 64, 64, 3) * 255
    with torch.no_grad():
        plain, mirrored = network.heat(picture), network.heat(picture.flip(2))
    assert torch.equal(
        plain[
            :,
            VEHICLE_19.flip_order,
        ].flip(3),
        mirrored,
    )


@pytest.mark.parametrize(
    "keys",
    [
        {"filters": 16},
        {"filters": 16, "loss": "softmax", "negatives": True, "decoding": "unbiased"},
        {"head": "dsnt"},
    ],
)
def test_each_head_and_loss_learns_where_the_dots_are(keys):
    network = locator(schema_of(["red", "green"]), augmentation="none", learning_rate=0.01, **keys)
    xy = np.random.default_rng(0).uniform(17, 47, (8, 2, 2))
    task = dotted(network, xy, [VISIBLE, VISIBLE])
    stage = Stage("", task, optimisers.learning(network, network.config), 1, lambda *_: task.val)
    trainer = Trainer(network, stage, network.config, task.on)
    assert task.validate()["val_pck"] < 0.4
    list(trainer.epoch(0, [task.val] * 80))
    assert task.validate()["val_pck"] > 0.9


def test_the_view_of_a_synthetic_car_follows_from_its_points():
    turns = (0, 45, 90, 135, 180, 225, 270, 315)
    cars = [synthetic.draw(synthetic.MODELS[0], 1, size=(64, 48), azimuth=turn) for turn in turns]
    assert views.views(as_points([car.keypoints for car in cars])) == [car.view for car in cars]
    assert views.views(Points.blank(1, 19)) == [None]


@pytest.mark.parametrize(("wheels", "view"), [(0.9, "front-side"), (0.3, None), (0.01, "front")])
def test_no_view_is_told_while_the_wheels_are_in_doubt(wheels, view):
    car = as_points([synthetic.draw(synthetic.MODELS[0], 1, size=(64, 48), azimuth=45).keypoints])
    found = np.dstack([np.nan_to_num(car.xy), car.visible])
    found[0, :2, 2] = wheels
    assert claims.told_views(found, VEHICLE_19, VEHICLE_19.points) == [view]


def test_views_agree_with_veris_own_on_which_end_is_seen(shared):
    lines = (shared / "data/keypoints/veri776/keypoint_test.txt").read_text().splitlines()
    numbers = [[float(word) for word in line.split()[1:]] for line in lines[::10]]
    own = as_points([veri776.points(row[:40]) for row in numbers])
    found = views.views(own.converted(SCHEMAS["veri-20"], VEHICLE_19, approximate=True))
    theirs = [veri776._VIEWS[int(row[40])] for row in numbers]
    # VeRi says "front-side" as soon as a flank shows at all, so only the first word is compared.
    pairs = zip(found, theirs, strict=True)
    assert np.mean([str(a).split("-")[0] == b.split("-")[0] for a, b in pairs]) > 0.95
