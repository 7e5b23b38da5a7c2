"""The classification studies of both papers, shortened, on synthetic cars."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import motorpool
from benchmarks.studies import study as studies
from benchmarks.studies.matrix import matrix
from benchmarks.training.runs import Run
from curation import synthetic
from curation.synthetic import drives, labellers
from manifests.workspace import Workspace
from tests.making import TINY, write

PAPERS = {
    name: study
    for name, path in studies.files(None).items()
    if (study := studies.read(path)).paper and study.task == "classes"
}
SHORT = TINY | {"size": 32, "epochs": 1, "batch_size": 64}
MEMBERS = {"compcars": "stanford_cars", "frontal103": "synthetic_listings"}


def boxcars(root):
    """Eight tracks of three pictures, laid out as BoxCars116k is."""
    corners = [[20, 20], [50, 24], [58, 16], [30, 12], [20, 40], [50, 44], [58, 36], [30, 32]]
    names, samples = ["skoda fabia combi mk1", "ford focus hatchback mk2"], []
    for track in range(8):
        instances = []
        for n in range(3):
            path = root / "images" / f"001/{track}/{n}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            car = synthetic.MODELS[track % 2]
            synthetic.draw(car, 1000 + 3 * track + n, size=(80, 60)).image.save(path)
            boxes = {"2DBB": [10, 8, 60, 44], "3DBB": corners, "3DBB_offset": [0, 0]}
            instances.append({"instance_id": n, "path": f"001/{track}/{n}.png", **boxes})
        facts = {"annotation": names[track % 2], "camera": "001", "to_camera": track < 6}
        samples.append({"id": track, "instances": instances, **facts})
    tracks = [(track, track % 2) for track in range(8)]
    split = {"train": tracks[:4], "validation": [], "test": tracks[4:]}
    split["types_mapping"] = {name: at for at, name in enumerate(names)}
    write(root / "json_data/dataset.json", json.dumps({"samples": samples}))
    splits = dict.fromkeys(("hard", "medium", "make", "body"), split)
    write(root / "json_data/classification_splits.json", json.dumps(splits))
    return root


def pointers(study):
    on = {}
    for name in {name for variant in study.variants for name in variant.train if "*" not in name}:
        level = "makers" if name.endswith("makers") else "models"
        if name.startswith("thesis-fusion"):
            on[name] = f"fusion-{level}"
            on |= {f"{name}:{old}": f"fusion-{level}:{new}" for old, new in MEMBERS.items()}
        elif not name.startswith("boxcars"):
            on[name] = f"vmmrdb-{level}"
    return [f"{old}={new}" for old, new in on.items()]


@pytest.fixture(scope="module")
def ran(_built_once, tmp_path_factory):
    """The workspace after all of them and its report, and what each study gave."""
    folder = tmp_path_factory.mktemp("papers")
    workspace = Workspace.open(shutil.copytree(_built_once.root, folder / "w"))
    motorpool.build(workspace=workspace.root)
    passers = drives.write_drive(folder / "drive", drives.traffic(8), size=(640, 200))
    motorpool.ingest(folder / "drive", boxcars(folder / "boxcars"), workspace=workspace.root)
    labellers.label(workspace, "prevention", passers)
    motorpool.build(workspace=workspace.root)
    results = {
        name: matrix(workspace, studies.load(workspace, name, SHORT, pointers(study)))
        for name, study in PAPERS.items()
    }
    motorpool.report(workspace=workspace.root)
    return workspace, results


def test_each_table_of_experiments_has_a_study():
    tables = [f"thesis-5.{n}" for n in range(8, 21) if n not in (11, 16)]
    assert set(PAPERS) == {*tables, "cooc-1", "cooc-2"}


@pytest.mark.parametrize("name", PAPERS)
def test_a_study_runs_to_its_report_with_ours_beside_each_published_figure(ran, name):
    workspace, results = ran
    assert results[name].failures == ()
    table = pd.read_csv(workspace.reports / "studies" / f"{name}.csv")
    run = table[table["published"].notna() & ~table["quoted"]]
    counted = sum(len(c.model_extra) for v in PAPERS[name].variants for c in v.published)
    assert len(run) == counted > 0
    assert run["ours"][run["measure"] != "confidence_right"].between(0, 1).all()
    assert re.search(r"schedule differs: .*epochs 1 in place of [53]0", table["differences"][0])
    assert f"after {PAPERS[name].paper.title}" in (workspace.reports / "index.html").read_text()
    first = run.iloc[0]
    latex = (workspace.reports / "studies" / f"{name}.tex").read_text()
    assert re.search(rf"{100 * first.ours:.2f}( \[.*\])? \({100 * first.published:.2f}\)", latex)


@pytest.mark.parametrize("name", PAPERS)
def test_the_published_figures_are_the_papers_own(shared, name):
    file = "elkerdawy-cooc.txt" if name.startswith("cooc") else "corrales-2021-thesis.txt"
    text, number = Path(shared, "papers", file).read_text(), name.partition("-")[2]
    at = re.search(rf"^Table {number}[:.] ", text, re.MULTILINE).start()
    table = text[at : at + 600] if name.startswith("cooc") else text[at - 700 : at]
    printed = {float(figure) for figure in re.findall(r"\d+\.\d+", table)}
    cells = [cell for variant in PAPERS[name].variants for cell in variant.published]
    cells += [cell for _, cell in PAPERS[name].quotations]
    ours = {v for cell in cells for key, v in cell.model_extra.items() if "confidence" not in key}
    assert ours <= printed


def test_prevention_joins_a_study_that_does_not_name_it_as_front_rear_and_all(ran):
    workspace, results = ran
    cells = [c for c in results["thesis-5.19"].tables[0].cells if c.test == "prevention-models"]
    assert len(cells) == 4 and any(cell.top1_front != cell.top1_rear for cell in cells)
    rows = workspace.manifest("prevention-models").set_index("id")
    page = (workspace.reports / "index.html").read_text()
    for cell in cells:
        saved = pd.read_parquet(workspace.runs / cell.run / "predictions.parquet").set_index("id")
        known = rows[rows["label"].isin(Run(workspace.runs / cell.run).record().classes)]
        right = saved["labels"].str[0][known.index] == known["label"]
        front, rear = (right[known["view"] == view].mean() for view in ("front", "rear"))
        found = cell.top1_front, cell.top1_rear, cell.top1
        assert found == pytest.approx((front, rear, right.mean()))
        assert f"front {front:.1%}, rear {rear:.1%}" in page


def test_boxcars_is_scored_by_track_and_on_its_own_split_only(ran):
    cells = ran[1]["cooc-1"].tables[0].cells
    assert len(cells) == 20 and all(cell.train == cell.test for cell in cells)
    assert {(cell.tracks, cell.scored) for cell in cells} == {(4, 12)}
    assert "hard has 2 classes, and the paper's 107" in ran[1]["cooc-1"].summary.differences[1]


def test_variants_are_compared_class_by_class(ran):
    workspace, results = ran
    cells = {c.variant: c for c in results["thesis-5.15"].tables[0].cells if c.train == c.test}
    plain, focal = cells["no weights"], cells["focal"]
    assert plain.run != focal.run and plain.against is None
    recalls = [{c.label: c.recall for c in cell.per_class if c.rows} for cell in (focal, plain)]
    expected = {label: recall - recalls[1][label] for label, recall in recalls[0].items()}
    table = pd.read_csv(workspace.reports / "differences.csv")
    table = table.query("run == @focal.run and test == @focal.test and against == 'no weights'")
    assert dict(zip(table["label"], table["difference"], strict=True)) == pytest.approx(expected)
