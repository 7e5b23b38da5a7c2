import subprocess
import sys

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from manifests import digests, parquet, schema
from manifests.errors import MotorpoolError
from manifests.files import replacing
from manifests.workspace import Workspace
from tests.making import write


def test_the_default_is_this_folder_if_it_is_one_else_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Workspace.open(create=True).root == tmp_path / "workspace"
    write(tmp_path / "motorpool.toml", "format = 1")
    assert Workspace.open().root == tmp_path


def test_a_newer_format_is_refused_by_name(tmp_path):
    write(tmp_path / "motorpool.toml", "format = 2\nnew_key = true")
    with pytest.raises(MotorpoolError, match="workspace format 2"):
        Workspace.open(tmp_path)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = write(tmp_path / "edits.jsonl", "whole")
    with pytest.raises(OSError), replacing(path) as draft:
        draft.write_text("ha")
        raise OSError("disk full")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("edits.jsonl", "whole")]


def test_a_second_process_waits_for_the_lock(tmp_path):
    script = (
        "import logging, sys; from manifests.workspace import Workspace\n"
        "logging.basicConfig(level='INFO', stream=sys.stdout)\n"
        "with Workspace.open(sys.argv[1]).writing(): print('writing')"
    )
    with Workspace.open(tmp_path, create=True).writing():
        other = subprocess.Popen(
            [sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE, text=True
        )
        assert "Waiting" in other.stdout.readline()
    assert other.communicate()[0] == "writing\n"


def test_a_damaged_table_is_named(built):
    built.manifest_file("fusion-makers").write_bytes(b"PAR1")
    with pytest.raises(MotorpoolError, match=r"fusion-makers\.parquet is damaged"):
        built.manifest("fusion-makers")


def test_a_column_newer_than_the_file_reads_as_null(tmp_path):
    parquet.write(tmp_path / "old.parquet", pa.table({"path": ["a"]}))
    assert parquet.read(tmp_path / "old.parquet", schema.REJECTS).to_pylist() == [
        {"path": "a", "reason": None}
    ]


def test_an_id_is_the_same_on_every_machine():
    # printf 'cars\0Citroën/1.jpg\0000' | sha256sum
    composed, decomposed = "Citro\u00ebn/1.jpg", "Citroe\u0308n/1.jpg"
    assert (
        schema.vehicle_id("cars", composed)
        == schema.vehicle_id("cars", decomposed)
        == "cars-b3c8f141bd3b0cf2"
    )


ROWS = st.lists(
    st.fixed_dictionaries(
        {
            "path": st.none() | st.text("ab", max_size=2),
            "year": st.none() | st.integers(0, 1),
            "box": st.none() | st.lists(st.sampled_from([0.0, 1.0]), max_size=2),
        }
    ).filter(lambda row: any(value is not None for value in row.values())),
    max_size=3,
)


@given(ROWS, ROWS)
def test_two_tables_have_one_digest_only_if_they_have_the_same_values(first, second):
    def table(rows):
        return pa.Table.from_pylist(rows, schema.MANIFEST)

    chunked = pa.concat_tables([table(first + second[:1]), table(second[1:])])[len(first) :]
    assert (digests.of_table(table(first)) == digests.of_table(chunked)) == (first == second)
