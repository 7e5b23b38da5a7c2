import numpy as np
import pandas as pd
import pytest
import torch

import motorpool
from benchmarks.keypoints.guided import masks
from benchmarks.keypoints.guided.network import Guided
from benchmarks.keypoints.guided.task import Guiding
from benchmarks.training import device
from benchmarks.training.config import Config
from benchmarks.training.runs import Run
from curation import synthetic
from manifests.errors import MotorpoolError
from manifests.keypoint_arrays import STATES, Points
from tests.making import TINY

GUIDED = TINY | {"recipe": "plain", "head": "guided"}


def car(azimuth):
    drawn = synthetic.draw(synthetic.MODELS[0], 1, size=(64, 48), azimuth=azimuth).keypoints
    state = np.uint8([[STATES.index(point.state) for point in drawn]])
    return Points(
        np.float32([[(point.x, point.y) for point in drawn]]) / [64, 48], state, 0 * state
    )


def shown(*azimuths):
    cars = [car(azimuth) for azimuth in azimuths]
    xy = np.nan_to_num(np.concatenate([each.xy for each in cars]))
    members = np.concatenate([masks.members(each) for each in cars])
    return torch.rand(len(cars), 64, 64, 3) * 255, torch.tensor(xy).float(), torch.tensor(members)


def test_only_the_sides_that_face_the_camera_have_masks():
    def sides(azimuth):
        return set(np.compress(masks.members(car(azimuth))[0].any(axis=1), [*masks.SIDES]))

    assert (sides(0), sides(180)) == ({"front"}, {"rear"})
    assert {*sides(90), *sides(270)} == {"left", "right"}
    assert (sides(45), sides(225)) == ({"front", *sides(90)}, {"rear", *sides(270)})
    wheels = car(90).xy[0, :2, 0]
    assert sides(90) == {"left" if wheels[0] > wheels[1] else "right"}


def test_a_mask_is_one_within_its_points_and_fades_with_distance():
    xy = torch.tensor([[[0.1, 0.1], [0.5, 0.1], [0.1, 0.5], [0.5, 0.5], [0.9, 0.9]]])
    members = torch.tensor([[[True] * 4 + [False], [False] * 5]])
    square, none = masks.drawn(xy, members, 10, 10)[0]
    assert (square[1:5, 1:5] == 1).all()
    assert square[2, 6].item() == pytest.approx(np.exp(-0.5), abs=1e-4)
    assert square[9, 9] < 0.01
    assert not none.any()


def test_masks_follow_a_flip_and_the_flanks_change_places():
    pictures, xy, members = shown(*[45] * 8)
    task = Guiding("all", Config(**GUIDED), None, None, None, None, None, device.best())
    after = task.augment([pictures, xy, members, None], 0, np.random.default_rng(0))
    flipped = (after[0] != pictures).flatten(1).any(1)
    assert 0 < flipped.sum() < 8
    before = masks.drawn(xy, members, 8, 8)
    expected = before[:, [0, 1, 3, 2]].flip(3).where(flipped[:, None, None, None], before)
    assert torch.allclose(masks.drawn(after[1], after[2], 8, 8), expected, atol=1e-4)


@pytest.mark.parametrize("backbone", ["test_resnet", "test_convnext", "test_vit"])
def test_branches_start_as_the_global_one_and_an_unseen_side_has_no_say(backbone):
    batch = shown(0, 0)
    config = Config(**GUIDED | {"backbone": backbone})
    unmasked = Guided(config.model_copy(update={"masks": False}), 5).eval()
    unmasked.copy_to_branches()
    assert torch.allclose(unmasked(*batch), unmasked.global_logits(batch[0]), atol=1e-5)
    network = Guided(config, 5).eval()
    network(*batch).square().sum().backward()
    assert [bool(layer.bias.grad.any()) for layer in network.local] == [True, False, False, False]


def test_it_converges_in_four_stages_and_its_one_file_predicts_alike(posed, run, sure):
    options = GUIDED | {"guide": run, "epochs": 30, "learning_rate": 0.003, "fold_val": True}
    trained = motorpool.train("dealer-makers", workspace=posed.root, **options)
    history = pd.read_parquet(trained.folder / "history.parquet")
    stages = ["global branch", "local branches", "aggregation", "all layers"]
    assert (history["stage"].unique().tolist(), len(history)) == (stages, 30)
    assert history["loss"].iloc[-1] < history["loss"].iloc[0] / 2

    folder = Run(trained.folder)
    assert set(Run.named(posed, run).trained()["id"]) < set(folder.trained()["id"])
    saved = folder.predictions().to_pandas().merge(posed.manifest("dealer-makers", ["id", "path"]))
    files = [posed.source_root("dealer") / path for path in saved["path"]]
    again = motorpool.predict(folder.weights_file, *files).predictions
    for one, confidences in zip(again, saved["confidences"], strict=True):
        assert one.confidences == pytest.approx(confidences, abs=0.02)


@pytest.mark.parametrize(
    ("guide", "said"),
    [
        ("nothing", "neither a manifest nor a run"),
        ("dealer-makers", "holds classes"),
        ("plate-corners", "takes both wheels"),
    ],
)
def test_an_unfit_guide_is_refused_before_any_training(posed, guide, said):
    with pytest.raises(MotorpoolError, match=said):
        motorpool.train("dealer-makers", workspace=posed.root, **GUIDED, guide=guide)
