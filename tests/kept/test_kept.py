"""Synthetic workspaces that earlier versions made. Mend the code, and never these folders."""

import json
import shutil

import pandas as pd
import pytest

import motorpool
from manifests.workspace import FORMAT
from tests.kept.make import HERE, facts

KEPT = sorted(HERE.glob("format-*"))


@pytest.fixture(params=KEPT, ids=lambda path: path.name)
def kept(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "kept")


def test_todays_format_has_a_kept_workspace():
    assert HERE / f"format-{FORMAT}" in KEPT


def test_it_opens_whole_with_its_edits_manifests_run_and_scores(kept):
    root, expected = kept / "workspace", json.loads((kept / "facts.json").read_text())
    (run,) = motorpool.status(workspace=root).runs
    assert run.state == "done"
    own = [root / "edits.jsonl", *(root / "runs" / run.id).iterdir()]
    before = [(path.read_bytes(), path.stat().st_mtime_ns) for path in own]

    for derived in ("manifests", "left_out"):
        shutil.rmtree(root / derived)
    motorpool.build(workspace=root)
    found = facts(root)
    assert (found["edits"], found["scores"]) == (expected["edits"], expected["scores"])
    assert found["digests"].items() >= expected["digests"].items()
    assert [(path.read_bytes(), path.stat().st_mtime_ns) for path in own] == before

    assert run.id in motorpool.report(workspace=root).path.read_text()
    assert motorpool.status(workspace=root).next is None
    assert len(list(motorpool.Dataset("prevention-makers", "test", workspace=root))) > 0


def test_its_bundle_restores(kept):
    bundle, theirs = kept / "fusion-makers.motorpool", kept / "theirs"
    restored = motorpool.restore(bundle, kept / "downloads", workspace=theirs)
    assert restored.digest == restored.published_digest
    columns = ["id", "label", "split", "group"]
    published = pd.read_parquet(kept / "workspace/manifests/fusion-makers.parquet", columns=columns)
    assert motorpool.manifest("fusion-makers", workspace=theirs)[columns].equals(published)
