"""A run that starts from another's weights has in effect been shown that run's rows too."""

from pathlib import Path

import pandas as pd
from safetensors import SafetensorError, safe_open

from benchmarks.training.config import Training
from benchmarks.training.runs import Run, every_run
from manifests import digests
from manifests.progress import log
from manifests.workspace import Workspace


def with_inherited(workspace: Workspace, config: Training, rows: pd.DataFrame) -> pd.DataFrame:
    """`rows`, then with no label those of the run whose weights, or a copy, it starts from."""
    file = config.weights_file
    if file is None or not _is_of_a_run(file):
        return rows
    for run in every_run(workspace):
        if run.state == "done" and _made(run, file, config.weights_digest):
            both = pd.concat([rows, run.trained().assign(label=None)], ignore_index=True)
            return both.drop_duplicates(["id", "digest"])
    log.warning(
        "%s is from a run that this workspace does not have, so test pictures that it trained on "
        "cannot be left out as leaks.",
        file,
    )
    return rows


def _is_of_a_run(file: Path) -> bool:
    try:
        with safe_open(file, "numpy") as opened:
            return {"classes", "config"} <= (opened.metadata() or {}).keys()
    except (SafetensorError, OSError):  # Loading it says what is wrong, if anything is.
        return False


def _made(run: Run, file: Path, digest: str | None) -> bool:
    own = run.weights_file
    alike = own.exists() and own.stat().st_size == file.stat().st_size
    return alike and digests.of_bytes(own.read_bytes()) == digest
