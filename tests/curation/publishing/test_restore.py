import json
import shutil

import pandas as pd
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import motorpool
from manifests.errors import MotorpoolError
from motorpool.cli import main
from tests.curation.publishing.sharing import PROBE, cells, file_of, same_rows
from tests.making import classes, edit, write

NAME = "fusion-makers"


def test_a_renamed_and_rearranged_copy_gives_the_same_rows_runs_and_scores(publisher, copy, theirs):
    restored = motorpool.restore(publisher.bundle, copy, workspace=theirs)
    assert restored.digest == motorpool.audit(NAME, workspace=publisher.root).digest
    assert (restored.missing, restored.changed, restored.partial) == ((), (), ())
    job = motorpool.run(workspace=theirs, **PROBE)
    same_rows(motorpool.manifest(NAME, workspace=theirs), publisher.rows)
    assert len(cells(job.matrix)) == 9
    assert cells(job.matrix) == cells(publisher.matrix)
    assert cells(job.matrix)[0].edits.relabelled == cells(job.matrix)[0].edits.removed == 1
    page = job.report.path.read_text()
    assert "Restored from bundles" in page and "data:image/jpeg" in page
    assert motorpool.audit(NAME, workspace=theirs) == motorpool.audit(
        NAME, workspace=publisher.root
    )
    assert motorpool.status(workspace=theirs).next is None
    assert motorpool.clean(workspace=theirs).removed == ()


def test_a_restored_manifest_exports_and_loads_like_the_original(publisher, copy, theirs, tmp_path):
    motorpool.restore(publisher.bundle, copy, workspace=theirs)
    exports = []
    for root in (publisher.root, theirs):
        folder = tmp_path / f"from {root.name}"
        motorpool.export(NAME, folder, "imagefolder", workspace=root)
        exports.append({p.relative_to(folder): p.read_bytes() for p in folder.rglob("*.jpg")})
    assert exports[0] == exports[1] and len(exports[0]) == len(publisher.rows)
    ours, restored = (motorpool.Dataset(NAME, workspace=root) for root in (publisher.root, theirs))
    assert (ours[3][0].tobytes(), ours[3][1]) == (restored[3][0].tobytes(), restored[3][1])
    with pytest.raises(MotorpoolError, match="never written to"):
        motorpool.export(NAME, copy / "out", "csv", workspace=theirs)


def test_missing_and_changed_pictures_are_listed_and_move_no_other_row(publisher, theirs, tmp_path):
    copy = shutil.copytree(publisher.downloads, tmp_path / "copy")
    gone, altered = publisher.rows.query("split == 'test'").iloc[:2].itertuples()
    file_of(copy, gone.digest).unlink()
    changed = file_of(copy, altered.digest)
    changed.write_bytes(changed.read_bytes()[:-1] + b"\0")

    restored = motorpool.restore(publisher.bundle, copy, workspace=theirs)
    assert [(each.id, each.path) for each in restored.missing] == [(gone.id, gone.path)]
    assert [(each.id, each.file) for each in restored.changed] == [(altered.id, str(changed))]
    assert set(pd.read_csv(restored.lost_file)["id"]) == {gone.id, altered.id}
    assert restored.digest != restored.published_digest
    rest = publisher.rows.drop([gone.Index, altered.Index]).reset_index(drop=True)
    same_rows(motorpool.manifest(NAME, workspace=theirs), rest)

    assert "Test rows among them: 2" in motorpool.audit(NAME, workspace=theirs).partial[0]
    assert motorpool.status(workspace=theirs).manifests[0].partial
    assert motorpool.train(NAME, workspace=theirs, **PROBE).cell.partial
    assert restored.partial[0] in motorpool.report(workspace=theirs).path.read_text()
    assert "partial" in motorpool.export(NAME, tmp_path / "out", "csv", workspace=theirs).notes[0]

    again = motorpool.restore(publisher.bundle, copy, publisher.downloads, workspace=theirs)
    assert (again.manifest, again.digest, again.partial) == (NAME, again.published_digest, ())
    assert again.lost_file is None
    assert not restored.lost_file.exists()


def test_the_users_seed_and_edits_do_not_reach_it(publisher, copy, theirs):
    motorpool.ingest(publisher.downloads, workspace=theirs)
    name = motorpool.restore(publisher.bundle, copy, workspace=theirs).manifest
    assert name == f"restored-{NAME}"
    opened = motorpool.api.opening.current(theirs)
    edit(opened, publisher.rows["id"][0], make="Volvo")
    own = motorpool.manifest("north-makers", workspace=theirs).set_index("id")
    assert own["label"][publisher.rows["id"][0]] == "Volvo"
    same_rows(motorpool.manifest(name, workspace=theirs), publisher.rows)
    assert len(motorpool.Dataset(name, workspace=theirs)[0]) == 2
    from curation.review import shown

    with pytest.raises(MotorpoolError, match="stays as it was published"):
        shown.header_of(opened, name)
    with pytest.raises(MotorpoolError, match="Pass that file on"):
        motorpool.publish(name, theirs, workspace=theirs)
    with pytest.raises(MotorpoolError, match="already has a manifest"):
        motorpool.restore(publisher.bundle, copy, name="North-makers", workspace=theirs)


