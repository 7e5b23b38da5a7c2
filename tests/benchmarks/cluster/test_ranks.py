import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import motorpool
from benchmarks.training import device, loop, stages
from benchmarks.training.runs import Run, every_run
from tests.benchmarks.cluster.studying import assert_same_runs
from tests.making import TINY

# Adam would blow up rounding wherever a gradient is nearly zero.
EXACT = TINY | {"augmentation": "none", "optimiser": "sgd", "learning_rate": 0.01, "epochs": 2}
CLASSES = EXACT | {"manifest": "dealer-makers", "batch_size": 7, "curriculum": "incremental"}
POINTS = EXACT | {"manifest": "keypoints-19", "recipe": "fast", "height": 64, "filters": 16}
DIVERGES = TINY | {"manifest": "dealer-makers", "learning_rate": 1e20, "batch_size": 8}
PROBE = ["train", "dealer-makers", "--json", "--probe", *(f"--{k}={v}" for k, v in TINY.items())]
SLACK = 0.02 if device.best().precision == torch.float32 else 0.2
"""Rounding tips a ReLU now and then, and the runs drift apart from there."""


def stop_after(steps, workspace, call):
    taken, real = [], loop.Trainer.step

    def step(*arguments):
        if len(taken) == steps:
            raise KeyboardInterrupt
        taken.append(True)
        return real(*arguments)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop.Trainer, "step", step)
        patch.setattr(stages, "CHECKPOINT_SECONDS", 0)
        motorpool.train(workspace=workspace.root, **call)


def test_two_ranks_train_what_one_process_does_and_score_each_row_once(small, twin, tmp_path):
    alone = [motorpool.train(workspace=twin.root, **call) for call in (CLASSES, POINTS)]
    stop_after(2, small, CLASSES)
    calls = [CLASSES, DIVERGES, POINTS, PROBE]
    one_node = ["--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    script = [Path(__file__).with_name("on_ranks.py"), tmp_path, small.root, json.dumps(calls)]
    ran = subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *one_node, *script],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "MOTORPOOL_CHECKPOINT_SECONDS": "0.2"},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert ran.returncode == 0, ran.stderr
    leader, follower = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1))
    assert leader["written"] and follower["written"] == []
    assert leader["results"] == follower["results"] and "diverged" in leader["results"][1]
    assert (leader["rows"][0], follower["rows"][0]) == (4, 3)
    assert json.loads(ran.stdout)["cell"]["state"] == "scored"  # Printed once.

    for call, one in zip((CLASSES, POINTS), alone, strict=True):
        run = Run(small.runs / one.run)
        ours, theirs = (pd.read_parquet(f / "history.parquet") for f in (run.folder, one.folder))
        assert (set(ours["processes"]), set(theirs["processes"])) == ({2}, {1})
        assert ours["loss"][0] == pytest.approx(theirs["loss"][0], abs=SLACK**2)
        test = small.manifest(call["manifest"]).query("split == 'test'")
        ours, theirs = (
            pd.read_parquet(f / "predictions.parquet") for f in (run.folder, one.folder)
        )
        assert ours["id"].tolist() == theirs["id"].tolist() == sorted(test["id"])
        if call is CLASSES:
            confidences = (np.stack(each["confidences"]) for each in (ours, theirs))
            np.testing.assert_allclose(*confidences, atol=SLACK)
    assert_same_runs(small, twin, SLACK, only=[one.run for one in alone])
    assert sorted(run.state for run in every_run(small)) == ["done", "done", "done", "failed"]
