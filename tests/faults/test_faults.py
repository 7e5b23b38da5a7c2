"""Kills, full disks and two commands at once. `REAL_KILLS=50` makes every moment a real kill."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import pytest

from tests.faults import trials
from tests.faults.jobs import COMMANDS

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
each_command = pytest.mark.parametrize("command", COMMANDS)

MOMENTS = 50


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    home = tmp_path_factory.mktemp("faults")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUDA_VISIBLE_DEVICES", "")  # CUDA does not survive a fork.
        patch.setenv("OMP_NUM_THREADS", "1")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            yield lambda trial, *args: process.submit(trial, home, *args).result()


@each_command
def test_a_kill_leaves_whole_files_and_the_next_run_gives_the_same_digests(run, command):
    count, states = run(trials.kill, command, MOMENTS, int(os.environ.get("REAL_KILLS", 1)))
    assert count >= MOMENTS
    assert states > 1 or command in ("dedupe", "edits undo", "publish")  # These write one file.


@each_command
def test_a_full_disk_leaves_whole_files_and_the_next_run_gives_the_same_digests(run, command):
    assert run(trials.fill, command) > 0


@each_command
def test_a_command_run_twice_at_once_gives_what_it_gives_alone(run, command):
    run(trials.twice, command)


def test_no_edit_is_lost_among_ten_commands_at_once(run):
    labels, digests, anew = run(trials.crowd)
    assert labels == ["Audi"] * 2 + ["Volvo"] * 4
    assert digests == anew
