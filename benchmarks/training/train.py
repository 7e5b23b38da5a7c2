"""Training a run, and saving its predictions, unless that has been done."""

import importlib
import shutil
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, cast

import numpy as np
import pandas as pd

from benchmarks.data.parts import Part, seen
from benchmarks.training.config import Config, Method
from benchmarks.training.lineage import with_inherited
from benchmarks.training.runs import TOP, AnyConfig, Record, Run
from manifests.errors import MotorpoolError
from manifests.progress import log
from manifests.workspace import Workspace

if TYPE_CHECKING:
    from collections.abc import Iterator

    from torch import Tensor

_METHODS: dict[Method, str] = {
    "probe": "benchmarks.training.probe",
    "finetune": "benchmarks.training.finetune",
}
_GUIDED = "benchmarks.keypoints.guided.fitting"


class _Method(Protocol):
    def fit(self, workspace: Workspace, run: Run, rows: pd.DataFrame) -> None:
        """Save weights and history. `rows` are `train` and `val` rows, with a class `target`."""

    def logits(self, workspace: Workspace, run: Run, rows: pd.DataFrame) -> "Iterator[Tensor]": ...


class RunFailed(MotorpoolError):
    """Training stopped on an error, which the run's record holds."""


def untrainable(part: Part) -> str | None:
    """Why no classifier can train on `part`."""
    if part.header.keypoint_schema:
        return f"{part.name} holds keypoints, and has no classes for a classifier to learn."
    if not part.classes:
        return f"{part.name} has no training rows."
    if len(part.classes) == 1:
        return f"{part.name} has one class to train on, so a model could never be wrong."
    return None


def prerequisites(config: Config, part: Part) -> list[Config]:
    """The runs on `part` that must come first: a plain one, whose `val` recall orders classes."""
    if config.curriculum != "progressive" or config.class_order == "random":
        return []
    keys = ("curriculum", "classes_per_epoch", "class_order", "fold_val")
    return [config.model_copy(update={key: Config.model_fields[key].default for key in keys})]


def _unsuited(config: Config, part: Part) -> str | None:
    """Why this model cannot train on `part`, though others can."""
    rows = part.training
    if (
        prerequisites(config, part)
        and not rows["label"][rows["split"] == "val"].isin(part.classes).any()
    ):
        return "It has no `val` rows to order the classes by. Use class_order = 'random'."
    if config.crop == "unpack" and rows["box3d"].isna().any():
        return (
            f"Unpacking needs 3D boxes, and {rows['box3d'].isna().sum():,} of its rows have none."
        )
    return None


def train(workspace: Workspace, config: Config, part: Part) -> tuple[Run, bool]:
    """The finished run, and whether it was trained now. A failed one is tried again."""
    if reason := untrainable(part):
        raise MotorpoolError(reason)
    unsuited = _unsuited(config, part)

    def prepare() -> dict[str, Any]:
        first = [] if unsuited else prerequisites(config, part)
        follows = [train(workspace, other, part)[0].id for other in first]
        if config.head == "guided":
            from benchmarks.keypoints.guided.guide import guide

            follows.append(guide(workspace, config).id)
        return {"classes": part.classes, "follows": follows}

    def fit(run: Run) -> None:
        if unsuited:
            raise MotorpoolError(unsuited)
        rows = seen(part.training, config.crop).assign(
            target=pd.Index(part.classes).get_indexer(part.training["label"])
        )
        _method(config).fit(workspace, run, rows[rows["target"] >= 0].reset_index(drop=True))

    return once(workspace, config, part, prepare, fit)


def once(
    workspace: Workspace,
    config: AnyConfig,
    part: Part,
    prepare: Callable[[], dict[str, Any]],
    fit: Callable[[Run], None],
) -> tuple[Run, bool]:
    """`train` for any task. `prepare` gives the task's own fields of the record."""
    run = Run.of(workspace, config, part)
    with run.locked():
        if run.state == "done" and run.weights_file.exists():
            # The same rows may have another name by now, and the same weights file another path.
            names = tuple(dict.fromkeys([*run.record().trained_on, part.name]))
            if (names, config) != (run.record().trained_on, run.record().config):
                run.save(run.record(), trained_on=names, config=config)
            return run, False
        fields = prepare()
        run.predictions_file.unlink(missing_ok=True)
        log.info("Training run %s on %s: %s", run.id, part.name, config.describe())
        from benchmarks.models.backbone import NoBackbone
        from benchmarks.training import device

        record = Record(
            config=config,
            trained_on=(part.name,),
            sources=tuple(sorted(part.training["source"].unique())),
            level=part.header.level,
            rows=len(part.training),
            device=device.best().describe(),
            **fields,
        )
        run.save(record)
        run.save_trained(with_inherited(workspace, config, part.training))
        started = time.monotonic()
        try:
            fit(run)
        except NoBackbone:
            shutil.rmtree(run.folder)  # It never started, so it is not a failed run.
            raise
        except Exception as error:
            expected = isinstance(error, MotorpoolError)
            cause = str(error) if expected else f"{type(error).__name__}: {error}"
            run.save(record, state="failed", error=cause)
            raise RunFailed(f"Run {run.id} on {part.name} failed. {cause}") from error
        run.save(record, state="done", seconds=round(time.monotonic() - started, 1))
    return run, True


def refuse_non_numbers(run: Run, predicted: np.ndarray) -> None:
    if not np.isfinite(predicted).all():
        run.save(run.record(), state="failed", error="Its predictions are not numbers.")
        raise RunFailed(f"Run {run.id} failed: its predictions are not numbers.")


def predict(workspace: Workspace, run: Run, tests: list[Part]) -> None:
    """Save predictions for the test rows of the run's classes that have none."""
    if not tests:
        return
    record = run.record()
    with run.locked():
        rows = run.unpredicted(tests)
        if rows.empty:
            return
        import torch

        tops = [
            batch.float().softmax(1).topk(min(TOP, len(record.classes)))
            for batch in _method(record.classifier).logits(workspace, run, rows)
        ]
        confidences, best = (torch.cat(column).cpu().numpy() for column in zip(*tops, strict=True))
        refuse_non_numbers(run, confidences)
        run.add_predictions(rows, best, confidences)


def _method(config: Config) -> _Method:
    module = _GUIDED if config.head == "guided" else _METHODS[config.method]
    return cast(_Method, importlib.import_module(module))
