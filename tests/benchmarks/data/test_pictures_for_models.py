import numpy as np
import pandas as pd
import pytest
from PIL import Image
from torch.utils.data import DataLoader
from torchvision.transforms import v2

import motorpool
from benchmarks.data import squares, store
from curation import synthetic
from manifests.workspace import Workspace
from tests.making import TINY, lay_out, write


def test_a_stopped_cache_keeps_its_shards_and_computes_nothing_twice(tmp_path):
    rows = pd.DataFrame({"pixels": [str(n % 600) for n in range(700, 0, -1)]})
    asked = []

    def compute(new):
        if len(asked) == 256 and "stopped" not in compute.__dict__:
            compute.stopped = True
            raise KeyboardInterrupt
        asked.extend(new["pixels"])
        yield from np.array_split(new[["pixels"]].to_numpy(float), 3)

    with pytest.raises(KeyboardInterrupt):
        store.cached(tmp_path, rows, compute, "")
    arrays = store.cached(tmp_path, rows, compute, "")
    assert len(asked) == 600
    assert arrays.take(np.arange(700))[:, 0].tolist() == rows["pixels"].astype(float).tolist()


def test_training_sees_every_kind_of_picture_upright_and_in_rgb(tmp_path):
    cars = lay_out(tmp_path / "cars", ["Kia Rio/plain.png"])
    folder, plain = cars / "Kia Rio", Image.open(cars / "Kia Rio/plain.png")
    exif = Image.Exif()
    exif[0x0112] = 6
    plain.rotate(90, expand=True).save(folder / "turned.jpg", exif=exif, quality=95)
    plain.convert("CMYK").save(folder / "cmyk.jpg", quality=95)
    plain.quantize().save(folder / "palette.png")
    plain.convert("RGBA").save(folder / "alpha.png")
    grey = plain.convert("L")
    grey.save(folder / "grey.png")
    Image.fromarray(np.asarray(grey).astype(np.uint16) * 257).save(folder / "grey16.png")
    motorpool.ingest(cars, workspace=tmp_path / "w")
    workspace = Workspace.open(tmp_path / "w")
    rows = workspace.vehicles().assign(shares_picture=False)
    assert set(zip(rows["width"], rows["height"], strict=True)) == {plain.size} and len(rows) == 7
    for path, seen in zip(rows["path"], next(squares.decoded(workspace, rows, 64)), strict=True):
        expected = (grey if "grey" in path else plain).convert("RGB").resize((64, 64))
        assert np.abs(seen.astype(int) - np.asarray(expected)).mean() < 4, path


def test_the_dataset_has_the_same_class_indices_in_every_split(built):
    transform = v2.Compose([v2.Resize((32, 32)), v2.ToImage()])
    train, val = (
        motorpool.Dataset("fusion-models", split, transform, built.root)
        for split in ("train", "val")
    )
    assert train.classes == val.classes
    pictures, targets = next(iter(DataLoader(val, batch_size=len(val))))
    assert pictures.shape == (len(val), 3, 32, 32)
    expected = built.manifest("fusion-models").query("split == 'val'")["label"]
    assert [val.classes[target] for target in targets] == expected.tolist()


def test_vehicles_that_share_a_picture_are_each_shown_alone(tmp_path):
    lines = ["path,make,box"]
    for n in range(30):
        scene = Image.new("RGB", (256, 96))
        for left, make, tint in ((0, "Ford", "red"), (128, "Honda", "blue")):
            car = synthetic.draw(synthetic.MODELS[n % 10], n + left, size=(128, 96)).image
            scene.paste(Image.blend(car, Image.new("RGB", car.size, tint), 0.6), (left, 0))
            lines.append(f"{n}.png,{make},{left} 0 128 96")
        scene.save(tmp_path / f"{n}.png")
    motorpool.ingest(write(tmp_path / "street.csv", "\n".join(lines)), workspace=tmp_path / "w")
    trained = motorpool.train("street-makers", method="probe", workspace=tmp_path / "w", **TINY)
    assert trained.cell.top1 > 0.9  # Whole pictures would score a half.
    assert motorpool.Dataset("street-makers", workspace=tmp_path / "w")[0][0].size == (128, 96)
