import shutil

import pytest
import torch

import motorpool
from curation.synthetic.points import write_keypoint_download
from manifests.workspace import Workspace
from tests.making import classes


@pytest.fixture(scope="session")
def _small_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    downloads = folder / "downloads"
    write_keypoint_download(downloads / "drawn", count=20, size=(160, 120))
    classes(downloads / "dealer", ["Ford Focus", "Audi A4", "Kia Rio"], each=20)
    motorpool.ingest(downloads / "drawn", downloads / "dealer", workspace=folder / "workspace")
    motorpool.build(workspace=folder / "workspace")
    return folder / "workspace"


@pytest.fixture
def small(_small_once, tmp_path):
    """Synthetic classes and keypoints, in a folder whose name a shell would split."""
    return Workspace.open(shutil.copytree(_small_once, tmp_path / "Ana's cars"))


@pytest.fixture
def twin(_small_once, tmp_path):
    return Workspace.open(shutil.copytree(_small_once, tmp_path / "twin"))


@pytest.fixture
def one_thread(monkeypatch):
    """Here and in workers, so that all add in the same order."""
    before = torch.get_num_threads()
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)
