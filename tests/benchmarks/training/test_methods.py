import math

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from safetensors.torch import load_file
from sklearn.metrics import log_loss

import motorpool
from benchmarks.data.parts import Parts
from benchmarks.models import classifier
from benchmarks.training import curricula, device, estimate, loop, losses, optimisers
from benchmarks.training.classifying import Classifying
from benchmarks.training.config import Config, recipes
from benchmarks.training.runs import Run
from manifests.errors import MotorpoolError
from tests.making import TINY, edit, lay_out, write


def config(**keys):
    return Config(**{"method": "finetune"} | TINY | keys)


def train(workspace, manifest="fusion-makers", **keys):
    return motorpool.train(manifest, workspace=workspace.root, **TINY | {"epochs": 1} | keys)


def history(trained):
    return pd.read_parquet(trained.folder / "history.parquet")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, [1, 1, 1]),
        ({"class_weights": "standard"}, [0.5, 0.75, 0.75]),
        ({"class_weights": "standard", "normalise_weights": True}, [0.75, 1.125, 1.125]),
        ({"class_weights": "log"}, [0.693147, 1.386294, 1.386294]),
        ({"class_weights": "log", "normalise_weights": True}, [0.6, 1.2, 1.2]),
    ],
)
def test_class_weights_are_those_worked_on_paper(keys, expected):
    assert losses.class_weights(config(**keys), np.array([50, 25, 25])) == pytest.approx(expected)


def test_a_weighted_loss_divides_by_the_batch_size():
    shares, targets = torch.tensor([[0.5, 0.5], [0.2, 0.8], [0.9, 0.1]]), torch.tensor([0, 1, 1])
    weights = torch.tensor([0.5, 3])
    total = log_loss(targets, shares, sample_weight=weights[targets], normalize=False)
    assert losses.classification(config(), shares.log(), targets, weights) == pytest.approx(
        total / 3
    )


@pytest.mark.parametrize(
    ("gamma", "expected"),
    [(2, (0.25 * math.log(2) + 0.04 * math.log(1.25)) / 2), (0, math.log(2.5) / 2)],
)
def test_focal_loss_is_that_worked_on_paper(gamma, expected):
    logits, focal = (
        torch.tensor([[0.5, 0.5], [0.2, 0.8]]).log(),
        config(loss="focal", focal_gamma=gamma),
    )
    found = losses.classification(focal, logits, torch.tensor([0, 1]), torch.ones(2))
    assert found.item() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("recipe", "epochs", "expected"),
    [
        ("plain", (2.5, 5, 27.5, 50), (0.5, 1, 0.5, 0)),
        ("thesis", (0, 9.9, 10, 25, 49.9), (1, 1, 0.1, 0.01, 1e-4)),
        ("elkerdawy", (0, 49), (1, 1)),
    ],
)
def test_each_schedule_is_that_worked_on_paper(recipe, epochs, expected):
    assert [optimisers.share(config(recipe=recipe), at, 50) for at in epochs] == pytest.approx(
        expected
    )


def test_a_progressive_runs_steps_count_from_the_epoch_of_its_last_classes():
    # 431 classes, ten an epoch: the last join after 43 epochs.
    progressive = config(recipe="thesis", curriculum="progressive", epochs=22)
    shares = [optimisers.share(progressive, at, 43 + 22) for at in (0, 42.5, 52.9, 53, 64.9)]
    assert shares == pytest.approx([1, 1, 1, 0.1, 0.01])


@pytest.mark.parametrize(("epochs", "expected"), [(1, [64]), (2, [32, 64])])
def test_a_growing_input_ends_at_the_size_that_is_tested(epochs, expected):
    settings, on = config(epochs=epochs, start_size=32), device.Device(torch.device("cpu"))
    network, rows, sides = classifier.create(settings, 2), np.arange(2), []
    network.register_forward_pre_hook(lambda _, shown: sides.append(shown[0].shape[1]))
    task = Classifying(settings, network, None, rows, rows, rows[:0], on)
    task.load = lambda at: (torch.zeros((2, 64, 64, 3), dtype=torch.uint8), torch.tensor(rows))
    stage = loop.Stage("", task, list(network.parameters()), epochs, None)
    for epoch in range(epochs):
        list(loop.Trainer(network, stage, settings, on).epoch(epoch, [rows]))
    assert sides == expected


