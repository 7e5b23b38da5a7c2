import json
import shutil

import pandas as pd
import pytest
import torch
from click.testing import CliRunner
from PIL import Image
from safetensors import safe_open

import motorpool
from benchmarks.models import classifier, cooc, explaining
from benchmarks.training.config import Config
from manifests.errors import MotorpoolError
from motorpool.cli import main
from tests.making import TINY, lay_out

MODELS = {
    "probe": {"method": "probe"},
    "linear": {"epochs": 1},
    "cooc": {"epochs": 1, "head": "cooc", "cooc_width": 4},
    "transformer": {"epochs": 1, "backbone": "test_vit"},
}


@pytest.mark.parametrize("kind", MODELS)
def test_weights_alone_give_the_runs_own_predictions_and_a_drawing(built, tmp_path, kind):
    trained = motorpool.train("vmmrdb-makers", workspace=built.root, **TINY | MODELS[kind])
    weights = shutil.copy(trained.folder / "weights.safetensors", tmp_path / "mine.safetensors")
    saved = pd.read_parquet(trained.folder / "predictions.parquet").merge(built.vehicles())[:5]
    files = [built.source_root("vmmrdb") / path for path in saved["path"]]
    found = motorpool.predict(weights, *files).predictions
    for new, labels, shares in zip(found, saved["labels"], saved["confidences"], strict=True):
        ours = dict(zip(new.labels, new.confidences, strict=True))
        assert ours == pytest.approx(dict(zip(labels, shares, strict=True)), abs=0.15)
    classes = json.loads(safe_open(weights, "pt").metadata()["classes"])
    assert tuple(classes) == built.manifest_header("vmmrdb-makers").classes
    (drawn,) = motorpool.explain(weights, files[0], to=tmp_path / "maps").predictions
    assert Image.open(drawn.drawing).width == 360 * (4 if kind == "cooc" else 2)


def test_predict_walks_folders_and_names_what_it_cannot_read(built, tmp_path):
    run = motorpool.train("vmmrdb-makers", workspace=built.root, method="probe", **TINY).run
    new = lay_out(tmp_path / "new", ["a.JPG", "deep/er/c.png", "__MACOSX/._a.jpg"])
    (new / "b.jpg").write_text("<html>")
    command = ["-w", str(built.root), "predict", run[:6], str(new), "--top", "2", "--json"]
    result = json.loads(CliRunner().invoke(main, command).stdout)
    assert [p["path"] for p in result["predictions"]] == [f"{new}/a.JPG", f"{new}/deep/er/c.png"]
    assert [len(p["labels"]) for p in result["predictions"]] == [2, 2]
    assert result["unreadable"] == [{"path": f"{new}/b.jpg", "reason": "a web page, not a picture"}]
    for model, path, message in (
        (run, new / "b.jpg", "No picture could be read"),
        (run, new / "gone", "gone does not exist"),
        (new / "a.JPG", new, "not a motorpool run's weights"),
    ):
        with pytest.raises(MotorpoolError, match=message):
            motorpool.predict(model, path, workspace=built.root)


def test_the_activation_map_is_the_classs_weights_times_the_last_maps():
    network = classifier.create(Config(method="finetune", **TINY), 3).eval()
    pictures = torch.randint(256, (2, 96, 96, 3), dtype=torch.uint8)
    logits, found = explaining.activation_maps(network, pictures)
    weights = network.backbone.fc.weight[logits.argmax(1)]
    torch.testing.assert_close(
        found, torch.einsum("nc,nchw->nhw", weights, network.encode(pictures)) / 9
    )


def test_the_strongest_pair_is_the_one_that_the_class_rests_on():
    network = classifier.create(Config(method="finetune", head="cooc", cooc_width=4, **TINY), 2)
    pictures, head = torch.randint(256, (1, 96, 96, 3), dtype=torch.uint8), network.eval().cooc
    assert isinstance(head, cooc.CoocHead)
    with torch.no_grad():
        head.reduce.bias.fill_(1)
        head.classifier.weight[1, -4] = 100  # The pairs end (1, 3), (2, 2), (2, 3), (3, 3).
    pairs, maps = explaining.strongest_pairs(network, pictures, torch.tensor([1]))
    assert pairs.tolist() == [[1, 3]] and maps.equal(
        head.parts(network.encode(pictures))[:, [1, 3]]
    )
