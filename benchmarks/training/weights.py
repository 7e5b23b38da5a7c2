"""A run's weights: a safetensors file that also names its classes and its model."""

import json
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from benchmarks.training.config import Config
from benchmarks.training.runs import Run
from manifests.errors import MotorpoolError
from manifests.files import replacing


@dataclass(frozen=True)
class Weights:
    config: Config
    classes: tuple[str, ...]
    tensors: dict[str, Tensor]


def save(run: Run, tensors: dict[str, Tensor]) -> None:
    record = run.record()
    metadata = {"classes": json.dumps(record.classes), "config": record.config.model_dump_json()}
    with replacing(run.weights_file) as draft:
        save_file({name: t.cpu().contiguous() for name, t in tensors.items()}, draft, metadata)
    run.checkpoint_file.unlink(missing_ok=True)


def load(path: Path) -> Weights:
    try:
        with safe_open(path, "pt") as file:
            metadata, names = file.metadata() or {}, file.keys()
            return Weights(
                Config.model_validate_json(metadata["config"]),
                tuple(json.loads(metadata["classes"])),
                {name: file.get_tensor(name) for name in names},
            )
    except (SafetensorError, KeyError, ValueError) as error:
        raise MotorpoolError(f"{path} is damaged, or is not a motorpool run's weights.") from error
