"""A backbone with a head that names classes."""

from collections.abc import Sequence

from torch import Tensor, nn

from benchmarks.models import backbone
from benchmarks.models.backbone import Network
from benchmarks.models.cooc import CoocHead
from benchmarks.training.config import Config


class Classifier(Network):
    """Its head is COOC, a probe's layer, or else the backbone's own classifier."""

    cooc: CoocHead | None
    probe: nn.Linear | None
    makes: nn.Linear | None
    """A second head, on which an incremental run starts."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__(model)
        self.cooc = self.probe = self.makes = None

    def forward(self, pictures: Tensor) -> Tensor:
        """Logits of N x H x W x 3 bytes."""
        return self.logits(self.encode(pictures))

    def logits(self, encoded: Tensor) -> Tensor:
        if self.cooc:
            return self.cooc(self.as_maps(encoded))
        if self.probe:
            return self.probe(self.pool(encoded))
        return self.backbone.forward_head(encoded)

    def exported(self) -> dict[str, Tensor]:
        return {name: t for name, t in super().exported().items() if not name.startswith("makes.")}


class OfMakes(nn.Module):
    """The same network, answering with its `makes` head."""

    def __init__(self, network: Classifier) -> None:
        super().__init__()
        self.network, self.stride = network, network.stride

    def forward(self, pictures: Tensor) -> Tensor:
        network = self.network
        assert network.makes
        return network.makes(
            network.backbone.forward_head(network.encode(pictures), pre_logits=True)
        )


def create(config: Config, classes: int, makes: int = 0, load_weights: bool = True) -> Classifier:
    cooc = config.head == "cooc"
    network = Classifier(backbone.create(config, 0 if cooc else classes, load_weights))
    if cooc:
        network.cooc = CoocHead(network.backbone.num_features, config.cooc_width, classes)
    if makes:
        network.makes = nn.Linear(network.backbone.head_hidden_size, makes)
    return network


def trained(config: Config, classes: Sequence[str], tensors: dict[str, Tensor]) -> Classifier:
    """A finished run's network, ready to predict."""
    if config.method == "probe":
        network = Classifier(backbone.create(config))
        network.probe = nn.Linear(tensors["weight"].shape[1], len(classes))
        network.probe.load_state_dict(tensors)
    else:
        network = create(config, len(classes), load_weights=False)
        network.restore(tensors)
    return network.eval()
