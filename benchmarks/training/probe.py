"""A probe: logistic regression on a frozen backbone's standardised features."""

from collections.abc import Iterator

import pandas as pd
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear

from benchmarks.training import device, weights
from benchmarks.training.features import features
from benchmarks.training.runs import Run
from manifests.workspace import Workspace

PENALTIES = (300.0, 100.0, 30.0, 10.0, 3.0, 1.0)
"""L2 strengths to try, strongest first: scikit-learn's 1/C."""
_PENALTY_WITHOUT_VAL = 10.0
_FEWEST_VAL_ROWS = 30
_CHUNK = 16_384


def fit(workspace: Workspace, run: Run, rows: pd.DataFrame) -> None:
    """Choose the penalty by loss on `val`, then fit on `train` and `val` together."""
    record, on = run.record(), device.best()
    x = on.send(features(workspace, record.classifier, rows))
    y = on.send(rows["target"].to_numpy(copy=True))
    val = on.send((rows["split"] == "val").to_numpy(copy=True))
    mean, scale = x.mean(0), x.std(0).clamp(min=1e-6)
    x = x.sub_(mean).div_(scale)
    head = nn.Linear(x.shape[1], len(record.classes), device=on.where)
    nn.init.zeros_(head.weight)
    nn.init.zeros_(head.bias)

    history: list[dict[str, float]] = []
    chosen = _PENALTY_WITHOUT_VAL
    if val.sum() >= _FEWEST_VAL_ROWS:
        training = x[~val], y[~val]
        for penalty in PENALTIES:
            regress(head, *training, penalty)
            with torch.no_grad():
                loss = cross_entropy(head(x[val]), y[val]).item()
            history.append({"penalty": penalty, "val_loss": loss})
            if len(history) > 1 and loss > history[-2]["val_loss"]:
                break
            chosen = penalty
    regress(head, x, y, chosen)

    weight = head.weight.detach() / scale  # So that the saved head takes the features as they are.
    weights.save(run, {"weight": weight, "bias": head.bias.detach() - weight @ mean})
    run.save_history(history or [{"penalty": chosen}])


def logits(workspace: Workspace, run: Run, rows: pd.DataFrame) -> Iterator[Tensor]:
    head = load_file(run.weights_file)
    for chunk in features(workspace, run.record().classifier, rows).split(_CHUNK):
        yield linear(chunk, head["weight"], head["bias"])


def regress(head: nn.Linear, x: Tensor, y: Tensor, penalty: float) -> None:
    """Minimise summed cross-entropy plus `penalty`/2 |weight|^2, from where `head` stands."""
    optimiser = torch.optim.LBFGS(
        head.parameters(),
        max_iter=300,
        history_size=10,
        tolerance_grad=1e-4,
        tolerance_change=1e-8,
        line_search_fn="strong_wolfe",
    )

    def objective() -> Tensor:
        optimiser.zero_grad()
        total = head.weight.square().sum() * penalty / 2 / len(x)
        total.backward()
        for inputs, targets in zip(x.split(_CHUNK), y.split(_CHUNK), strict=True):
            loss = cross_entropy(head(inputs), targets, reduction="sum") / len(x)
            loss.backward()
            total = total.detach() + loss.detach()
        return total

    optimiser.step(objective)