def test_it_keeps_its_name_and_pictures_when_a_namesake_source_comes(publisher, copy, theirs):
    motorpool.restore(publisher.bundle, copy, workspace=theirs)
    for source in ("north", "south"):
        folder = classes(copy.parent / "own" / source, ["Volvo XC90", "BMW X5"])
        motorpool.ingest(folder, workspace=theirs)
    assert any(
        "a restored manifest has" in note for note in motorpool.build(workspace=theirs).notes
    )
    same_rows(motorpool.manifest(NAME, workspace=theirs), publisher.rows)
    assert all(motorpool.Dataset(NAME, "test", workspace=theirs))

    (theirs / f"restored/{NAME}.parquet").rename(theirs / "restored/paper.parquet")
    assert set(motorpool.manifest(NAME, workspace=theirs)["label"]) == {"BMW", "Volvo"}
    same_rows(motorpool.manifest("paper", workspace=theirs), publisher.rows)
    (theirs / "restored/paper.parquet").unlink()
    assert "paper" not in [each.name for each in motorpool.build(workspace=theirs).manifests]
    assert not (theirs / "manifests/paper.parquet").exists()


def test_downloads_without_any_of_its_pictures_are_an_error(publisher, theirs, tmp_path):
    write(tmp_path / "other/notes.txt", "nothing")
    with pytest.raises(MotorpoolError, match="None of the 39 pictures"):
        motorpool.restore(publisher.bundle, tmp_path / "other", workspace=theirs)
    with pytest.raises(MotorpoolError, match="does not exist"):
        motorpool.restore(publisher.bundle, tmp_path / "absent", workspace=theirs)
    assert not (theirs / "restored").exists()


def test_a_bundle_is_plain_parquet_with_no_local_path_or_name(publisher, tmp_path):
    rows = pq.read_table(publisher.bundle)
    about = json.loads(pq.read_metadata(publisher.bundle).metadata[b"motorpool.bundle"])
    everything = json.dumps([about, rows.to_pylist()])
    assert "secret" not in everything and publisher.root.parent.name not in everything
    assert about["manifest"]["recipe"]["sources"] == ["north", "south"]
    assert about["card"]["rows"] == rows["reason"].null_count == len(publisher.rows)
    alias = {"source": "north", "label": "Old Faithful", "make": "Ford", "model": "Focus"}
    assert alias in about["taxonomy"]
    again = motorpool.publish(NAME, tmp_path / "again", workspace=publisher.root)
    assert again.path.read_bytes() == publisher.bundle.read_bytes()


def test_a_tables_paths_are_not_published(publisher, theirs, tmp_path):
    pictures = shutil.copytree(publisher.downloads / "south", tmp_path / "home/secret/cars")
    lines = [f"{path},{path.parent.name}\n" for path in sorted(pictures.rglob("*.jpg"))]
    table = write(tmp_path / "project/mine.csv", "".join(["path,label\n", *lines]))
    motorpool.ingest(table, workspace=tmp_path / "w")
    published = motorpool.publish("mine-makers", tmp_path, workspace=tmp_path / "w")
    assert "secret" not in json.dumps(pq.read_table(published.path).to_pylist())
    restored = motorpool.restore(published.path, publisher.downloads, workspace=theirs)
    assert (restored.rows, restored.digest) == (16, published.digest)


def test_publish_overwrites_no_other_file(publisher, tmp_path):
    notes = write(tmp_path / "notes.txt", "mine")
    with pytest.raises(MotorpoolError, match="not a bundle"):
        motorpool.publish(NAME, notes, workspace=publisher.root)
    with pytest.raises(MotorpoolError, match="never written to"):
        motorpool.publish(NAME, publisher.downloads / "north", workspace=publisher.root)
    assert notes.read_text() == "mine"


def test_the_commands_say_what_they_did(publisher, copy, theirs, tmp_path, monkeypatch):
    def say(*words):
        result = CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    monkeypatch.chdir(tmp_path)
    assert "39 rows" in say("-w", publisher.root, "publish", NAME)
    file_of(copy, publisher.rows["digest"][0]).unlink()
    restore = "-w", theirs, "restore", f"{NAME}.motorpool", copy
    assert "38 of 39 rows" in (said := say(*restore)) and publisher.rows["path"][0] in said
    assert json.loads(say(*restore, "--json"))["missing"][0]["id"] == publisher.rows["id"][0]
    assert "nothing to remove" in say("-w", theirs, "clean", "--dry-run")
