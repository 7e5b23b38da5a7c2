"""A trained model on new pictures. `model` is a run's id, or the path of its weights file."""

from pathlib import Path

from benchmarks.predicting import classes, inputs
from benchmarks.training import weights
from benchmarks.training.runs import Run
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace
from motorpool.api.opening import Place


def predict(
    model: Place, *pictures: Place, top: int = 5, workspace: Place | None = None
) -> classes.Predicted:
    """The likeliest classes of each picture in some files and folders, with confidences."""
    files = inputs.find([Path(path) for path in pictures])
    return classes.predict(_weights(model, workspace), files, top)


def explain(
    model: Place, *pictures: Place, to: Place = "explained", workspace: Place | None = None
) -> classes.Predicted:
    """Draw where the model looked in each picture, into the folder `to`."""
    files = inputs.find([Path(path) for path in pictures])
    return classes.explain(_weights(model, workspace), files, Path(to))


def _weights(model: Place, workspace: Place | None) -> weights.Weights:
    if Path(model).is_file() or Path(model).suffix:
        return weights.load(Path(model))
    run = Run.named(Workspace.open(workspace), str(model))
    if run.state != "done":
        raise MotorpoolError(f"Run {run.id} is {run.state}. `motorpool status` says what to do.")
    return weights.load(run.weights_file)
