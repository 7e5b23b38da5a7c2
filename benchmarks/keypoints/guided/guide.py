"""The keypoint run that a guided classifier follows."""

from benchmarks.data.parts import Parts
from benchmarks.keypoints import claims, runs
from benchmarks.keypoints.config import GUIDE, KeypointConfig
from benchmarks.training.config import Config
from benchmarks.training.runs import Run, every_run
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace


def guide(workspace: Workspace, config: Config) -> Run:
    """The run that `config.guide` names, or one trained now on the manifest that it names."""
    name = config.guide
    if name in workspace.manifest_names():
        part = Parts(workspace)[name]
        if reason := runs.untrainable(part):
            raise MotorpoolError(f"The guide {reason}")
        if reason := claims.cannot_tell_views(GUIDE, part.keypoint_schema, runs.learned(part)):
            raise MotorpoolError(f"A model of the guide {name} {reason}")
        return runs.train(workspace, GUIDE, part)[0]
    if not any(run.id.startswith(name) for run in every_run(workspace)):
        raise MotorpoolError(
            f"The guide {name!r} is neither a manifest nor a run. Build a manifest of keypoints, "
            "or name a keypoint run with `--set guide=ID`."
        )
    run = Run.named(workspace, name)
    record = run.record()
    if not isinstance(record.config, KeypointConfig):
        raise MotorpoolError(f"The guide {run.id} is a classifier, and must be a keypoint run.")
    if run.state != "done" or not run.weights_file.exists():
        raise MotorpoolError(f"The guide {run.id} has no finished weights. Train it again.")
    if reason := claims.cannot_tell_views(record.config, runs.schema_of(record), record.classes):
        raise MotorpoolError(f"The guide {run.id} {reason}")
    return run
