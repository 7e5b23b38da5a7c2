import numpy as np
import pandas as pd
import pytest
import timm
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file
from sklearn.linear_model import LogisticRegression

import motorpool
from benchmarks.data import squares
from benchmarks.training import loop, probe, stages
from manifests.errors import MotorpoolError
from tests.making import TINY, classes, lay_out


def test_the_probe_equals_scikit_learns_logistic_regression():
    random = np.random.default_rng(0)
    y = random.integers(0, 4, 300)
    x = (random.normal(size=(300, 20)) + np.eye(20)[y] * 2).astype(np.float32)
    head = torch.nn.Linear(20, 4)
    probe.regress(head, torch.tensor(x), torch.tensor(y), penalty=10)
    expected = LogisticRegression(C=0.1, tol=1e-8).fit(x, y).predict_proba(x)
    np.testing.assert_allclose(head(torch.tensor(x)).softmax(1).detach(), expected, atol=3e-3)


def test_features_are_computed_once_for_each_picture_of_a_whole_study(built, monkeypatch):
    seen, real = [], squares.decoded
    monkeypatch.setattr(
        squares, "decoded", lambda w, rows, size: seen.extend(rows["pixels"]) or real(w, rows, size)
    )
    assert len(motorpool.matrix(workspace=built.root, **TINY).trained) == 8
    assert len(seen) == len(set(seen)) >= len(built.manifest("fusion-makers"))


@given(st.integers(2, 200), st.integers(2, 40))
def test_batches_hold_every_row_once_and_never_one_alone(rows, size):
    batches = loop.batches(np.arange(rows), size)
    assert np.concatenate(batches).tolist() == list(range(rows))
    assert all(2 <= len(batch) <= size + 1 for batch in batches)


def test_a_last_batch_of_one_picture_trains(built):
    rows = built.manifest_header("vmmrdb-makers").splits["train"]
    model = TINY | {
        "size": 32,
        "epochs": 1,
        "batch_size": rows - 1,
    }  # One pixel reaches batch norm.
    assert motorpool.train("vmmrdb-makers", workspace=built.root, **model).cell.state == "scored"


def test_fine_tuning_learns_and_timm_alone_reproduces_its_predictions(built):
    model = TINY | {"epochs": 25, "learning_rate": 0.01}
    trained = motorpool.train("fusion-makers", workspace=built.root, **model)
    history = pd.read_parquet(trained.folder / "history.parquet")
    assert history["loss"].iloc[-1] < history["loss"].iloc[0] / 2

    network = timm.create_model("test_resnet", num_classes=5).eval()
    network.load_state_dict(load_file(trained.folder / "weights.safetensors"))
    test = motorpool.Dataset("fusion-makers", "test", workspace=built.root)
    pictures = torch.tensor(np.concatenate(list(squares.decoded(built, test.rows, 64)))) / 255
    mean, std = (torch.tensor(network.pretrained_cfg[name]) for name in ("mean", "std"))
    best = network(((pictures - mean) / std).permute(0, 3, 1, 2)).argmax(1)
    saved = pd.read_parquet(trained.folder / "predictions.parquet")["labels"]
    assert (
        np.mean([test.classes[at] == ranked[0] for at, ranked in zip(best, saved, strict=True)])
        > 0.9
    )


@pytest.mark.parametrize("stop", [3, 7, 14])
def test_a_stopped_run_resumes_to_the_same_weights(built, studied, monkeypatch, stop):
    model = TINY | {"recipe": "thesis", "epochs": 2, "head_epochs": 1, "curriculum": "incremental"}
    steps, real = [], loop.Trainer.step

    def step(*arguments):
        if len(steps) == total + stop and not stopped:
            stopped.append(True)
            raise KeyboardInterrupt
        steps.append(True)
        return real(*arguments)

    total, stopped = 1000, []
    monkeypatch.setattr(loop.Trainer, "step", step)
    unbroken = motorpool.train("fusion-makers", workspace=studied.root, **model)
    total = len(steps)
    monkeypatch.setattr(stages, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        motorpool.train("fusion-makers", workspace=built.root, **model)
    assert [run.state for run in motorpool.status(workspace=built.root).runs] == ["unfinished"]
    resumed = motorpool.train("fusion-makers", workspace=built.root, **model)
    assert len(steps) == 2 * total
    first, second = (load_file(run.folder / "weights.safetensors") for run in (unbroken, resumed))
    slack = 1e-2 if torch.cuda.is_available() else 0  # cuDNN adds in no fixed order.
    torch.testing.assert_close(first, second, atol=slack, rtol=slack)


def test_a_run_is_named_by_its_weights_content_not_their_place(built, tmp_path):
    def run(name, seed):
        torch.manual_seed(seed)
        save_file(timm.create_model("test_resnet").state_dict(), tmp_path / name)
        model = TINY | {"method": "probe", "weights": str(tmp_path / name)}
        return motorpool.train("vmmrdb-makers", workspace=built.root, **model)

    first, moved, other = run("a.safetensors", 0), run("b.safetensors", 0), run("a.safetensors", 1)
    assert first.run == moved.run != other.run
    heads = [
        load_file(trained.folder / "weights.safetensors")["weight"] for trained in (first, other)
    ]
    assert not heads[0].allclose(heads[1])


def test_a_transformer_takes_any_size(built):
    model = TINY | {"backbone": "test_vit", "size": 48, "method": "probe"}
    assert motorpool.train("vmmrdb-makers", workspace=built.root, **model).cell.state == "scored"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"backbone": "resnett18"}, "Did you mean 'resnet18'"),
        ({"weights": "absent.safetensors"}, r"absent\.safetensors is not a file"),
        ({"weights": __file__}, "Could not load test_resnet"),
        ({"method": "probe", "epochs": 3}, "epochs is for fine-tuning"),
        ({"epoch": 3}, "Did you mean 'epochs'"),
    ],
)
def test_a_bad_model_is_refused_and_leaves_no_run(built, model, message):
    with pytest.raises(MotorpoolError, match=message):
        motorpool.train("vmmrdb-makers", workspace=built.root, **TINY | model)
    assert motorpool.status(workspace=built.root).runs == ()


def test_a_diverged_run_fails(built):
    with pytest.raises(MotorpoolError, match="diverged"):
        motorpool.train("vmmrdb-makers", workspace=built.root, **TINY, learning_rate=1e20)


def test_one_class_gives_a_report_and_no_perfect_score(tmp_path):
    job = motorpool.run(
        classes(tmp_path / "cars", ["Kia Rio"], 8), workspace=tmp_path / "w", **TINY
    )
    assert job.matrix.tables == () and "one class" in job.matrix.notes[1]
    assert "No model has been trained" in job.report.path.read_text()


def test_classes_of_one_picture_shift_no_label_and_put_no_nan_in_the_report(tmp_path):
    cars = classes(tmp_path / "cars", ["Ford Focus", "Kia Rio"], 10)
    lay_out(cars, [f"{make}/one.jpg" for make in ("Audi", "BMW", "Fiat", "Honda", "Opel", "Volvo")])
    job = motorpool.run(cars, workspace=tmp_path / "w", **TINY)
    rows = motorpool.manifest("cars-makers", workspace=tmp_path / "w")
    train, test = (rows["label"][rows["split"] == split] for split in ("train", "test"))
    assert set(train) - set(test) and set(test) - set(train)
    (cell,) = job.matrix.tables[0].cells
    assert cell.scored == test.isin(train).sum()
    assert ">nan" not in job.report.path.read_text().lower()
