"""Leaks between restored manifests and others, against which pictures were copied where."""

import shutil

import pytest
from PIL import Image

import motorpool
from curation import synthetic
from manifests.schema import vehicle_id
from manifests.workspace import Workspace
from tests.curation.publishing.sharing import PROBE, cells, file_of
from tests.making import edit, write

ALL_TRAIN = 'sources = ["{}"]\nlevel = "make"\n[split]\ntest = 0.0\nval = 0.0\n'
ALL_TEST = 'test_only = ["{}"]\nlevel = "make"\n'


def fresh(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    synthetic.draw(synthetic.MODELS[seed % 5], 10**6 + seed, size=(128, 96)).image.save(path)


def overlapping(publisher, folder, rows):
    """A download with exact copies of two of `rows`, the rest saved again, and six new cars."""
    for at, row in enumerate(rows.itertuples()):
        place = folder / row.label / f"{at}.jpg"
        place.parent.mkdir(parents=True, exist_ok=True)
        original = file_of(publisher.downloads, row.digest)
        shutil.copy(original, place) if at < 2 else Image.open(original).save(place, quality=85)
    for seed in range(6):
        fresh(folder / ("Ford", "Audi")[seed % 2] / f"new{seed}.jpg", seed)
    return folder


def with_recipes(root, folder):
    motorpool.ingest(folder, workspace=root)
    write(root / "recipes/learn.toml", ALL_TRAIN.format(folder.name))
    write(root / "recipes/exam.toml", ALL_TEST.format(folder.name))


def leaked(root, train, test):
    run = motorpool.train(train, workspace=root, **PROBE).run
    return motorpool.evaluate(test, run, workspace=root).leaked


@pytest.mark.parametrize("other", ["own ingest", "second bundle"])
def test_copies_are_leaks_in_both_directions(publisher, copy, theirs, tmp_path, other):
    rows = publisher.rows
    shared = rows.query("split == 'train'")[:5], rows.query("split == 'test'")[:3]
    folder = overlapping(
        publisher, tmp_path / "mine", rows.loc[[*shared[0].index, *shared[1].index]]
    )
    motorpool.restore(publisher.bundle, copy, name="paper", workspace=theirs)
    if other == "own ingest":
        with_recipes(theirs, folder)
    else:
        with_recipes(third := tmp_path / "third", folder)
        for name in ("learn", "exam"):
            bundle = motorpool.publish(name, tmp_path, workspace=third).path
            motorpool.restore(bundle, folder, workspace=theirs)
    assert leaked(theirs, "paper", "exam") == 5
    assert leaked(theirs, "learn", "paper") == 3
    assert leaked(theirs, "paper", "paper") == 0


def test_beside_an_ingest_of_the_same_downloads_with_another_split(publisher, copy, theirs):
    motorpool.ingest(publisher.downloads, workspace=theirs)
    motorpool.restore(publisher.bundle, copy, name="paper", workspace=theirs)
    both = motorpool.manifest("south-makers", workspace=theirs).merge(publisher.rows, on="digest")
    ours, published = both["split_x"] == "test", both["split_y"] == "test"
    assert leaked(theirs, "paper", "south-makers") == (ours & ~published).sum() > 0
    assert leaked(theirs, "south-makers", "paper") == (published & ~ours).sum() > 0
    cell, original = motorpool.evaluate("paper", workspace=theirs), cells(publisher.matrix)[0]
    assert (cell.run, cell.top1, cell.low, cell.high) == (
        original.run,
        original.top1,
        original.low,
        original.high,
    )


def test_one_id_for_two_pictures_is_no_leak_and_each_gets_its_own_answer(publisher, copy, theirs):
    mine = copy.parent / "south"
    for seed, file in enumerate(sorted((publisher.downloads / "south").rglob("*.jpg"))):
        fresh(mine / file.parent.name / file.name, seed)
    with_recipes(theirs, mine)
    motorpool.restore(publisher.bundle, copy, name="paper", workspace=theirs)
    assert set(motorpool.manifest("exam", workspace=theirs)["id"]) & set(publisher.rows["id"])
    assert leaked(theirs, "learn", "paper") == leaked(theirs, "paper", "exam") == 0
    write(theirs / "studies/both.toml", 'train = ["paper"]\ntest = ["paper", "exam"]\n')
    on_paper, on_exam = cells(motorpool.matrix("both", workspace=theirs, **PROBE))
    assert (on_paper.top1, on_exam.scored) == (cells(publisher.matrix)[0].top1, 16)


def test_what_only_the_publisher_knew_of_a_vehicle_counts(theirs, tmp_path):
    """Its table joins two photographs in a track. One is published, and we have the other."""
    folder, root = tmp_path / "tracked", tmp_path / "publisher"
    lines = ["path,label,track,view\n"]
    for seed in range(6):
        fresh(folder / f"{seed}.jpg", seed)
        make, view = ("Ford", "Audi")[seed // 2 % 2], ("front", "rear")[seed % 2]
        lines.append(f"{seed}.jpg,{make},{seed // 2},{view}\n")
    motorpool.ingest(write(folder / "tracked.csv", "".join(lines)), workspace=root)
    write(
        root / "recipes/fronts.toml", ALL_TRAIN.format("tracked") + '[filter]\nviews = ["front"]\n'
    )
    motorpool.restore(
        motorpool.publish("fronts", tmp_path, workspace=root).path, folder, workspace=theirs
    )
    for seed in (1, 3, 5, 11, 12):
        fresh(tmp_path / "mine" / ("Ford", "Audi")[seed % 3 % 2] / f"{seed}.jpg", seed)
    with_recipes(theirs, tmp_path / "mine")
    assert leaked(theirs, "fronts", "exam") == 3


def test_rows_that_the_publisher_told_apart_stay_apart(theirs, tmp_path):
    folder, root = tmp_path / "cars", tmp_path / "publisher"
    pairs = [
        (f"{('Ford', 'Audi')[n % 2]}/{n}.jpg", f"{('Ford', 'Audi')[n % 2]}/{n}b.jpg")
        for n in range(8)
    ]
    for seed, (one, other) in enumerate(pairs):
        fresh(folder / one, seed)
        Image.open(folder / one).save(folder / other, quality=85)
    for each in (root, theirs):
        motorpool.ingest(folder, workspace=each)
    for one, other in pairs:
        edit(Workspace(root), vehicle_id("cars", one), not_the_same_as=[vehicle_id("cars", other)])
    bundle = motorpool.publish("cars-makers", tmp_path, workspace=root).path
    name = motorpool.restore(bundle, folder, workspace=theirs).manifest
    tested = motorpool.manifest(name, workspace=theirs).set_index("path")["split"] == "test"
    assert any(tested[one] != tested[other] for one, other in pairs)
    assert leaked(theirs, name, name) == motorpool.audit(name, workspace=theirs).leaks == 0
