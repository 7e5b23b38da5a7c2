"""A new picture under an old file name must not take over the old one's edits."""

import pyarrow as pa
import pyarrow.compute as pc

from curation import edits
from manifests import parquet, schema
from manifests.progress import log
from manifests.workspace import Workspace

_RECUT = 10
"""Bits of the perceptual hash. Another decoder changes a crop's bytes, but few of these."""


def withdraw_edits(workspace: Workspace, name: str, rows: pa.Table) -> None:
    """End the edits to those of a source's stored rows whose picture differs in `rows`."""
    if not workspace.edits_file.exists():
        return
    columns = ["id", "digest", "phash", "frame", "frame_box"]
    old = parquet.read(workspace.source_file(name), schema.SOURCE, columns)
    new = rows.select(columns).take(pc.index_in(old["id"], rows["id"]))
    changed = pc.not_equal(old["digest"], new["digest"])
    pairs = zip(old.filter(changed).to_pylist(), new.filter(changed).to_pylist(), strict=True)
    replaced = {before["id"] for before, now in pairs if not _was_cut_again(before, now)}
    if count := edits.withdraw(workspace, replaced, edits.REPLACED):
        message = "%d edited pictures of %s were replaced. %s now ends by withdrawing their edits."
        log.warning(message, count, name, workspace.edits_file)


def _was_cut_again(before: dict, now: dict) -> bool:
    """An edited row's frame changes only to go back to the one that its labeller saw."""
    if now["frame"] is None or before["frame"] is None:
        return False
    if (before["frame"], before["frame_box"]) != (now["frame"], now["frame_box"]):
        return True
    return (int(before["phash"], 16) ^ int(now["phash"], 16)).bit_count() <= _RECUT
