"""The runs and the cached arrays that nothing needs any more."""

import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data import store
from benchmarks.data.parts import Parts
from benchmarks.report import revisions
from benchmarks.report.boards import Row
from benchmarks.training.config import Config
from benchmarks.training.runs import Record, Run, every_run
from manifests import space
from manifests.documents import toml_files
from manifests.files import DRAFT
from manifests.space import Kept, Waste
from manifests.workspace import Workspace

_RUN_FILES = {"config.json", "weights.safetensors", "checkpoint.pt"}
_RUN_FILES |= {f"{name}.parquet" for name in ("trained", "history", "predictions", "heat")}
_STORES = ("features", "squares", "boxes", "points")
_SHARD = re.compile(r"[0-9a-f]{32}")
_WORTH_REWRITING = 0.1
"""The share of a shard that must be unused."""
_BATCH = 64


def runs(workspace: Workspace, locks: ExitStack, is_built: bool) -> Iterator[Waste | Kept]:
    """Each stale run. It stays locked, so that nothing takes it up, until `locks` is closed."""
    parts = Parts(workspace)
    records = {run: run.record() for run in every_run(workspace)}
    stale = [run for run in records if not run.current_names(parts)]
    reasons = {run: _reason_to_keep(run, records, parts, locks, is_built) for run in stale}
    texts = {f"the study {path.stem}": _text(path) for path in toml_files(workspace.studies)}
    for path in workspace.runs.glob("studies/*.json"):
        texts[f"the study of {path}"] = _text(path)
    while going := [run for run in stale if not reasons[run]]:
        texts |= {f"run {r.id}": records[r].model_dump_json() for r in records if r not in going}
        users = {run: user for run in going for user, text in texts.items() if run.id in text}
        reasons |= {run: f"{user} starts from it" for run, user in users.items()}
        if not users:
            break
    for run, reason in reasons.items():
        if reason:
            yield Kept(run.folder, f"it is not current, but {reason}")
        else:
            name = records[run].trained_on[0]
            why = f"the training rows of {name} have changed" if parts.has(name) else None
            size, remove = space.size(run.folder), partial(_remove, run.folder)
            yield Waste("run", run.folder, size, why or f"{name} is no longer built", remove)


def is_busy(workspace: Workspace) -> bool:
    """Whether any run is training or predicting."""
    for run in every_run(workspace):
        with space.if_free(_lock_file(run)) as free:
            if not free:
                return True
    return False


def arrays(
    workspace: Workspace, used: pd.Index, locks: ExitStack, is_busy: bool
) -> Iterator[Waste | Kept]:
    """The cached features and squares of pictures whose digests are not `used`."""
    for folder in (each for name in _STORES for each in space.folders(workspace.cache / name)):
        shards = [path for path in sorted(folder.glob("*.npy")) if _SHARD.fullmatch(path.stem)]
        if shards and (is_busy or not locks.enter_context(space.if_free(folder / ".lock"))):
            yield Kept(folder, "a command that is running may be using it")
            continue
        for shard in shards:
            if not (keys := shard.with_suffix(".keys")).exists():
                yield Waste.file("draft", shard, "left by a command that was stopped")
                continue
            pixels = pd.Series(keys.read_text().split(), dtype="str")
            wanted = used.get_indexer(pixels.str[:64]) >= 0
            if (unused := 1 - wanted.mean()) >= _WORTH_REWRITING:
                size = int(unused * (space.size(shard) + space.size(keys)))
                why = "no row has their pictures"
                yield Waste(
                    "cached arrays", shard, size, why, partial(_thin, shard, pixels[wanted])
                )


def _reason_to_keep(
    run: Run, records: dict[Run, Record], parts: Parts, locks: ExitStack, is_built: bool
) -> str | None:
    if not locks.enter_context(space.if_free(_lock_file(run))):
        return "it is in progress"
    if not is_built:
        return "a build is due, which may make it current again. Run `motorpool build` first"
    for manifest in (name.partition(":")[0] for name in records[run].trained_on):
        if manifest in parts.workspace.manifest_names() and not parts.has(manifest):
            return f"{parts.workspace.manifest_file(manifest)} is damaged"
    if run.folder.is_symlink():
        return "it is a link"
    for path in sorted(run.folder.iterdir()):
        if path.name not in _RUN_FILES and not DRAFT.fullmatch(path.name):
            return f"it holds {path.name}, which is not a file of a run"
    if _is_compared(run, records, parts):
        return "the report compares with it, as the run before your edits. Delete it to end that"
    return None


def _is_compared(run: Run, records: dict[Run, Record], parts: Parts) -> bool:
    config, workspace = records[run].config, parts.workspace
    if not isinstance(config, Config) or not workspace.edits_file.exists():
        return False
    done = {other: record for other, record in records.items() if other.state == "done"}
    homes = (parts[name] for name in records[run].trained_on if parts.has(name))
    rows = (Row(part, Run.of(workspace, config, part), config, ()) for part in homes)
    return any(revisions.earlier_run(row, done, parts) == run for row in rows)


def _lock_file(run: Run) -> Path:
    return run.folder.parent / ".locks" / run.id


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace")


def _remove(folder: Path) -> None:
    """It first moves into a draft, so that a stopped `clean` leaves no part of a run."""
    (draft := folder.with_name(f".{uuid.uuid4().hex}.draft")).mkdir()
    folder.rename(draft / folder.name)
    shutil.rmtree(draft)


def _thin(shard: Path, pixels: pd.Series) -> None:
    """Replace a shard by one with only `pixels`, which is indexed by place."""
    if len(pixels):
        stored, at = np.load(shard, mmap_mode="r"), pixels.index.to_numpy()
        batches = (stored[at[start : start + _BATCH]] for start in range(0, len(at), _BATCH))
        store.write_shard(shard.parent, pixels.to_frame("pixels"), batches, lambda count: None)
    shard.with_suffix(".keys").unlink()
    shard.unlink()
