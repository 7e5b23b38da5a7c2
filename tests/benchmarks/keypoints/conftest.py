import shutil

import pytest

import motorpool
from curation.synthetic.points import write_keypoint_download
from manifests.workspace import Workspace
from tests.making import TINY, classes

SMALL = TINY | {"recipe": "fast", "height": 64, "filters": 16, "frozen": 0, "epochs": 1}


@pytest.fixture(scope="session")
def _posed_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("posed")
    downloads, root = folder / "downloads", folder / "workspace"
    write_keypoint_download(downloads / "drawn", count=30, size=(160, 120))
    classes(downloads / "dealer", ["Ford Focus", "Audi A4"], each=8)
    motorpool.ingest(downloads / "drawn", downloads / "dealer", workspace=root)
    return root, motorpool.train("keypoints-19", workspace=root, **SMALL).run


@pytest.fixture
def posed(_posed_once, tmp_path):
    """Synthetic keypoints, a source with classes and no points, and a barely trained run."""
    return Workspace.open(shutil.copytree(_posed_once[0], tmp_path / "posed"))


@pytest.fixture
def run(_posed_once):
    return _posed_once[1]


@pytest.fixture
def small():
    return dict(SMALL)


@pytest.fixture
def sure(monkeypatch):
    """Takes every answer as a sighting, since a barely trained model is sure of nothing."""
    monkeypatch.setattr("benchmarks.keypoints.claims.SURE", 0)
