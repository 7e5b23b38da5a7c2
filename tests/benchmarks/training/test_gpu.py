import json

import pytest
import torch

import motorpool
from benchmarks.models import backbone
from benchmarks.training import device, loop
from benchmarks.training.config import Config
from benchmarks.training.graphs import Replayed
from tests.making import TINY

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("model", [{"method": "probe"}, {"epochs": 2}])
def test_a_run_uses_the_gpu(built, model):
    trained = motorpool.train("fusion-makers", workspace=built.root, **TINY, **model)
    used = json.loads((trained.folder / "config.json").read_text())["device"]
    assert used.startswith(torch.cuda.get_device_name())
    assert trained.cell.state == "scored"


def test_features_on_the_gpu_match_the_cpus_in_full_precision():
    network = backbone.create(Config(**TINY), 0).eval()
    pictures = torch.randint(256, (8, 64, 64, 3), dtype=torch.uint8)
    expected, on = network.features(pictures), device.best()
    with on.autocast():
        found = on.place(network).features(on.send(pictures)).cpu()
    assert (found - expected).norm() / expected.norm() < 2e-2


@pytest.mark.parametrize("name", ["test_resnet", "test_vit", "test_convnext"])
def test_replayed_steps_learn_what_plain_ones_do(name):
    def losses(replay):
        network = backbone.create(Config(**TINY | {"backbone": name}), 4)
        trainer = loop.Trainer(network, 1e-3, device.Device(torch.device("cuda"), False))
        if not replay:
            trainer._learn = trainer._learn_from
        half = torch.randint(256, (9, 64, 32, 3), dtype=torch.uint8).cuda()
        pictures, targets = torch.cat([half, half.flip(2)], 2), (torch.arange(9) % 4).cuda()
        sizes = [8] * 6 + [9] + [8] * 6  # A batch of another size falls between the replays.
        found = [
            trainer.step(pictures.roll(n, 0)[:size], targets.roll(n)[:size], share=(n % 3) / 2)
            for n, size in enumerate(sizes)
        ]
        assert not replay or trainer._learn._recording
        return torch.stack(found)

    torch.testing.assert_close(losses(True), losses(False), atol=5e-3, rtol=5e-3)


def test_a_step_that_waits_for_the_gpu_runs_unrecorded():
    step = Replayed(lambda x: x * 2 if x.sum().item() > 0 else x)
    found = [step(torch.full((1,), float(n), device="cuda")).item() for n in range(-4, 3)]
    assert found == [-4, -3, -2, -1, 0, 2, 4]
