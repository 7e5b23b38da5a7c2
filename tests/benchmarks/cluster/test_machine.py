import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import motorpool
from benchmarks.cluster import jobs, machine
from benchmarks.data import store
from benchmarks.data.parts import Parts
from benchmarks.keypoints.config import GUIDE
from benchmarks.studies.plan import plan
from benchmarks.studies.study import load
from manifests.errors import MotorpoolError
from tests.benchmarks.cluster.studying import assert_same_runs, study


def planned(workspace, **model):
    parts = Parts(workspace)
    request = load(workspace, study(workspace), model, only=["Other"] if model else ())
    return jobs.unfinished(plan(request, parts)[0], parts)


def test_two_workers_give_the_result_of_one_and_a_failed_run_stops_no_other(
    small, twin, one_thread
):
    for workspace in (small, twin):
        study(workspace)
        with (workspace.studies / "three.toml").open("a") as file:
            file.write('[[variant]]\nname = "Wild"\nmodel = { learning_rate = 1e20 }\n')
    alone = motorpool.matrix("three", workspace=twin.root, workers=1)
    spread = motorpool.matrix("three", workspace=small.root, workers=2)
    assert len(spread.trained) == 2 and "diverged" in spread.failures[0]
    assert spread == alone or torch.cuda.is_available()
    assert_same_runs(small, twin)
    logs = [path.read_text() for path in (small.runs / "jobs").glob("*.log")]
    assert [log.count("Training run") for log in logs] == [1] * 4


def test_each_worker_sees_one_of_the_gpus_that_were_allowed(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,GPU-8f")
    places = machine.environments(3, machine.gpus())
    assert [place["CUDA_VISIBLE_DEVICES"] for place in places] == ["5", "GPU-8f", "5"]
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    assert machine.gpus() == ["0", "1"]


def test_a_machine_with_two_gpus_gets_two_workers_unasked(small, monkeypatch):
    monkeypatch.setattr(machine, "gpus", lambda: ["0", "1"])
    monkeypatch.setattr(
        machine, "run", lambda sent, workers: {job.run: f"{workers} workers" for job in sent}
    )
    assert motorpool.matrix(study(small), workspace=small.root).failures == ("2 workers",)


def test_a_guided_run_comes_after_its_guide(small):
    guide, guided = planned(small, head="guided", epochs=4)
    assert (guide.config, guide.train, guide.tests) == (GUIDE, "keypoints-19", ())
    assert (guided.needs, guided.tests) == ((guide.run,), ("dealer-makers",))


def test_a_job_whose_rows_changed_in_the_queue_trains_nothing(small):
    with pytest.raises(MotorpoolError, match="training rows have changed"):
        jobs.work(replace(planned(small)[0], train="dealer-models"))
    assert motorpool.status(workspace=small.root).runs == ()


def numbers(rows):
    yield rows["pixels"].astype(int).to_numpy()[:, None]


def test_a_worker_reads_the_cache_while_another_fills_it(tmp_path):
    old, new = (pd.DataFrame({"pixels": keys}) for keys in (["1"], ["1", "2"]))
    store.cached(tmp_path, old, numbers, "")
    (tmp_path / ".killed.draft").touch()
    filling, read = threading.Event(), threading.Event()

    def slowly(rows):
        filling.set()
        assert read.wait(20)
        return numbers(rows)

    with ThreadPoolExecutor() as threads:
        filled = threads.submit(store.cached, tmp_path, new, slowly, "")
        assert filling.wait(20)
        assert store.cached(tmp_path, old, None, "").take(np.arange(1)).tolist() == [[1]]
        read.set()
        assert filled.result().take(np.arange(2)).tolist() == [[1], [2]]
    assert not list(tmp_path.glob(".*.draft"))


def test_a_rank_on_a_node_with_an_empty_cache_fills_it(tmp_path):
    rows = pd.DataFrame({"pixels": ["7", "3"]})
    sent = pickle.dumps(store.cached(tmp_path / "cache", rows, numbers, ""))
    (tmp_path / "cache").rename(tmp_path / "elsewhere")
    assert pickle.loads(sent).take(np.arange(2)).tolist() == [[7], [3]]


@pytest.mark.parametrize("place", ["$NO_SUCH_DISK/pictures", "/tmp/$NO_SUCH_DISK", "pictures"])
def test_a_picture_cache_that_is_nowhere_certain_is_refused(small, monkeypatch, place):
    monkeypatch.setenv("MOTORPOOL_PICTURE_CACHE", place)
    with pytest.raises(MotorpoolError, match="MOTORPOOL_PICTURE_CACHE"):
        store.for_pictures(small)
