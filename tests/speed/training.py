"""Training beside the plain PyTorch loop, on synthetic 600x450 JPEGs, with random weights.

The plain loop is torchvision's ImageFolder with a worker per core. It runs in fp32 on a CPU, and
with bf16 autocast, channels-last and pinned memory on a GPU. Both sides use the thesis's recipe.
"""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import timm
import torch
from joblib import Parallel, cpu_count, delayed
from torch.nn import functional

import motorpool
from benchmarks.data import squares
from benchmarks.models import classifier, cooc
from benchmarks.training import device, loop
from benchmarks.training.classifying import Classifying
from benchmarks.training.config import Config
from benchmarks.training.features import features
from curation import synthetic
from manifests.workspace import Workspace
from tests.speed.image_folder import image_folder
from tests.speed.timing import seconds, show

ON = device.best()
PICTURES, BATCH, EPOCHS = (6400, 32, 4) if ON.is_cuda else (192, 32, 3)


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
    loader = torch.utils.data.DataLoader(
        image_folder(folder, training),
        BATCH if training else squares.BATCH,
        shuffle=training,
        num_workers=cpu_count(),
        persistent_workers=True,
        pin_memory=ON.is_cuda,
    )
    layout = torch.channels_last if ON.is_cuda else torch.contiguous_format
    model = timm.create_model(name, num_classes=10, **options).to(ON.where, memory_format=layout)
    optimiser = torch.optim.SGD(model.train(training).parameters(), 1e-3, momentum=0.9)

    def epoch(number):
        for x, y in loader:
            x = x.to(ON.where, non_blocking=True, memory_format=layout)
            mixed = torch.autocast(ON.where.type, torch.bfloat16, enabled=ON.is_cuda)
            with mixed, torch.set_grad_enabled(training):
                loss = functional.cross_entropy(model(x), ON.send(y))
            if training:
                loss.backward()
                optimiser.step()
                optimiser.zero_grad()

    return rate(epoch)


def trainer_of(pictures, name):
    config = Config(recipe="thesis", backbone=name, weights="random", learning_rate=1e-3)
    network, rows = classifier.create(config, 10), np.arange(PICTURES)
    task = Classifying(config, network, pictures, rows % 10, rows, rows[:0], ON)
    stage = loop.Stage("", task, list(network.parameters()), EPOCHS, lambda *_: rows)
    order = loop.batches(np.random.default_rng(0).permutation(PICTURES), BATCH)
    return loop.Trainer(network, stage, config, ON), order


def ours(pictures, name):
    """From the picture cache, and from one batch that is already on the device."""
    trainer, order = trainer_of(pictures, name)
    batch = [ON.send(tensor) for tensor in trainer.stage.task.load(order[0])]
    return (
        rate(lambda number: list(trainer.epoch(number, order))),
        rate(lambda number: [trainer.step(batch, 0.5) for _ in order]),
    )


def input_side(pictures, folder):
    """Pictures per CPU second on one thread, from disk to an augmented, normalised batch."""
    trainer, order = trainer_of(pictures, "test_resnet")
    task, network, random = trainer.stage.task, trainer.network.cpu(), np.random.default_rng(0)
    loader = torch.utils.data.DataLoader(image_folder(folder, True), BATCH, shuffle=True)

    def cached():
        for at in order:
            network.normalised(task.augment(task.load(at), 1, random)[0])

    threads, spent = torch.get_num_threads(), []
    torch.set_num_threads(1)
    for work in [cached, lambda: sum(len(y) for _, y in loader)] * 6:
        started = time.process_time()
        work()
        spent.append(time.process_time() - started)
    torch.set_num_threads(threads)
    return (PICTURES / statistics.median(spent[first::2]) for first in (2, 3))


def conv2d_cooccurrence(maps):
    reach = maps.shape[2] - 1
    return torch.stack(
        [functional.conv2d(one[:, None], one[:, None], padding=reach).amax((2, 3)) for one in maps]
    )


def cooccurrences(width):
    maps = ON.send(torch.rand(BATCH, width, 7, 7)).requires_grad_()
    for layer in (cooc.cooccurrence, conv2d_cooccurrence):
        times = [seconds(finished, lambda f=layer: f(maps).sum().backward()) for _ in range(7)]
        yield BATCH / statistics.median(times)


def main(root):
    cars = root / "cars"
    Parallel(-1)(delayed(draw)(cars, number) for number in range(PICTURES))
    motorpool.ingest(cars, workspace=root / "w")
    workspace = Workspace.open(root / "w")
    rows = workspace.vehicles().assign(pixels=lambda rows: rows["digest"], shares_picture=False)
    caching = PICTURES / seconds(squares.cached, workspace, rows, 224)
    pictures, table = squares.cached(workspace, rows, 224), []
    for name in ("resnet18", "resnet50"):
        (cached, in_memory), peer = ours(pictures, name), plain(cars, name, training=True)
        table.append((f"fine-tune {name}", cached, peer, cached / peer, cached / in_memory))

    config = Config(weights="random")

    def extract(number):
        (workspace.cache).rename(root / f"old cache {number}")
        features(workspace, config, rows)

    pairs = {f"COOC, {width} maps": cooccurrences(width) for width in (64, 128)}
    if not ON.is_cuda:
        pairs["input side, per CPU second"] = input_side(pictures, cars)
    pairs["DINOv2-small features"] = (
        rate(extract),
        plain(cars, config.backbone, False, img_size=224),
    )
    table += [(job, mine, peer, mine / peer, "") for job, (mine, peer) in pairs.items()]
    show(
        f"Pictures a second at 224 px on {ON.describe()}, {cpu_count()} cores. "
        f"The picture cache is filled once, at {caching:,.0f} a second.",
        ("job", "motorpool", "plain loop", "ratio", "share of the in-memory rate"),
        table,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
