"""What builds make of the log."""

import random
import shutil

import pandas as pd
import pyarrow as pa
import pytest

import motorpool
from curation.edits import overview
from curation.edits.writing import Change, append
from curation.recipes.pool import Pool
from manifests import parquet, proposals
from manifests.workspace import Workspace
from tests.making import classes, lay_out


def build(workspace):
    return motorpool.build(workspace=workspace.root).manifests


def rebuilt(workspace):
    return {m.name.rpartition("-")[0] for m in build(workspace) if not m.up_to_date}


def test_an_edit_rebuilds_the_manifests_that_it_reaches_and_no_others(built):
    rows = Pool(built).named
    sources = rows.groupby("copy")["source"].transform(lambda names: " ".join(sorted({*names})))
    alone = rows["id"][sources == "synthetic_frontal"].iloc[0]
    copied = rows[sources == "stanford_cars synthetic_listings"].iloc[0]
    append(built, "ana", [Change(alone, {"make": "Kia"})])
    assert rebuilt(built) == {"synthetic_frontal"}
    append(built, "ana", [Change(copied["id"], {"make": "Kia"})])
    assert rebuilt(built) == {"fusion", "stanford_cars", "synthetic_listings"}

    first, second = built.edits_file.read_text().splitlines(keepends=True)
    built.edits_file.write_text(second + first + second)
    assert rebuilt(built) == set()
    built.edits_file.write_text(second + first.replace("Kia", "Audi"))
    assert rebuilt(built) == {"synthetic_frontal"}
    motorpool.edits.undo(copied["id"], workspace=built.root)
    step_by_step = [m.digest for m in build(built)]
    shutil.rmtree(built.root / "manifests")
    assert [m.digest for m in build(built)] == step_by_step


def test_a_fix_survives_a_moved_download_a_second_ingest_and_a_disk_that_is_away(tmp_path):
    def audis():
        rows = motorpool.manifest("cars-makers", workspace=root)
        return rows.loc[rows["label"] == "Audi", "path"].tolist()

    root = tmp_path / "w"
    cars = classes(tmp_path / "disk/cars", ["Kia Rio", "Ford Focus"])
    motorpool.ingest(cars, workspace=root)
    (tmp_path / "fixes.csv").write_text("source,path,make\ncars,Kia Rio/cars1.jpg,Audi")
    motorpool.edits.import_(tmp_path / "fixes.csv", workspace=root)
    log = Workspace.open(root).edits_file.read_text()
    assert audis() == ["Kia Rio/cars1.jpg"]
    moved = cars.rename(tmp_path / "renamed")
    assert audis() == ["Kia Rio/cars1.jpg"]
    lay_out(moved, ["Kia Rio/a new one.jpg"])
    motorpool.ingest(moved, workspace=root)
    assert audis() == ["Kia Rio/cars1.jpg"]
    for made in ("sources", "manifests", "cache"):
        shutil.rmtree(root / made)
    motorpool.ingest(workspace=root)
    assert audis() == ["Kia Rio/cars1.jpg"]
    assert Workspace.open(root).edits_file.read_text() == log


def test_provenance_and_disputes_reach_the_files(built):
    fixed, gone, boxed, disputed = built.manifest("vmmrdb-makers").query("id == group")["id"][:4]
    was = built.manifest("vmmrdb-makers").set_index("id")["label"]
    said = {fixed: {"make": "Fiat"}, gone: {"excluded": "blur"}, boxed: {"box": (1, 1, 30, 30)}}
    append(built, "ana", [Change(id, to, queue="mistakes", run="r1") for id, to in said.items()])
    append(built, None, [Change(disputed, {"year": 1990 + n}, who=f"p{n}") for n in (0, 1)])
    build(built)
    columns = ["label", "relabelled", "label_before", "prompt_queue", "prompt_run"]
    rows = pd.read_parquet(built.manifest_file("vmmrdb-makers")).set_index("id")[columns]
    left = built.left_out("vmmrdb-makers").set_index("id")
    assert rows.loc[fixed].tolist() == ["Fiat", True, was[fixed], "mistakes", "r1"]
    assert rows.loc[boxed].tolist() == [was[boxed], True, was[boxed], "mistakes", "r1"]
    assert rows["relabelled"].sum() == 2
    assert left.loc[gone, ["reason", "prompt_run"]].tolist() == ["excluded by an edit", "r1"]
    assert left.loc[disputed, "reason"] == "disputed"


def test_a_models_view_gives_way_to_a_persons(yard):
    rows = Pool(yard.workspace).raw[["id", "digest"]].assign(view="side", run="r1")
    table = pa.Table.from_pandas(rows, proposals.VIEWS, preserve_index=False)
    parquet.write(proposals.views_file(yard.workspace), table)
    assert yard.load("id,group,view\n{a},{a},side").edits == 0
    assert yard.load("id,view\n{a},side\n{b},-").edits == 2
    found = yard.rows().loc[["a", "b", "c"], ["view", "view_run"]].fillna("")
    assert found.values.tolist() == [["side", ""], ["", ""], ["side", "r1"]]


SAID = [
    *({"make": make, "model": None} for make in ("Ford", "Kia", None)),
    {"make": "Ford", "model": "Fiesta"},
    {"make": "Ford"},
    {"view": "front"},
    {"excluded": "a toy"},
    {"excluded": None},
    {"box": (1, 1, 50, 50)},
    *({"keypoints": {"logo": {"x": 1, "y": 1, "origin": by}}} for by in ("human", "model")),
]


@pytest.mark.parametrize("seed", range(3))
def test_every_field_and_its_provenance_are_the_same_in_any_order_of_the_lines(yard, seed):
    chance, logs = random.Random(seed), dict.fromkeys(("ana", "bo", "cy"), "")
    yard.photos("more", **{f"m{n}": "Audi A4" for n in range(8)})
    yard.tracks(**{f"t{n}": 40 for n in range(12)})
    for who in [*logs] * 2:
        yard.log.write_text(logs[who] + chance.choice([*logs.values()]))
        seen = overview.seen(Pool(yard.workspace))
        changes = [
            Change(
                row,
                chance.choice(SAID),
                how=chance.choice(["set", "suggestion", "confirmed"]),
                run=chance.choice([None, "r1", "r2"]),
                seen=seen.get(row),
                settles=chance.random() < 0.2,
            )
            for row in chance.sample([*yard.ids.values()], 12)
        ]
        added = append(yard.workspace, who, changes).edits
        motorpool.edits.undo(chance.choice(added).key, workspace=yard.workspace.root)
        logs[who] = yard.log.read_text()

    def result():
        chance.shuffle(lines)
        yard.log.write_text("".join(lines))
        pool, chosen = Pool(yard.workspace), yard.select("prevention-models")
        tables = (pool.corrected, overview.disputes(pool), chosen.rows)
        return [t.to_csv() for t in tables], pool.point_edits, chosen.labelling, chosen.suggestions

    lines = "".join(logs.values()).splitlines(keepends=True)
    assert result() == result() == result()
    assert Pool(yard.workspace).corrected["edited"].sum() > 15
