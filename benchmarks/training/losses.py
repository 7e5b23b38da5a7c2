"""The classifier's losses, from section 4.1.3.2 of Corrales Sánchez (2021)."""

import numpy as np
from torch import Tensor
from torch.nn.functional import cross_entropy

from benchmarks.training.config import Config


def class_weights(config: Config, counts: np.ndarray) -> np.ndarray:
    """Equations 4.1 and 4.2. Normalised weights add up to the number of classes."""
    shares = counts / counts.sum()
    rules = {"none": np.ones_like(shares), "standard": 1 - shares, "log": -np.log(shares)}
    weights = rules[config.class_weights]
    return weights / weights.mean() if config.normalise_weights else weights


def classification(config: Config, logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """The mean over the batch. torch would divide by the weights, and so undo their scale."""
    logits = logits.float()
    each = cross_entropy(logits, targets, reduction="none", label_smoothing=config.label_smoothing)
    if config.loss == "focal":  # Equation 4.4.
        doubt = 1 - logits.softmax(1).gather(1, targets[:, None])[:, 0]
        each = each * doubt.clamp(min=1e-6) ** config.focal_gamma  # A root has no slope at 0.
    return (each * weights[targets]).mean()
