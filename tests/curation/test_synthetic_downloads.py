from collections import Counter
from itertools import combinations

import imagehash
import pytest
from PIL import Image
from scipy.io import loadmat

from curation import synthetic
from curation.sources.ingest import ingest
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    folder = tmp_path_factory.mktemp("downloads")
    return folder, synthetic.write_downloads(folder, per_model=2)


def pictures(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.suffix.lower() == ".jpg"
    }


def test_every_picture_has_a_truth_or_is_a_named_flaw(drawn):
    folder, truths = drawn
    flaws = [synthetic.TRUNCATED, synthetic.EMPTY, synthetic.BLANK]
    flaws += [f"{synthetic.UNKNOWN_FOLDER}/{n}.jpg" for n in (1, 2)]
    assert sorted(pictures(folder)) == sorted([truth.location for truth in truths] + flaws)
    for source in synthetic.SOURCES:
        assert "synthetic" in (folder / source / "SYNTHETIC.txt").read_text()


def test_three_sources_share_every_model_and_the_frontal_one_has_fewer_makes(drawn):
    originals = [truth for truth in drawn[1] if not truth.copy_of]
    assert set(Counter((t.source, t.model) for t in originals).values()) == {2}
    assert Counter(source for source, _ in {(t.source, t.make) for t in originals}) == {
        "vmmrdb": 5,
        "stanford_cars": 5,
        "synthetic_listings": 5,
        "synthetic_frontal": 3,
    }
    assert {t.view for t in originals if t.source == "synthetic_frontal"} == {"front"}


def test_only_the_planted_copies_look_alike(drawn):
    folder, truths = drawn
    hashes = {t.location: imagehash.phash(Image.open(folder / t.location)) for t in truths}
    alike = {frozenset((a, b)) for a, b in combinations(hashes, 2) if hashes[a] - hashes[b] <= 8}
    assert alike == {frozenset((t.location, t.copy_of)) for t in truths if t.copy_of}
    assert len(alike) == 5


def test_one_picture_is_filed_under_two_makes(drawn):
    by_location = {truth.location: truth for truth in drawn[1]}
    copies = [(t, by_location[t.copy_of]) for t in drawn[1] if t.copy_of]
    assert [(t.location, t.make, of.make) for t, of in copies if t.model != of.model] == [
        (synthetic.MISLABELLED, "Toyota", "Honda")
    ]


@pytest.mark.parametrize(
    "file", ["devkit/cars_train_annos.mat", "devkit/cars_test_annos.mat", "devkit/cars_meta.mat"]
)
def test_the_devkit_is_built_like_the_real_one(drawn, shared, file):
    def structure(root):
        [(name, array)] = [item for item in loadmat(root / file).items() if item[0][0] != "_"]
        cells = array[0, 0] if array.dtype.names else [array[0, 0]]
        return name, len(array), array.dtype, [(cell.shape, cell.dtype.kind) for cell in cells]

    real = structure(shared / "data/metadata/stanford_cars")
    assert structure(drawn[0] / "stanford_cars") == real


def test_ingest_reads_back_the_pictures_and_boxes(drawn, tmp_path):
    folder, truths = drawn
    workspace = Workspace.open(tmp_path, create=True)
    ingest(workspace, [folder])
    rejects = {f"{s}/{path}" for s in synthetic.SOURCES for path in workspace.rejects(s)["path"]}
    assert rejects == {synthetic.TRUNCATED, synthetic.EMPTY}
    assert all(header.credit.synthetic for header in workspace.sources().values())
    boxes = workspace.vehicles(sources=["stanford_cars"]).set_index("path")["box"]
    for truth in (t for t in truths if t.source == "stanford_cars"):
        x, y, width, height = boxes[truth.path]
        left, top, right, bottom = (*truth.box[:2], sum(truth.box[::2]), sum(truth.box[1::2]))
        assert all(
            0 <= gap < 1 for gap in (left - x, top - y, x + width - right, y + height - bottom)
        )


def test_drawing_again_gives_the_same_bytes_and_leaves_nothing_older(drawn, tmp_path):
    synthetic.write_downloads(tmp_path, per_model=1, seed=5)
    assert synthetic.write_downloads(tmp_path, per_model=2) == drawn[1]
    assert pictures(tmp_path) == pictures(drawn[0])


def test_a_real_download_is_never_drawn_over(tmp_path):
    (tmp_path / "stanford_cars").mkdir()
    (tmp_path / "stanford_cars/00001.jpg").write_bytes(b"real")
    with pytest.raises(MotorpoolError, match="did not draw"):
        synthetic.write_downloads(tmp_path, per_model=1)
    assert pictures(tmp_path) == {"stanford_cars/00001.jpg": b"real"}
