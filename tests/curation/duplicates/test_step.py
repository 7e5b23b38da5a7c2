import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numba
import pytest
from PIL import ImageOps

from curation import edits
from curation.duplicates import cores, dedupe, is_current, search, verification
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace


@pytest.fixture
def filled(lot):
    for seed in range(6):
        x, y, w, h = box = lot.box(seed)
        lot.add(f"{seed}a", lot.car(seed), box=box)
        lot.add(f"{seed}b", ImageOps.mirror(lot.car(seed)), source="web")
        lot.add(f"{seed}c", lot.car(seed).crop((x, y, x + w, y + h)), source="web")
    lot.dedupe()
    assert len(lot.sets("copy")) == 6
    return lot


def again(lot):
    lot.workspace.duplicates_file.unlink()
    dedupe(lot.workspace)
    return lot.workspace.duplicates().set_index("id")


def test_a_second_dedupe_gives_the_same_counts_and_writes_nothing(filled):
    written = filled.workspace.duplicates_file.stat().st_mtime_ns
    assert dedupe(filled.workspace) == replace(filled.counts, up_to_date=True)
    assert filled.workspace.duplicates_file.stat().st_mtime_ns == written


def test_a_new_picture_makes_it_stale_and_a_label_edit_does_not(filled):
    filled.edit("0a", make="Audi")
    assert is_current(filled.workspace)
    filled.add("new", filled.car(9))
    filled.ingest()
    assert not is_current(filled.workspace)


def test_a_damaged_table_is_made_again(filled):
    filled.workspace.duplicates_file.write_bytes(b"junk")
    assert not dedupe(filled.workspace).up_to_date


def test_with_the_cache_the_downloads_are_not_needed(filled):
    shutil.rmtree(filled.downloads)
    assert again(filled).equals(filled.found)


def test_the_result_is_the_same_without_the_cache(filled):
    shutil.rmtree(filled.workspace.cache)
    assert again(filled).equals(filled.found)


def test_damaged_thumbnails_are_not_used(filled):
    for part in filled.workspace.cache.rglob("*.arrow"):
        data = part.read_bytes()
        part.write_bytes(data[:9000] + bytes(20_000) + data[29_000:])
    assert again(filled).equals(filled.found)


DAMAGE = {
    "emptied": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "zeroed in the middle": lambda data: data[:300] + bytes(400) + data[700:],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_damaged_compiled_code_is_compiled_and_kept_again(tmp_path, monkeypatch, files, damage):
    def double(number):
        return 2 * number

    def runs_from_the_cache():
        loop = cores.compiled(double)
        assert loop(21) == 42
        return bool(loop.stats.cache_hits)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert not runs_from_the_cache()
    (file,) = tmp_path.rglob(files)
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert [runs_from_the_cache(), runs_from_the_cache()] == [False, True]


def test_the_result_is_the_same_in_any_order_batch_size_and_core_count(filled, monkeypatch):
    shutil.rmtree(filled.workspace.cache)
    filled.rows.reverse()
    filled.ingest()
    monkeypatch.setattr(cores, "cpu_count", lambda: 5)
    monkeypatch.setattr(search, "_BATCH", 3)
    monkeypatch.setattr(verification, "_BATCH", 2)
    assert again(filled).equals(filled.found)


@pytest.mark.parametrize("removed", [False, True])
def test_without_the_cache_a_changed_picture_is_an_error_that_names_it(filled, removed):
    shutil.rmtree(filled.workspace.cache)
    (file := filled.downloads / "web" / "2b.jpg").unlink()
    if not removed:
        filled.car(7).save(file)
    with pytest.raises(MotorpoolError, match=r"(?s)2b\.jpg.*motorpool ingest"):
        again(filled)


def test_a_workspace_with_no_sources_has_no_duplicates(tmp_path):
    workspace = Workspace.open(tmp_path, create=True)
    assert dedupe(workspace).rows == 0
    assert workspace.duplicates().empty


def test_an_up_to_date_dedupe_imports_no_slow_library(filled):
    code = (
        "import sys, curation.scan, curation.duplicates, manifests.workspace as w\n"
        "assert curation.duplicates.dedupe(w.Workspace.open(sys.argv[1])).up_to_date\n"
        "print({'numba', 'scipy', 'imagehash', 'joblib', 'torch'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, filled.workspace.root]
    assert subprocess.check_output(command, cwd=Path(edits.__file__).parents[1]) == b"set()\n"
