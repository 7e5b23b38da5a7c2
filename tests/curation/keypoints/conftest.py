import shutil

import pytest

import motorpool
from curation.synthetic.points import write_keypoint_download
from manifests.workspace import Workspace
from tests.curation.keypoints.making import PLATE, coco, ingested, named, seen
from tests.making import edit


@pytest.fixture(scope="session")
def _posed_once(tmp_path_factory):
    top = tmp_path_factory.mktemp("posed")
    write_keypoint_download(top / "cars", 20, size=(160, 120))
    workspace = ingested(top / "cars")
    left = [10.25, 20, 2, 40, 21, 2, 11, 30, 1, 0, 0, 0]
    right = [70, 20, 2, 300, 21, 2, 71, 30, 2, 90, 31, 2]
    plates = [
        ("two.jpg", left, {"bbox": [5, 5, 50, 50]}),
        ("two.jpg", right, {"bbox": [60, 5, 50, 50]}),
        ("unboxed.jpg", left, {}),
    ]
    ingested(coco(top / "plates", PLATE, plates), workspace)
    ingested(coco(top / "turned", PLATE, [("t.jpg", left, {})], turn=6), workspace)
    cars = named(workspace, "keypoints-19")
    first = next(row for row, points in cars.items() if "logo" in seen(points))
    accepted = {"x": 50.125, "y": 60.3, "origin": "model"}
    edit(workspace, first, keypoints={"logo": accepted, "fog_light_left": {"state": "absent"}})
    motorpool.build(workspace=workspace.root)
    return workspace


@pytest.fixture
def posed(_posed_once, tmp_path):
    """A workspace of one's own whose synthetic points have every state and origin."""
    return Workspace.open(shutil.copytree(_posed_once.root, tmp_path / "posed"))
