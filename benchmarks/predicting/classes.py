"""`predict` and `explain` for classifiers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from benchmarks.keypoints.guided.fitting import OfFiles
from benchmarks.models import classifier, explaining
from benchmarks.predicting import heat
from benchmarks.predicting.inputs import Squares, Unreadable
from benchmarks.training import device
from benchmarks.training.weights import Weights
from manifests.errors import MotorpoolError
from manifests.files import replacing
from manifests.pictures import open_picture

_EXPLAINED_AT_ONCE = 8


@dataclass(frozen=True)
class Prediction:
    path: Path
    labels: tuple[str, ...]
    """The likeliest first."""
    confidences: tuple[float, ...]


@dataclass(frozen=True)
class Explanation(Prediction):
    drawing: Path
    pair: tuple[int, ...] | None
    """For COOC, the numbers of the two maps that are drawn."""


@dataclass(frozen=True)
class Predicted:
    model: str
    predictions: tuple[Prediction, ...]
    unreadable: tuple[Unreadable, ...]


def predict(saved: Weights, files: Sequence[Path], top: int) -> Predicted:
    if top < 1:
        raise MotorpoolError(f"`--top` is {top}, and must be at least 1.")
    network, on = OfFiles(saved) if saved.guide else _network(saved), device.best()
    batches, found = Squares(files, saved.config.size), []
    for names, pictures in batches:
        shown = (names, on.send(pictures)) if saved.guide else (on.send(pictures),)
        with torch.inference_mode(), on.autocast():
            found += _ranked(saved, names, network(*shown), top)
    return Predicted(saved.config.describe(), tuple(found), tuple(batches.unreadable))


def explain(saved: Weights, files: Sequence[Path], folder: Path) -> Predicted:
    """Draw each picture beside its class activation map, and COOC's strongest pair."""
    network, on = _network(saved), device.best()
    batches, found = Squares(files, saved.config.size), []
    drawings = _drawings(files, folder)
    for names, batch in batches:
        for start in range(0, len(names), _EXPLAINED_AT_ONCE):
            some = slice(start, start + _EXPLAINED_AT_ONCE)
            pictures = on.send(batch[some])
            logits, maps = explaining.activation_maps(network, pictures)
            pairs, layers = None, maps[:, None]
            if network.cooc:
                pairs, parts = explaining.strongest_pairs(network, pictures, logits.argmax(1))
                layers = torch.cat([layers, parts], dim=1)
            for at, answer in enumerate(_ranked(saved, names[some], logits, 1)):
                pair = None if pairs is None else tuple(pairs[at].tolist())
                with replacing(drawings[answer.path]) as draft:
                    _sheet(answer, layers[at].cpu().numpy(), pair).save(draft, "JPEG", quality=90)
                found.append(Explanation(**vars(answer), drawing=drawings[answer.path], pair=pair))
    return Predicted(saved.config.describe(), tuple(found), tuple(batches.unreadable))


def _network(saved: Weights) -> classifier.Classifier:
    if saved.classifier.crop == "unpack":
        raise MotorpoolError(
            "This model was trained on unpacked 3D boxes, which plain pictures lack.\n"
            "Score it with `motorpool evaluate` on a manifest that has them."
        )
    network = classifier.trained(saved.classifier, saved.classes, saved.tensors)
    device.best().place(network)
    return network


def _ranked(saved: Weights, files: list[Path], logits: torch.Tensor, top: int) -> list[Prediction]:
    confidences, best = logits.float().softmax(1).topk(min(top, len(saved.classes)))
    return [
        Prediction(file, tuple(saved.classes[at] for at in ranks), tuple(shares))
        for file, ranks, shares in zip(files, best.tolist(), confidences.tolist(), strict=True)
    ]


def _drawings(files: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """A name for each drawing that is no other's, and no picture's own."""
    return {
        file: folder / f"{number}-{file.stem[:40]}.explained.jpg"
        for number, file in enumerate(files, 1)
    }


def _sheet(answer: Prediction, layers: np.ndarray, pair: tuple[int, ...] | None) -> Image.Image:
    picture = open_picture(answer.path, at_least=heat.SIDE)
    titles = [f"{answer.labels[0]}, {answer.confidences[0]:.0%}", "class activation"]
    return heat.sheet(picture, layers, titles + [f"COOC map {number}" for number in pair or ()])
