"""A backbone with a head that gives one map for each point: SBVPE's, or DSNT's."""

import math
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.keypoints import heatmaps, losses
from benchmarks.keypoints.config import KeypointConfig
from benchmarks.models import backbone
from benchmarks.models.backbone import Network, NoBackbone
from manifests.keypoints import KeypointSchema

_PIXELS_A_CELL = 4


class Locator(Network):
    mirrored: Tensor

    def __init__(
        self, config: KeypointConfig, schema: KeypointSchema, load_weights: bool = True
    ) -> None:
        fixed = getattr(timm.get_pretrained_cfg(config.backbone), "fixed_input_size", False)
        options: dict[str, Any] = {"img_size": config.shape[::-1]} if fixed else {}
        super().__init__(backbone.create(config, 0, load_weights, **options))
        self.config, self.schema = config, schema
        self.register_buffer("mirrored", torch.tensor(schema.flip_order), persistent=False)
        # In whole strides, so that the maps span the picture exactly.
        self.sides = [max(1, round(s / self.stride)) * self.stride for s in config.shape[::-1]]
        if fixed and self.sides != [*config.shape[::-1]]:
            self.backbone.set_input_size(img_size=tuple(self.sides))
        if config.head == "dsnt" and config.dilations:
            dilate(self.backbone, config.dilations)

        with torch.no_grad():
            _, channels, _, width = self.eval()._encoded(torch.zeros(1, *self.sides, 3)).shape
        doublings = round(math.log2(self.sides[1] / width / _PIXELS_A_CELL))
        layers: list[nn.Module] = []
        for _ in range(doublings if config.head == "heatmaps" else 0):
            layers.append(nn.ConvTranspose2d(channels, config.filters, 4, 2, 1, bias=False))
            layers += [nn.BatchNorm2d(channels := config.filters), nn.ReLU(inplace=True)]
        self.deconvolutions = nn.Sequential(*layers)
        self.points = nn.Conv2d(channels, len(schema.points), 1)
        # As in Simple Baselines: the maps start blank, which is nearly right everywhere.
        for layer in (*layers[::3], self.points):
            nn.init.normal_(layer.get_parameter("weight"), std=0.001)
        if layers and config.loss == "softmax":
            # Maps that start alike each learn to mark every point, and are slow to part.
            nn.init.normal_(self.points.weight, std=0.5 / math.sqrt(channels))
        nn.init.zeros_(self.points.get_parameter("bias"))

    def forward(self, pictures: Tensor) -> Tensor:
        """N x K raw maps of N x H x W x 3 levels."""
        return self.points(self.deconvolutions(self._encoded(pictures))).float().contiguous()

    def loss(self, pictures: Tensor, xy: Tensor, there: Tensor, counted: Tensor) -> Tensor:
        """Over the `counted` points. Those that are not `there` are to be found nowhere."""
        config, maps = self.config, self(pictures)
        height, width = maps.shape[2:]
        targets = heatmaps.gaussians(xy, height, width, config.sigma or max(1, width / 32))
        if config.head == "dsnt":
            each = losses.dsnt(maps, targets, xy)
        elif config.loss == "softmax":
            each = losses.cross_entropy(maps, targets, there, config.negatives)
        else:
            each = losses.squared_error(maps, targets * there[..., None, None])
        return (each * counted).sum() / counted.sum().clamp(min=1)

    def heat(self, pictures: Tensor) -> Tensor:
        """The maps that points are read from."""
        maps = self._activated(self(pictures))
        if self.config.flip_test:
            maps = (maps + self._activated(self(pictures.flip(2)))[:, self.mirrored].flip(3)) / 2
        return maps

    def read(self, maps: Tensor) -> Tensor:
        """N x K x 3: x and y as shares of the input, and a confidence."""
        if self.config.head == "dsnt":
            xy = heatmaps.expectation(maps)
        else:
            xy = heatmaps.decode(maps, self.config.decoding == "unbiased")
        sure = heatmaps.mass_near(maps, xy) if self._gives_shares else maps.amax((2, 3))
        return torch.cat([xy, sure.clamp(min=0)[..., None]], dim=2)

    @property
    def _gives_shares(self) -> bool:
        return self.config.head == "dsnt" or self.config.loss == "softmax"

    def _activated(self, maps: Tensor) -> Tensor:
        if self._gives_shares:
            return losses.log_shares(maps, self.config.knows_hidden)[0].exp()
        return maps

    def _encoded(self, pictures: Tensor) -> Tensor:
        if [*pictures.shape[1:3]] != self.sides:
            planes = pictures.permute(0, 3, 1, 2).float()
            planes = functional.interpolate(planes, self.sides, mode="bilinear")
            pictures = planes.permute(0, 2, 3, 1)
        encoded = self.encode(pictures)
        if encoded.ndim == 3:  # Tokens, which `as_maps` would take for a square.
            patches = encoded[:, getattr(self.backbone, "num_prefix_tokens", 0) :]
            down = round(math.sqrt(patches.shape[1] * self.sides[0] / self.sides[1]))
            return patches.unflatten(1, (down, -1)).permute(0, 3, 1, 2)
        return self.as_maps(encoded)


def dilate(resnet: nn.Module, stages: int) -> None:
    """Take the stride out of a ResNet's last stages, and spread the later kernels to match.

    timm's own `output_stride` stops at two stages, and Table A.2 goes to three.
    """
    last = [getattr(resnet, f"layer{number}", None) for number in range(5 - stages, 5)]
    layers = [layer for stage in last if stage for layer in stage.modules()]
    if None in last or any(isinstance(layer, nn.AvgPool2d) for layer in layers):
        raise NoBackbone("`dilations` needs a plain ResNet, such as resnet50.tv_in1k, or to be 0.")
    spread = 1
    for layer in layers:
        if isinstance(layer, nn.Conv2d):
            if layer.kernel_size == (3, 3):
                layer.dilation = layer.padding = (spread, spread)
                spread *= layer.stride[0]
            layer.stride = (1, 1)
