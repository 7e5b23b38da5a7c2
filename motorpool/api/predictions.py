"""A trained model on new pictures. `model` is a run's id, or the path of its weights file."""

from pathlib import Path

from benchmarks.data.parts import Parts
from benchmarks.keypoints import predicting, proposing
from benchmarks.predicting import classes, inputs
from benchmarks.training import weights
from benchmarks.training.runs import Run
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace
from motorpool.api.opening import Place, current


def predict(
    model: Place,
    *pictures: Place,
    top: int = 5,
    to: Place | None = None,
    manifest: str | None = None,
    propose: str | None = None,
    fill_views: bool = False,
    workspace: Place | None = None,
) -> classes.Predicted | predicting.Located | proposing.Proposed | proposing.Filled:
    """The likeliest classes, or the keypoints, of each picture in some files and folders.

    A keypoint model writes COCO and overlays into the folder `to`. In place of pictures it takes
    one of: a `manifest`, for its test rows; a manifest whose missing points to `propose`; or
    `fill_views`, for every row whose source gives no view.
    """
    if bool(pictures) + (manifest is not None) + (propose is not None) + fill_views != 1:
        raise MotorpoolError(
            "Name pictures or, for a keypoint model, one of --manifest, --propose and --fill-views."
        )
    files = inputs.find([Path(path) for path in pictures]) if pictures else []
    saved, name = _weights(model, workspace)
    if files and not saved.keypoint_schema:
        if to is not None:
            raise MotorpoolError("A classifier's `predict` writes no files. `explain --to` draws.")
        return classes.predict(saved, files, top)
    if (folder := Path(to or "predicted")).is_file():
        raise MotorpoolError(f"{folder} is a file. Name a folder with `--to`.")
    if files:
        return predicting.of_files(saved, files, folder)
    if fill_views:
        return proposing.fill_views(Workspace.open(workspace), saved, name)
    named = manifest or propose or ""
    parts = Parts(current(workspace, named))
    if manifest:
        return predicting.of_manifest(saved, parts[named], parts, folder)
    return proposing.points(parts.workspace, saved, name, parts[named])


def explain(
    model: Place, *pictures: Place, to: Place = "explained", workspace: Place | None = None
) -> classes.Predicted:
    """Draw where the model looked in each picture, into the folder `to`."""
    files = inputs.find([Path(path) for path in pictures])
    saved, name = _weights(model, workspace)
    if saved.keypoint_schema:
        raise MotorpoolError(
            f"{name} is a keypoint model. `predict` draws its points, and `report` its heat maps."
        )
    if saved.guide:
        raise MotorpoolError(f"{name} is a guided classifier, whose five branches have no one map.")
    return classes.explain(saved, files, Path(to))


def _weights(model: Place, workspace: Place | None) -> tuple[weights.Weights, str]:
    """With a name for the model: its run's id, or else its file's name."""
    if Path(model).is_file() or Path(model).suffix:
        return weights.load(Path(model)), Path(model).name
    run = Run.named(Workspace.open(workspace), str(model))
    if run.state != "done":
        raise MotorpoolError(f"Run {run.id} is {run.state}. `motorpool status` says what to do.")
    return weights.load(run.weights_file), run.id
