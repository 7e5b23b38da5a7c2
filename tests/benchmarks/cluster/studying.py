"""A study with a run that needs another, and what it means for two results to be the same."""

import pandas as pd
import torch
from safetensors.torch import load_file

from benchmarks.training.runs import every_run
from tests.making import write

_STUDY = """
train = ["dealer-makers"]
test = ["dealer-makers"]
[model]
recipe = "plain"
backbone = "test_resnet"
weights = "random"
size = 32
batch_size = 4
epochs = {epochs}
[[variant]]
name = "Progressive"
model = {{ curriculum = "progressive", classes_per_epoch = 2 }}
[[variant]]
name = "Other"
model = {{ seed = 1 }}
"""


def study(workspace, epochs=1):
    write(workspace.studies / "three.toml", _STUDY.format(epochs=epochs))
    return "three"


def assert_same_runs(ours, theirs, slack=0.0, only=None):
    if torch.cuda.is_available():
        slack = 0.1  # cuDNN adds in no fixed order.
    runs = ([r for r in every_run(w) if not only or r.id in only] for w in (ours, theirs))
    pairs = list(zip(*runs, strict=True))
    assert pairs
    for one, other in pairs:
        assert (one.id, one.state) == (other.id, other.state)
        if one.state == "done":
            tensors = (load_file(run.weights_file) for run in (one, other))
            torch.testing.assert_close(*tensors, atol=slack, rtol=slack)
            losses = (pd.read_parquet(r.folder / "history.parquet")["loss"] for r in (one, other))
            pd.testing.assert_series_equal(*losses, atol=slack, rtol=slack)
