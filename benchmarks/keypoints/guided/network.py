"""A backbone whose last stage has five branches: one for the picture, and one for each side."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from benchmarks.keypoints.guided import masks
from benchmarks.models import backbone
from benchmarks.models.backbone import Network, NoBackbone
from benchmarks.training.config import Config

_SIDES = len(masks.SIDES)


class Guided(Network):
    """The thesis's layer over five joined vectors is held as five layers whose logits add up.

    Each is first trained as its branch's own classifier, so that aggregation starts from a
    working model and not from noise.
    """

    def __init__(self, config: Config, classes: int, load_weights: bool = True) -> None:
        super().__init__(backbone.create(config, 0, load_weights))
        self.masked, width = config.masks, self.backbone.head_hidden_size
        self.branches = nn.ModuleList(copy.deepcopy(self._last) for _ in range(_SIDES))
        self.whole = nn.Linear(width, classes)
        self.local = nn.ModuleList(nn.Linear(width, classes) for _ in range(_SIDES))
        self.gate = nn.Linear(_SIDES * width, _SIDES)
        for parameter in self.gate.parameters():
            nn.init.zeros_(parameter)

    def new_parameters(self) -> list[nn.Parameter]:
        return [*self.whole.parameters(), *self.local.parameters(), *self.gate.parameters()]

    def copy_to_branches(self) -> None:
        for branch, classifier in zip(self.branches, self.local, strict=True):
            branch.load_state_dict(self._last.state_dict())
            classifier.load_state_dict(self.whole.state_dict())

    def global_logits(self, pictures: Tensor) -> Tensor:
        return self.whole(self._vectors(pictures))

    def forward(self, pictures: Tensor, xy: Tensor, members: Tensor) -> Tensor:
        return self.every_logit(pictures, xy, members)[0]

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def every_logit(self, pictures: Tensor, xy: Tensor, members: Tensor) -> tuple[Tensor, ...]:
        """The joint logits, the global branch's, N x 4 local ones, and which sides are in view."""

        def branched(_: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
            shown = self._masked(inputs[0], xy, members)
            each = zip(self.branches, shown, strict=True)
            return torch.cat([output, *(branch(part, *inputs[1:]) for branch, part in each)])

        with self._last.register_forward_hook(branched):
            whole, *sides = self._vectors(pictures).chunk(1 + _SIDES)
        seen = members.any(2) | (not self.masked)
        local = torch.stack([layer(v) for layer, v in zip(self.local, sides, strict=True)], 1)
        gates = self.gate((torch.stack(sides, 1) * seen[..., None]).flatten(1)).float()
        shares = gates.masked_fill(~seen, -1e4).softmax(1) * seen
        logits = self.whole(whole)
        return (logits + (shares[..., None] * local).sum(1)) / 2, logits, local, seen

    @property
    def _last(self) -> Any:
        """The stage that is branched: a ResNet's fourth, or the last of a list."""
        if hasattr(self.backbone, "layer4"):
            return self.backbone.layer4
        for name in ("stages", "blocks"):
            if isinstance(stages := getattr(self.backbone, name, None), nn.Sequential):
                return stages[-1]
        raise NoBackbone(
            "A guided head needs a backbone that ends in a stage which can be copied, such as a "
            "ResNet, ConvNeXt, EfficientNet or ViT."
        )

    def _vectors(self, pictures: Tensor) -> Tensor:
        return self.backbone.forward_head(self.encode(pictures), pre_logits=True)

    def _masked(self, encoded: Tensor, xy: Tensor, members: Tensor) -> list[Tensor]:
        if not self.masked:
            return [encoded] * _SIDES
        height, width = self.as_maps(encoded).shape[2:]
        drawn = masks.drawn(xy, members, height, width).to(encoded.dtype).unbind(1)
        if encoded.ndim == 3:  # Tokens, of which the first few belong to no place.
            first = (encoded.shape[1] - height * width, 0)
            padded = (nn.functional.pad(mask.flatten(1), first, value=1) for mask in drawn)
            return [encoded * mask[..., None] for mask in padded]
        channels = 1 if encoded.shape[2:] == (height, width) else 3
        return [encoded * mask.unsqueeze(channels) for mask in drawn]
