"""The test rows of a manifest that a run got wrong."""

import pandas as pd
import pyarrow.compute as pc

from benchmarks.data.parts import Parts
from benchmarks.training.runs import Run, every_run, find_predictions
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace


def mistakes(workspace: Workspace, manifest: str, run_id: str | None = None) -> pd.DataFrame:
    """By id, the `run`, its `prediction` and its `certainty`, from saved predictions.

    By default the run is the latest that was trained on the manifest, or else that was scored on
    it. A stale one will do: its mistakes are still worth a look.
    """
    if run_id is not None:
        runs = [Run.named(workspace, run_id)]
    else:
        runs = [run for run in every_run(workspace) if run.predictions_file.exists()]
        runs.sort(key=lambda run: run.weights_file.exists() and run.weights_file.stat().st_mtime)
        runs.sort(key=lambda run: manifest in run.record().trained_on)
    part = Parts(workspace)[manifest] if runs and manifest in workspace.manifest_names() else None
    for run in reversed(runs):
        if part is None or run.record().level != part.header.level:
            continue
        rows, predictions = run.record().of_its_classes(part.test), run.predictions()
        best = predictions.take(find_predictions(predictions, rows))
        found = pd.DataFrame(
            {
                "run": run.id,
                "prediction": pc.list_element(best["labels"], 0).to_pandas(),
                "certainty": pc.list_element(best["confidences"], 0).to_pandas(),
            }
        ).set_axis(rows["id"])
        if found["prediction"].notna().any():
            return found[found["prediction"] != rows["label"].array].dropna()
    if run_id is not None:
        raise MotorpoolError(
            f"The run {run_id} has no predictions for {manifest}.\n"
            f"Make them with `motorpool evaluate {manifest} --run {run_id}`."
        )
    return pd.DataFrame()
