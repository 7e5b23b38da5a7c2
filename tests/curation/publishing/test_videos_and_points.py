import json
import shutil

import pyarrow.parquet as pq
import pytest

import motorpool
from curation.publishing import recutting
from curation.synthetic import drives, labellers, points
from manifests.workspace import Workspace
from tests.curation.publishing.sharing import same_rows, scrambled

NAME = "prevention-makers"


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filmed")
    passers = drives.write_drive(folder / "drive", drives.traffic(3, stay=12), size=(640, 200))
    (source,) = motorpool.ingest(folder / "drive", workspace=folder / "w").sources
    labellers.label(Workspace(folder / "w"), source.name, passers)
    published = motorpool.publish(NAME, folder / "bundle", workspace=folder / "w")
    assert motorpool.manifest(NAME, workspace=folder / "w")["camera"].nunique() == 2
    return folder, published


def videos(folder):
    return sorted((folder / "drive").rglob("*.mp4"))


def test_crops_are_cut_again_from_renamed_videos_alone(filmed, theirs, tmp_path):
    folder, published = filmed
    (tmp_path / "copy").mkdir()
    for video, name in zip(videos(folder), ("b.dat", "a.mp4"), strict=True):
        shutil.copy(video, tmp_path / "copy" / name)
    restored = motorpool.restore(published.path, tmp_path / "copy", workspace=theirs)
    assert restored.digest == published.digest
    same_rows(*(motorpool.manifest(NAME, workspace=root) for root in (theirs, folder / "w")))
    moved = theirs.rename(tmp_path / "moved")
    assert motorpool.clean(workspace=moved).removed == ()
    assert len(list(motorpool.Dataset(NAME, "test", workspace=moved))) == published.rows


def test_labellers_are_counted_and_not_named(filmed, theirs):
    folder, published = filmed
    about = pq.read_metadata(published.path).metadata[b"motorpool.bundle"].decode()
    assert "simulated" not in about + json.dumps(pq.read_table(published.path).to_pylist())
    motorpool.restore(published.path, folder / "w/crops", workspace=theirs)
    ours, restored = (motorpool.audit(NAME, workspace=root) for root in (folder / "w", theirs))
    assert restored.on_labels == ours.on_labels and "3 labellers" in restored.on_labels[0]


def test_another_drive_under_the_same_names_gives_no_crop(filmed, theirs, tmp_path):
    folder, published = filmed
    drives.write_drive(tmp_path / "drive", drives.traffic(3, seed=1, stay=12), size=(640, 200))
    shutil.copy(videos(folder)[0], videos(tmp_path)[0])
    with videos(tmp_path)[1].open("ab") as other:  # Nor if it has the very same size.
        other.truncate(max(videos(folder)[1].stat().st_size, other.tell()))
    restored = motorpool.restore(published.path, tmp_path / "drive", workspace=theirs)
    rows = motorpool.manifest(NAME, workspace=folder / "w")
    assert {each.id for each in restored.missing} == set(rows["id"][rows["camera"] == "camera2"])
    assert restored.partial


def test_a_decoder_that_rounds_differently_gives_the_same_rows(filmed, theirs, monkeypatch):
    folder, published = filmed
    read = recutting.frames.read

    def rounded(*args, **options):
        return ((index, frame | 1) for index, frame in read(*args, **options))

    monkeypatch.setattr(recutting.frames, "read", rounded)
    restored = motorpool.restore(published.path, folder / "drive", workspace=theirs)
    assert (restored.rows, restored.partial) == (published.rows, ())
    assert restored.digest != published.digest and "other bytes" in restored.notes[-1]
    assert len(list(motorpool.Dataset(NAME, "test", workspace=theirs))) == published.rows


def test_keypoints_come_back_point_for_point_and_score_the_same(theirs, tmp_path):
    root, name = tmp_path / "w", "keypoints-19"
    points.write_keypoint_download(tmp_path / "drawn", count=12, size=(160, 120))
    motorpool.ingest(tmp_path / "drawn", workspace=root)
    published = motorpool.publish(name, tmp_path, workspace=root)
    copy = scrambled(tmp_path / "drawn", tmp_path / "copy")
    assert motorpool.restore(published.path, copy, workspace=theirs).digest == published.digest
    same_rows(*(motorpool.manifest(name, workspace=each) for each in (root, theirs)))
    model = {"backbone": "test_resnet", "weights": "random", "size": 64, "height": 64}
    model |= {"recipe": "fast", "filters": 16, "frozen": 0, "epochs": 1}
    ours, restored = (motorpool.train(name, workspace=each, **model) for each in (root, theirs))
    assert ours.cell == restored.cell and ours.cell.state == "scored"
    assert "synthetic" in motorpool.report(workspace=theirs).path.read_text()