def test_the_thesis_recipe_takes_the_steps_of_torchs_sgd_and_step_lr():
    settings = config(recipe="thesis", step_epochs=1, augmentation="none")
    ours, theirs = (classifier.create(settings, 2) for _ in range(2))
    pictures, rows = torch.randint(256, (4, 64, 64, 3), dtype=torch.uint8), np.arange(4)
    on = device.Device(torch.device("cpu"))
    task = Classifying(settings, ours, None, rows % 2, rows, rows[:0], on)
    task.load = lambda at: (pictures, torch.tensor(rows % 2))
    trainer = loop.Trainer(
        ours, loop.Stage("", task, list(ours.parameters()), 3, None), settings, on
    )
    optimiser = torch.optim.SGD(theirs.parameters(), 0.01, momentum=0.9)
    schedule = torch.optim.lr_scheduler.StepLR(optimiser, 1, 0.1)
    for epoch in range(3):
        list(trainer.epoch(epoch, [rows]))
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(theirs(pictures), torch.tensor(rows % 2)).backward()
        optimiser.step()
        schedule.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize("name", ["resnet50", "resnet101", "resnet152", "inception_v3.tv_in1k"])
def test_the_papers_backbones_take_both_heads_at_their_own_size(name):
    for head in ("linear", "cooc"):
        settings = Config(recipe="thesis", backbone=name, weights="random", head=head)
        assert settings.size == (299 if "inception" in name else 224)
        with torch.device("meta"):
            network = classifier.create(settings, 7)
            pictures = torch.empty(2, settings.size, settings.size, 3, dtype=torch.uint8)
            assert len(network.new_parameters()) == (4 if head == "cooc" else 2)
            maps = network.encode(pictures)
            assert maps.shape[2] == (8 if "inception" in name else 7)
            assert head == "cooc" or network.logits(maps).shape == (2, 7)


@pytest.mark.parametrize("recipe", recipes())
def test_each_recipe_trains_and_its_config_survives_json(built, recipe):
    assert train(built, recipe=recipe).cell.state == "scored"
    settings = Config(recipe=recipe)
    assert Config.model_validate_json(settings.model_dump_json()) == settings


def test_a_key_that_has_no_effect_makes_no_new_run():
    assert config(classes_per_epoch=3, focal_gamma=1).identity == config().identity
    assert config(loss="focal", focal_gamma=1).identity != config(loss="focal").identity


def test_the_first_of_two_steps_changes_only_the_new_layers(built, monkeypatch):
    before, real = [], loop.Trainer.epoch

    def epoch(self, *arguments):
        before.append({name: t.cpu().clone() for name, t in self.network.exported().items()})
        return real(self, *arguments)

    monkeypatch.setattr(loop.Trainer, "epoch", epoch)
    trained = train(built, head="cooc", cooc_width=4, head_epochs=10)
    assert history(trained)["stage"].tolist() == ["new layers", "all layers"]
    last = load_file(trained.folder / "weights.safetensors")
    first_step = {name for name in last if not before[0][name].equal(before[1][name])}
    assert first_step == {name for name in last if name.startswith("cooc.")}
    assert not last["conv1.0.weight"].equal(before[1]["conv1.0.weight"])


def test_frozen_layers_stay_as_they_were(built):
    keys = {"backbone": "test_vit", "frozen": 0.5, "start_size": 32, "epochs": 2}
    start = classifier.create(config(**keys), 5).exported()
    end = load_file(train(built, **keys).folder / "weights.safetensors")
    moved = {".".join(name.split(".")[:2]) for name in end if not start[name].equal(end[name])}
    assert {"blocks.5", "head.weight"} <= moved and not {"blocks.1", "pos_embed"} & moved


def test_an_incremental_run_learns_makes_and_then_models(built, monkeypatch):
    asked, real = [], losses.classification
    monkeypatch.setattr(
        losses, "classification", lambda *a: asked.append(a[1].shape[1]) or real(*a)
    )
    trained = train(built, "fusion-models", curriculum="incremental")
    rows = built.manifest("fusion-models")
    assert (asked[0], asked[-1]) == (rows["make"].nunique(), rows["label"].nunique())
    assert history(trained)["stage"].tolist() == ["makes", "all layers"]


