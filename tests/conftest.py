import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import motorpool
from curation import synthetic
from manifests.workspace import Workspace
from tests.making import TINY

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The longest file first, so that the workers finish together."""
    items.sort(key=lambda item: item.path.name != "test_real_samples.py")


@pytest.fixture(scope="session")
def shared():
    """The folder of real samples beside the checkout. They may not be redistributed."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real samples are not in ../shared")
    return folder


@pytest.fixture(scope="session")
def synthetic_downloads(tmp_path_factory):
    """Four synthetic downloads, which no test may change, and the truth about each picture."""
    folder = tmp_path_factory.mktemp("synthetic") / "downloads"
    return folder, synthetic.write_downloads(folder, per_model=10)


@pytest.fixture(scope="session")
def _built_once(synthetic_downloads, tmp_path_factory):
    workspace = Workspace.open(tmp_path_factory.mktemp("built"), create=True)
    motorpool.ingest(synthetic_downloads[0], workspace=workspace.root)
    motorpool.build(workspace=workspace.root)
    return workspace


@pytest.fixture
def built(_built_once, tmp_path):
    """A workspace of one's own, with the synthetic downloads ingested and built."""
    return Workspace.open(shutil.copytree(_built_once.root, tmp_path / "built"))


@pytest.fixture(scope="session")
def _studied_once(_built_once, tmp_path_factory):
    root = shutil.copytree(_built_once.root, tmp_path_factory.mktemp("studied") / "workspace")
    motorpool.run(workspace=root, **TINY)
    return root


@pytest.fixture
def studied(_studied_once, tmp_path):
    """The same, after the default study with the `TINY` model and its report."""
    return Workspace.open(shutil.copytree(_studied_once, tmp_path / "studied"))
