"""Where a classifier looked."""

import torch
from torch import Tensor

from benchmarks.models.classifier import Classifier


def activation_maps(network: Classifier, pictures: Tensor) -> tuple[Tensor, Tensor]:
    """The logits, and N x H x W: what each place adds to the logit of the likeliest class.

    That is the last maps times their gradient, which for mean pooling and a linear layer is the
    class activation map of Zhou et al. (2016).
    """
    network.requires_grad_(False)
    tapped: list[Tensor] = []

    def tap(module: object, inputs: object, output: Tensor) -> Tensor:
        tapped.append(output.detach().requires_grad_())
        return tapped[-1]

    # A class token's answer depends on the patches only as they enter the last attention.
    by_token = getattr(network.backbone, "global_pool", None) == "token"
    with torch.enable_grad():
        if by_token and not (network.cooc or network.probe):
            with network.backbone.blocks[-1].norm1.register_forward_hook(tap):
                logits = network(pictures)
        else:
            logits = network.logits(tap(None, None, network.encode(pictures)))
        (slopes,) = torch.autograd.grad(logits.amax(1).sum(), tapped)
    return logits.detach(), network.as_maps(tapped[0].detach() * slopes).sum(1)


@torch.no_grad()
def strongest_pairs(
    network: Classifier, pictures: Tensor, answers: Tensor
) -> tuple[Tensor, Tensor]:
    """For COOC, the two maps whose co-occurrence adds most to each answer: N x 2, N x 2 x H x W."""
    head = network.cooc
    assert head
    maps = network.as_maps(network.encode(pictures))
    parts, weights = head.parts(maps), head.classifier.weight[:, maps.shape[1] :]
    adds = head.responses(maps, maps.mean((2, 3))) * (weights[answers] - weights.mean(0))
    pairs = torch.stack([head.pairs // parts.shape[1], head.pairs % parts.shape[1]], dim=1)
    best = pairs[adds.masked_fill(pairs[:, 0] == pairs[:, 1], -torch.inf).argmax(1)]
    return best, parts.take_along_dim(best[..., None, None], dim=1)
