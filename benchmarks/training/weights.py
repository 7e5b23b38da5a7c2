"""A run's weights: a safetensors file that also names its classes and its model."""

import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from benchmarks.training.config import Config
from benchmarks.training.runs import AnyConfig, Run
from manifests.errors import MotorpoolError
from manifests.files import replacing
from manifests.keypoints import KeypointSchema

_GUIDE = "guide."


@dataclass(frozen=True)
class Weights:
    config: AnyConfig
    classes: tuple[str, ...]
    """For a keypoint model, the points that it learned."""
    tensors: dict[str, Tensor]
    keypoint_schema: KeypointSchema | None = None
    guide: "Weights | None" = None
    """A guided classifier's keypoint model, so that one file is all that `predict` needs."""

    @property
    def classifier(self) -> Config:
        """Its config, where it is known to be a classifier's."""
        assert isinstance(self.config, Config)
        return self.config


def save(run: Run, tensors: dict[str, Tensor], guide: Weights | None = None) -> None:
    record = run.record()
    models = {"": Weights(record.config, record.classes, tensors, record.keypoint_schema)}
    metadata: dict[str, str] = {}
    every: dict[str, Tensor] = {}
    for prefix, model in (models | {_GUIDE: guide} if guide else models).items():
        metadata[f"{prefix}classes"] = json.dumps(model.classes)
        metadata[f"{prefix}config"] = model.config.model_dump_json()
        if model.keypoint_schema:
            metadata[f"{prefix}keypoint_schema"] = model.keypoint_schema.model_dump_json()
        every |= {prefix + name: t.cpu().contiguous() for name, t in model.tensors.items()}
    with replacing(run.weights_file) as draft:
        save_file(every, draft, metadata)
    run.checkpoint_file.unlink(missing_ok=True)


def load(path: Path) -> Weights:
    try:
        with safe_open(path, "pt") as file:
            metadata, names = file.metadata() or {}, file.keys()
            return _parsed(metadata, {name: file.get_tensor(name) for name in names})
    except (SafetensorError, KeyError, ValueError) as error:
        raise MotorpoolError(f"{path} is damaged, or is not a motorpool run's weights.") from error


def _parsed(metadata: dict[str, str], tensors: dict[str, Tensor]) -> Weights:
    def guides(named: dict) -> dict:
        return {k.removeprefix(_GUIDE): v for k, v in named.items() if k.startswith(_GUIDE)}

    schema = metadata.get("keypoint_schema")
    return Weights(
        TypeAdapter(AnyConfig).validate_json(metadata["config"]),
        tuple(json.loads(metadata["classes"])),
        {name: tensor for name, tensor in tensors.items() if not name.startswith(_GUIDE)},
        KeypointSchema.model_validate_json(schema) if schema else None,
        _parsed(guides(metadata), guides(tensors)) if guides(metadata) else None,
    )
