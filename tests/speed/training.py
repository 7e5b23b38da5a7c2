"""Fine-tuning and feature extraction beside the plain PyTorch loop, on synthetic 600x450 JPEGs.

The plain loop is torchvision's ImageFolder with a worker per core. It runs in fp32 on a CPU, and
with bf16 autocast, channels-last and pinned memory on a GPU. Weights are random.
"""

import statistics
import tempfile
from pathlib import Path

import numpy as np
import timm
import torch
from joblib import Parallel, cpu_count, delayed
from torchvision import datasets, transforms

import motorpool
from benchmarks.data import squares
from benchmarks.models import backbone
from benchmarks.training import device, loop
from benchmarks.training.config import Config
from benchmarks.training.features import features
from curation import synthetic
from manifests.workspace import Workspace
from tests.speed.timing import seconds, show

ON = device.best()
PICTURES, BATCH, EPOCHS = (6400, 32, 4) if ON.is_cuda else (192, 32, 2)


def draw(folder, number):
    model = synthetic.MODELS[number % len(synthetic.MODELS)]
    path = folder / f"{model.make} {model.model}" / f"{number}.jpg"
    path.parent.mkdir(parents=True, exist_ok=True)
    synthetic.draw(model, number, size=(600, 450)).image.save(path, quality=88)


def finished(work, *arguments):
    work(*arguments)
    if ON.is_cuda:
        torch.cuda.synchronize()


def rate(epoch):
    """Pictures a second: the median of the epochs after the first."""
    times = [seconds(finished, epoch, number) for number in range(EPOCHS)]
    return PICTURES / statistics.median(times[1:])


def plain(folder, name, training, **options):
    steps = [transforms.Resize((224, 224)), *[transforms.RandomHorizontalFlip()] * training]
    steps += [transforms.ToTensor(), transforms.Normalize([0.5] * 3, [0.25] * 3)]
    loader = torch.utils.data.DataLoader(
        datasets.ImageFolder(folder, transforms.Compose(steps)),
        BATCH if training else squares.BATCH,
        shuffle=training,
        num_workers=cpu_count(),
        persistent_workers=True,
        pin_memory=ON.is_cuda,
    )
    layout = torch.channels_last if ON.is_cuda else torch.contiguous_format
    model = timm.create_model(name, num_classes=10, **options).to(ON.where, memory_format=layout)
    optimiser = torch.optim.AdamW(model.train(training).parameters(), 1e-4)

    def epoch(number):
        for x, y in loader:
            x = x.to(ON.where, non_blocking=True, memory_format=layout)
            mixed = torch.autocast(ON.where.type, torch.bfloat16, enabled=ON.is_cuda)
            with mixed, torch.set_grad_enabled(training):
                loss = torch.nn.functional.cross_entropy(model(x), ON.send(y))
            if training:
                loss.backward()
                optimiser.step()
                optimiser.zero_grad()

    return rate(epoch)


def ours(pictures, name):
    """From the picture cache, and from one batch that is already on the device."""
    network = backbone.create(Config(backbone=name, weights="random"), 10)
    trainer, targets = loop.Trainer(network, None, ON), np.arange(PICTURES) % 10
    order = loop.batches(np.random.default_rng(0).permutation(PICTURES), BATCH)
    x, y = ON.send(pictures.take(order[0])), ON.send(targets[order[0]])
    return (
        rate(lambda number: list(trainer.epoch(pictures, targets, order, number, EPOCHS))),
        rate(lambda number: [trainer.step(x, y, 0.5) for _ in order]),
    )


def main(root):
    Parallel(-1)(delayed(draw)(root / "cars", number) for number in range(PICTURES))
    motorpool.ingest(root / "cars", workspace=root / "w")
    workspace = Workspace.open(root / "w")
    rows = workspace.vehicles().assign(pixels=lambda rows: rows["digest"], shares_picture=False)
    caching = PICTURES / seconds(squares.cached, workspace, rows, 224)
    table = []
    for name in ("resnet18", "resnet50"):
        cached, in_memory = ours(squares.cached(workspace, rows, 224), name)
        peer = plain(root / "cars", name, training=True)
        table.append((f"fine-tune {name}", cached, peer, cached / peer, cached / in_memory))

    config = Config(weights="random")

    def extract(number):
        (workspace.cache).rename(root / f"old cache {number}")
        features(workspace, config, rows)

    mine, peer = rate(extract), plain(root / "cars", config.backbone, training=False, img_size=224)
    table.append(("DINOv2-small features", mine, peer, mine / peer, ""))
    show(
        f"Pictures a second at 224 px on {ON.describe()}, {cpu_count()} cores. "
        f"The picture cache is filled once, at {caching:,.0f} a second.",
        ("job", "motorpool", "plain loop", "ratio", "share of the in-memory rate"),
        table,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
