"""Any timm model, taking batches of bytes as the picture cache holds them."""

import math
from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn

from benchmarks.training.config import Training
from manifests.documents import did_you_mean
from manifests.errors import MotorpoolError


class NoBackbone(MotorpoolError):
    """The backbone cannot be loaded, so no run that uses it can start."""


class Network(nn.Module):
    """A backbone. Each task's network adds its own layers."""

    scale: Tensor
    shift: Tensor

    def __init__(self, backbone: Any) -> None:
        super().__init__()
        self.backbone = backbone
        mean, std = (torch.tensor(backbone.pretrained_cfg[name]) for name in ("mean", "std"))
        self.register_buffer("scale", 1 / (255 * std), persistent=False)
        self.register_buffer("shift", -mean / std, persistent=False)

    @property
    def stride(self) -> int:
        """The step in which the input's size may change."""
        return getattr(getattr(self.backbone, "patch_embed", None), "patch_size", (32,))[0]

    def new_parameters(self) -> list[nn.Parameter]:
        """Those that were not pretrained."""
        classifier = self.backbone.get_classifier()
        heads = [*classifier] if isinstance(classifier, tuple) else [classifier]
        heads += [child for child in self.children() if child is not self.backbone]
        return list(nn.ModuleList(heads).parameters())

    def normalised(self, pictures: Tensor) -> Tensor:
        """N x H x W x 3 levels from 0 to 255, as the backbone's channels-last input."""
        width = pictures.shape[2]  # Whole lines at once: an inner loop of three is slow.
        lines = pictures.flatten(2).to(self.scale.dtype, copy=True)
        lines = lines.mul_(self.scale.repeat(width)).add_(self.shift.repeat(width))
        return lines.unflatten(2, (width, 3)).permute(0, 3, 1, 2)

    def encode(self, pictures: Tensor) -> Tensor:
        """The last layer's maps or tokens."""
        return self.backbone.forward_features(self.normalised(pictures))

    def pool(self, encoded: Tensor) -> Tensor:
        """What the classifier sees; for a transformer, its class token and its mean patch."""
        pooled = self.backbone.forward_head(encoded, pre_logits=True)
        if encoded.ndim == 3 and (prefix := getattr(self.backbone, "num_prefix_tokens", 0)):
            return torch.cat([pooled.float(), encoded[:, prefix:].float().mean(1)], dim=1)
        return pooled.float()

    def features(self, pictures: Tensor) -> Tensor:
        return self.pool(self.encode(pictures))

    def as_maps(self, encoded: Tensor) -> Tensor:
        """N x C x H x W, whether the backbone gives that, N x H x W x C or a square of tokens."""
        if encoded.ndim == 3:
            patches = encoded[:, getattr(self.backbone, "num_prefix_tokens", 0) :]
            return patches.mT.unflatten(2, (math.isqrt(patches.shape[1]), -1))
        last = getattr(self.backbone, "output_fmt", "NCHW") == "NHWC"
        return encoded.permute(0, 3, 1, 2) if last else encoded

    def exported(self) -> dict[str, Tensor]:
        """The weights, with the backbone's under timm's names so that timm alone loads them."""
        return {name.removeprefix("backbone."): t for name, t in self.state_dict().items()}

    def restore(self, exported: dict[str, Tensor]) -> None:
        names = self.state_dict()
        self.load_state_dict({name: exported[name.removeprefix("backbone.")] for name in names})


def create(config: Training, classes: int = 0, load_weights: bool = True, **options: Any) -> Any:
    """The config's timm model, with a new classifier of `classes` outputs or none."""
    if not timm.is_model(config.backbone):
        advice = did_you_mean(config.backbone, timm.list_models()).split("Choose from")[0]
        raise NoBackbone(
            f"timm has no model {config.backbone!r}. {advice or 'See `timm.list_models()`.'}"
        )
    pretrained = load_weights and config.weights != "random"
    if pretrained and config.pinned(Path()) != config:
        raise NoBackbone(f"{config.weights} has changed since this run was set up. Train again.")
    torch.manual_seed(config.seed)
    try:
        if getattr(timm.get_pretrained_cfg(config.backbone), "fixed_input_size", False):
            options.setdefault("img_size", config.size)
            if config.start_size:
                options["dynamic_img_size"] = True
        if pretrained and config.weights_file:
            options["pretrained_cfg_overlay"] = {"file": config.weights, "custom_load": False}
        return timm.create_model(config.backbone, pretrained, num_classes=classes, **options)
    except Exception as error:  # The hub, safetensors and timm each have their own kinds.
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise NoBackbone(
            f"Could not load {config.backbone} with the weights {config.weights!r}: {cause}\n"
            "Where huggingface.co cannot be reached, download its weights elsewhere and give the "
            "file with `--weights`."
        ) from error
