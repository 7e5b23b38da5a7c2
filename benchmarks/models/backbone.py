"""Any timm model, taking batches of bytes as the picture cache holds them."""

from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn

from benchmarks.training.config import Config
from manifests.documents import did_you_mean
from manifests.errors import MotorpoolError


class NoBackbone(MotorpoolError):
    """The backbone cannot be loaded, so no run that uses it can start."""


class Network(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, backbone: Any) -> None:
        super().__init__()
        self.backbone = backbone
        for name in ("mean", "std"):
            levels = torch.tensor(backbone.pretrained_cfg[name]).view(1, 3, 1, 1) * 255
            self.register_buffer(name, levels)

    def forward(self, pictures: Tensor) -> Tensor:
        """Logits of N x H x W x 3 bytes."""
        return self.backbone(self._normalised(pictures))

    def features(self, pictures: Tensor) -> Tensor:
        """What the classifier sees; for a transformer, its class token and its mean patch."""
        tokens = self.backbone.forward_features(self._normalised(pictures))
        pooled = self.backbone.forward_head(tokens, pre_logits=True)
        if tokens.ndim == 3 and (prefix := getattr(self.backbone, "num_prefix_tokens", 0)):
            return torch.cat([pooled.float(), tokens[:, prefix:].float().mean(1)], dim=1)
        return pooled.float()

    def _normalised(self, pictures: Tensor) -> Tensor:
        return (pictures.permute(0, 3, 1, 2) - self.mean) / self.std  # Channels-last already.


def create(config: Config, classes: int, load_weights: bool = True) -> Network:
    """The config's backbone with a new head of `classes` outputs, or none for 0."""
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
        options: dict[str, Any] = {}
        if getattr(timm.get_pretrained_cfg(config.backbone), "fixed_input_size", False):
            options["img_size"] = config.size
        if pretrained and config.weights_file:
            options["pretrained_cfg_overlay"] = {"file": config.weights, "custom_load": False}
        return Network(
            timm.create_model(config.backbone, pretrained, num_classes=classes, **options)
        )
    except Exception as error:  # The hub, safetensors and timm each have their own kinds.
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise NoBackbone(
            f"Could not load {config.backbone} with the weights {config.weights!r}: {cause}\n"
            "Where huggingface.co cannot be reached, download its weights elsewhere and give the "
            "file with `--weights`."
        ) from error
