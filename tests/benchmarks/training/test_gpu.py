import json

import numpy as np
import pandas as pd
import pytest
import torch

import motorpool
from benchmarks.data import augmentation
from benchmarks.models import classifier, cooc
from benchmarks.training import device, loop
from benchmarks.training.classifying import Classifying
from benchmarks.training.config import Config
from benchmarks.training.graphs import Replayed
from tests.making import TINY

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def noise(*shape):
    return torch.randint(256, shape, dtype=torch.uint8, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("model", [{"method": "probe"}, {"epochs": 2, "batch_size": 8}])
def test_a_run_uses_the_gpu(built, model):
    trained = motorpool.train("fusion-makers", workspace=built.root, **TINY, **model)
    used = json.loads((trained.folder / "config.json").read_text())["device"]
    assert used.startswith(torch.cuda.get_device_name())
    assert trained.cell.state == "scored"


@pytest.mark.parametrize("way", ["fp16", "compiled"])
def test_a_run_learns_in_fp16_and_compiled(built, monkeypatch, way):
    if way == "fp16":
        monkeypatch.setattr(device, "best", lambda: device.Device(torch.device("cuda"), torch.half))
    else:
        monkeypatch.setattr(loop, "_PICTURES_WORTH_COMPILING", 0)
    model = TINY | {"epochs": 25, "learning_rate": 0.01, "batch_size": 16}
    trained = motorpool.train("fusion-makers", workspace=built.root, **model)
    losses = pd.read_parquet(trained.folder / "history.parquet")["loss"]
    assert losses.iloc[-1] < losses.iloc[0] / 2


def test_features_on_the_gpu_match_the_cpus_in_full_precision():
    network, pictures = classifier.create(Config(**TINY), 0).eval(), noise(8, 64, 64, 3)
    expected, on = network.features(pictures), device.best()
    with on.autocast():
        found = on.place(network).features(on.send(pictures)).cpu()
    assert (found - expected).norm() / expected.norm() < 2e-2


@pytest.mark.parametrize("name", augmentation.NAMED)
def test_an_augmentation_gives_the_same_pictures_on_the_gpu(name):
    def changed(where):
        random = np.random.default_rng(0)
        flipped = augmentation.flip(noise(48, 64, 64, 3).to(where), random)
        return augmentation.NAMED[name](flipped, random, 64).cpu().int()

    assert (changed("cuda") - changed("cpu")).abs().max() <= 1


def test_cooc_and_its_gradient_are_the_same_on_the_gpu():
    def both(maps):
        found = cooc.cooccurrence(maps.requires_grad_())
        return found.cpu(), torch.autograd.grad(found.square().sum(), maps)[0].cpu()

    maps = torch.rand(4, 16, 7, 7, dtype=torch.float64)
    torch.testing.assert_close(both(maps.cuda()), both(maps))


@pytest.mark.parametrize(
    "keys",
    [
        {"backbone": "test_resnet", "optimiser": "sgd", "head": "cooc", "cooc_width": 4},
        {"backbone": "test_vit", "start_size": 32, "loss": "focal"},
        {"backbone": "test_convnext", "optimiser": "adam"},
    ],
)
def test_replayed_steps_learn_what_plain_ones_do(keys):
    config = Config(**TINY | keys, method="finetune", learning_rate=1e-3)
    on, rows = device.Device(torch.device("cuda")), np.arange(9)

    def losses(replay):
        network = classifier.create(config, 4)
        task = Classifying(config, network, None, rows % 4, rows, rows[:0], on)
        stage = loop.Stage("", task, list(network.parameters()), 1, lambda *_: rows)
        trainer = loop.Trainer(network, stage, config, on)
        if not replay:
            trainer._learn = trainer._learn_from
        pictures, targets = noise(9, 64, 64, 3).cuda(), on.send(rows % 4)
        sizes = [8] * 6 + [9] + [8] * 2 + [6] * 6  # One odd batch, and then a new shape.
        found = [
            trainer.step([pictures.roll(n, 0)[:size], targets.roll(n)[:size]], (n % 3) / 2)
            for n, size in enumerate(sizes)
        ]
        assert not replay or len(trainer._learn._inputs[0]) == 6
        return torch.stack(found)

    torch.testing.assert_close(losses(True), losses(False), atol=1e-2, rtol=1e-2)


def test_a_step_that_waits_for_the_gpu_runs_unrecorded():
    step = Replayed(lambda x: x * 2 if x.sum().item() > 0 else x)
    found = [step(torch.full((1,), float(n), device="cuda")).item() for n in range(-4, 3)]
    assert found == [-4, -3, -2, -1, 0, 2, 4]
