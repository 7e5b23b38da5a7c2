"""Three simulated labellers, who name a synthetic drive's vehicles and make people's mistakes."""

from collections.abc import Iterable, Iterator

import numpy as np

from curation.edits.writing import Change, append
from curation.synthetic.drives import Passer
from curation.synthetic.models import MODELS
from manifests.schema import vehicle_id
from manifests.workspace import Workspace

LABELLERS = {"simulated-1": 0.04, "simulated-2": 0.08, "simulated-3": 0.16}
"""How often each one slips."""


def label(workspace: Workspace, source: str, passers: list[Passer]) -> None:
    """Add each labeller's answers to the log. A second call adds nothing."""
    for number, (who, slips) in enumerate(LABELLERS.items()):
        append(workspace, who, _answers(source, passers, number, slips))


def _answers(source: str, passers: Iterable[Passer], seed: int, slips: float) -> Iterator[Change]:
    for passer in passers:
        rng, car = np.random.default_rng([passer.seed, seed]), passer.model
        answer: tuple[str | None, str | None] = (car.make, car.model)
        if rng.random() < slips:
            sibling = next(m for m in MODELS if m.make == car.make and m != car)
            other = MODELS[rng.integers(len(MODELS))]
            errors = [(car.make, None), (car.make, sibling.model), (other.make, other.model)]
            answer = [*errors, (None, None)][rng.integers(4)]
        for path in passer.paths:
            yield Change(vehicle_id(source, path), {"make": answer[0], "model": answer[1]})