def test_classes_are_ordered_by_recall():
    recalls = np.array([0.2, 1, np.nan, 0.9, 0.1])
    easy, inverse, random = (
        curricula.class_order(config(class_order=order), recalls).tolist()
        for order in ("easy-first", "inverse", "random")
    )
    assert easy == inverse[::-1] == [1, 3, 2, 0, 4] != random
    joins = curricula.joining_epochs(config(classes_per_epoch=2), np.array(easy))
    assert joins.tolist() == [1, 0, 1, 0, 2]


def test_a_progressive_run_adds_classes_in_the_order_of_a_plain_runs_val_rows(built, monkeypatch):
    recalls, real = [], curricula.class_order
    monkeypatch.setattr(curricula, "class_order", lambda c, r: recalls.append(r) or real(c, r))
    keys = {"recipe": "thesis", "curriculum": "progressive", "classes_per_epoch": 2, "epochs": 2}
    trained, part = train(built, **keys), Parts(built)["fusion-makers"]
    plain = Run(built.runs / Run(trained.folder).record().follows[0])
    assert not plain.record().config.fold_val and not plain.predictions_file.exists()
    val = part.rows["label"][part.rows["split"] == "val"].value_counts().reindex(part.classes)
    assert np.nansum(recalls[0] * val) / val.sum() == pytest.approx(
        history(plain)["val_top1"].iloc[-1]
    )
    sizes = part.training["label"].value_counts()[list(part.classes)].to_numpy()
    totals = sizes[real(config(**keys), recalls[0])].cumsum()
    assert history(trained)["rows"].tolist() == totals[[1, 3, 4, 4]].tolist()


@given(st.lists(st.integers(1, 60), min_size=1, max_size=4), st.integers(0, 9))
def test_a_balanced_epoch_draws_as_many_rows_from_each_source(sizes, seed):
    sources = pd.Series(np.repeat(np.arange(len(sizes)), sizes))
    random = np.random.default_rng(seed)
    assert sorted(curricula.drawn(config(), sources, random)) == list(range(len(sources)))
    epochs = [curricula.drawn(config(source_balance=1), sources, random) for _ in range(40)]
    shares = sources[np.concatenate(epochs)].value_counts(normalize=True)
    assert shares.tolist() == pytest.approx([1 / len(sizes)] * len(sizes), abs=0.06)


def test_a_box_edit_retrains_only_a_model_that_crops(built):
    def ids():
        motorpool.build(workspace=built.root)
        part = Parts(built)["stanford_cars-makers"]
        return [Run.of(built, config(crop=crop), part).id for crop in ("picture", "box")]

    before, rows = ids(), built.manifest("stanford_cars-makers")
    edit(built, rows["id"][rows["split"] == "train"].iloc[0], box=[3, 4, 40, 30])
    assert [old == new for old, new in zip(before, ids(), strict=True)] == [True, False]


def test_a_model_that_crops_sees_only_the_box(tmp_path):
    lines = ["path,make,box"]
    for n in range(40):
        file = lay_out(tmp_path, [f"cars/{n}.png"]) / f"cars/{n}.png"
        with Image.open(file) as picture:
            patch = np.random.default_rng(n).integers(100, size=(6, 6, 3), dtype=np.uint8)
            patch[..., n % 2] += 150
            picture.paste(Image.fromarray(patch), (4, 4))
            picture.save(file)
        lines.append(f"cars/{n}.png,{'Ford' if n % 2 else 'Kia'},4 4 6 6")
    motorpool.ingest(write(tmp_path / "t.csv", "\n".join(lines)), workspace=tmp_path / "w")
    keys = TINY | {"method": "probe", "workspace": tmp_path / "w"}
    whole, box = (motorpool.train("t-makers", crop=c, **keys).cell for c in ("picture", "box"))
    assert whole.top1 < box.top1 == 1


def test_unpacking_without_3d_boxes_is_a_failed_run(built):
    with pytest.raises(MotorpoolError, match="needs 3D boxes"):
        train(built, crop="unpack")


def test_an_estimate_grows_with_the_work(built):
    part = Parts(built)["fusion-models"]
    one, two, three = (estimate.seconds(config(epochs=epochs), part) for epochs in (1, 2, 3))
    assert three - two == pytest.approx(two - one) and 0 < one < two
    assert estimate.seconds(config(epochs=1, curriculum="incremental"), part) == pytest.approx(two)
