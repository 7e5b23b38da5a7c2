"""Keypoint training and scoring beside the plain ways, on synthetic cars, with random weights.

The plain loop is Simple Baselines': fp32, with a worker per core that decodes and warps one picture
and draws its heat maps. Both sides train the same network by the thesis's recipe. Plain scoring is
pycocotools alone, which gives COCO AP and neither PCK nor APK.
"""

import contextlib
import io
import json
import statistics
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import timm
import torch
from joblib import cpu_count
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from torch import nn
from torchvision.transforms import functional

import motorpool
from benchmarks.data.parts import Part, Parts, boxed
from benchmarks.keypoints import cells, fitting
from benchmarks.keypoints.config import KeypointConfig
from benchmarks.keypoints.network import Locator
from benchmarks.training import device, loop
from curation.synthetic.points import write_keypoint_download
from manifests.keypoint_arrays import Points, boxes
from manifests.keypoint_geometry import crop_matrix, moved, warp
from manifests.keypoints import VEHICLE_19
from manifests.workspace import Workspace
from tests.speed.timing import seconds, show

ON = device.best()
PICTURES, EPOCHS = (1600 if ON.is_cuda else 64), 3
CONFIG = KeypointConfig(recipe="thesis", backbone="resnet18", weights="random")
VEHICLES = 100_000


class OneAtATime(torch.utils.data.Dataset):
    def __init__(self, root, rows):
        self.files, self.box = [root / path for path in rows["path"]], boxes(rows)
        self.points = Points.of(rows["keypoints"], VEHICLE_19)

    def __len__(self):
        return PICTURES

    def __getitem__(self, at):
        at, random = at % len(self.files), np.random.default_rng()
        changes = random.uniform(0.7, 1.3), random.uniform(-40, 40), random.random() < 0.5
        matrix = crop_matrix(self.box[at], CONFIG.shape, *changes)
        picture = warp(Image.open(self.files[at]).convert("RGB"), matrix, CONFIG.shape)
        points, (y, x) = moved(self.points[[at]], matrix, VEHICLE_19)[0], np.ogrid[:48, :64]
        maps = np.zeros((19, 48, 64), np.float32)
        for k in np.flatnonzero(points.visible):
            across, down = points.xy[k] / 4
            maps[k] = np.exp(-((x - across) ** 2 + (y - down) ** 2) / 8)
        return functional.normalize(functional.to_tensor(picture), 0.45, 0.22), maps, points.visible


def rate(epoch):
    """Pictures a second: the median of the epochs after the first."""
    times = [seconds(lambda n: epoch(n).item(), number) for number in range(EPOCHS)]
    return PICTURES / statistics.median(times[1:])


def plain_training(workspace, part):
    pictures = OneAtATime(workspace.source_root("cars"), part.training)
    loader = torch.utils.data.DataLoader(
        pictures, CONFIG.batch_size, True, num_workers=cpu_count(), persistent_workers=True
    )
    layers = [timm.create_model(CONFIG.backbone, num_classes=0, global_pool="")]
    for channels in (512, 256, 256):
        layers.append(nn.ConvTranspose2d(channels, 256, 4, 2, 1, bias=False))
        layers += [nn.BatchNorm2d(256), nn.ReLU(inplace=True)]
    network = nn.Sequential(*layers, nn.Conv2d(256, 19, 1)).to(ON.where)
    optimiser = torch.optim.Adam(network.parameters(), 0.001)

    def epoch(_):
        for batch in loader:
            inputs, maps, visible = (tensor.to(ON.where) for tensor in batch)
            loss = ((network(inputs) - maps).square().mean((2, 3)) * visible).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        return loss

    return rate(epoch)


def our_training(workspace, part):
    network = Locator(CONFIG, VEHICLE_19)
    trainer = loop.Trainer(network, fitting.stage(workspace, network, part), CONFIG, ON)
    order = loop.batches(np.arange(PICTURES) % len(part.training), CONFIG.batch_size)
    return rate(lambda number: [*trainer.epoch(number, order)][-1])


def many(part, folder):
    """A test set of `VEHICLES` rows, with its truth and some noisy results as COCO files."""
    rows = part.rows.iloc[np.arange(VEHICLES) % len(part.rows)].reset_index(drop=True)
    names = pd.Series(range(VEHICLES)).astype("str")
    rows = boxed(rows.assign(id=names, path=names, split="test"))
    points, random = Points.of(rows["keypoints"], VEHICLE_19), np.random.default_rng(0)
    xy, box = np.nan_to_num(points.xy).astype(float), boxes(rows).astype(float).round(2).tolist()
    truth = np.dstack([xy.round(2), points.coco_flags]).reshape(VEHICLES, -1).tolist()
    found = np.dstack([random.normal(xy, 12), random.random(xy.shape[:2])]).round(2)
    results = [
        {"image_id": n, "category_id": 1, "keypoints": each, "score": each[2]}
        for n, each in enumerate(found.reshape(VEHICLES, -1).tolist(), 1)
    ]
    annotations = [
        {"id": n, "image_id": n, "category_id": 1, "iscrowd": 0, "keypoints": each}
        | {"bbox": b, "area": b[2] * b[3], "num_keypoints": int(sum(each[2::3]) / 2)}
        for n, (each, b) in enumerate(zip(truth, box, strict=True), 1)
    ]
    images = [{"id": n} for n in range(1, VEHICLES + 1)]
    whole = {"info": {}, "images": images, "categories": [{"id": 1}], "annotations": annotations}
    (folder / "truth.json").write_text(json.dumps(whole))
    (folder / "results.json").write_text(json.dumps(results))
    return Part(part.name, part.header, rows)


def plain_scoring(folder, found):
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(folder / "truth.json")
        evaluation = COCOeval(truth, truth.loadRes(str(folder / "results.json")), "keypoints")
        evaluation.params.kpt_oks_sigmas = np.array(VEHICLE_19.sigmas)
        evaluation.params.areaRng = evaluation.params.areaRng[:1]
        evaluation.evaluate()
        evaluation.accumulate()
    found.append(evaluation.eval["precision"].mean())


def built(folder):
    write_keypoint_download(folder / "cars", count=48, size=(600, 450))
    motorpool.ingest(folder / "cars", workspace=folder / "w")
    motorpool.build("keypoints-19", workspace=folder / "w")
    workspace = Workspace.open(folder / "w")
    return workspace, Parts(workspace)["keypoints-19"]


def training(workspace, part):
    ours, theirs = our_training(workspace, part), plain_training(workspace, part)
    heading = ["pictures a second", "motorpool", "plain fp32 loop", "ratio"]
    row = ["SBVPE, ResNet-18, 256x192", ours, theirs, ours / theirs]
    show(f"Training a keypoint model ({ON.describe()})", heading, [row])


def scoring(workspace, part):
    test, found, folder = many(part, workspace.root), [], workspace.root
    parts = Parts(workspace, {test.name: test})
    ours = seconds(
        lambda: found.append(cells.score_file(folder / "results.json", test, None, parts).cell)
    )
    theirs = seconds(plain_scoring, folder, found)
    scores = ["COCO AP", f"{found[0].coco_ap:.6f}", f"{found[1]:.6f}", ""]
    rows = [["seconds", ours, theirs, theirs / ours], scores]
    heading = ["", "motorpool", "pycocotools", "ratio"]
    show(f"Scoring a file of {VEHICLES:,} vehicles' keypoints", heading, rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        made = built(Path(temporary))
        training(*made)
        scoring(*made)
