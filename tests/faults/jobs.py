"""Each command that writes, on a tiny synthetic workspace, and what it should leave."""

import hashlib
import json
import shutil
import tomllib

import numpy as np
import pyarrow.parquet as pq
from PIL import Image
from safetensors import safe_open

import motorpool
from curation.synthetic import drives
from manifests import digests
from manifests.files import DRAFT
from manifests.schema import vehicle_id
from tests.making import TINY, classes, write

MANIFEST = "cars-makers"
FINETUNE = TINY | {"recipe": "plain", "epochs": 2, "batch_size": 8, "size": 32}
PROBE = TINY | {"method": "probe", "size": 32}


def row(number):
    return vehicle_id("cars", f"Ford Focus/cars{number}.jpg")


COMMANDS = {
    "ingest": (None, lambda given, here: motorpool.ingest(given / "cars", workspace=here / "w")),
    "ingest a video": (
        None,
        lambda given, here: motorpool.ingest(given / "drive", workspace=here / "w"),
    ),
    "dedupe": ("ingest", lambda given, here: motorpool.dedupe(workspace=here / "w")),
    "edits import": (
        "dedupe",
        lambda given, here: motorpool.edits.import_(
            given / "fixes.csv", who="test", workspace=here / "w"
        ),
    ),
    "edits undo": (
        "edits import",
        lambda given, here: motorpool.edits.undo(row(0), who="test", workspace=here / "w"),
    ),
    "build": ("edits import", lambda given, here: motorpool.build(workspace=here / "w")),
    "export": (
        "build",
        lambda given, here: motorpool.export(MANIFEST, here / "out", "csv", workspace=here / "w"),
    ),
    "publish": (
        "build",
        lambda given, here: motorpool.publish(MANIFEST, here / "bundle", workspace=here / "w"),
    ),
    "restore": (
        "publish",
        lambda given, here: motorpool.restore(
            here / "bundle", given / "cars", workspace=here / "theirs"
        ),
    ),
    "train": (
        "build",
        lambda given, here: motorpool.train(MANIFEST, workspace=here / "w", **FINETUNE),
    ),
    "matrix": (
        "build",
        lambda given, here: motorpool.matrix(on=MANIFEST, workspace=here / "w", **PROBE),
    ),
    "report": ("matrix", lambda given, here: motorpool.report(workspace=here / "w")),
    "clean": ("fewer pictures", lambda given, here: motorpool.clean(workspace=here / "w")),
}
"""By name: the step that must come before it, and the command."""


def _lose_pictures(given, here):
    shutil.copytree(given / "cars", given / "fewer", ignore=lambda *_: ["cars5.jpg", "cars6.jpg"])
    settings = here / "w/motorpool.toml"
    settings.write_text(settings.read_text().replace('path = "cars"', 'path = "fewer"'))
    (here / "w/edits.jsonl").unlink()
    motorpool.ingest(workspace=here / "w")
    motorpool.build(workspace=here / "w")


STEPS = COMMANDS | {"fewer pictures": ("matrix", _lose_pictures)}


def lay_out(given):
    classes(given / "cars", ["Ford Focus", "Audi A4"], each=7)
    shutil.copy(given / "cars/Audi A4/cars0.jpg", given / "cars/Audi A4/again.jpg")
    passers = [each for each in drives.traffic(2, stay=8) if each.camera == "camera1"]
    drives.write_drive(given / "drive", passers, size=(320, 100))
    write(given / "fixes.csv", f"id,make,model\n{row(0)},Audi,A4\n{row(1)},Audi,A4\n")


def files(here):
    """All but drafts and locks, which nothing reads."""
    for path in sorted(here.rglob("*")):
        parts = path.relative_to(here).parts
        if path.is_file() and not any(DRAFT.fullmatch(p) or ".lock" in p for p in parts):
            yield path


def edits(here):
    log = here / "w/edits.jsonl"
    lines = map(json.loads, log.read_text().splitlines() if log.exists() else [])
    return sorted((line["id"], json.dumps(line.get("to")), "undoes" in line) for line in lines)


def contents(here):
    """By path, what each file says, without times. Reading one that is not whole fails."""
    found = {}
    for path in files(here):
        name = path.relative_to(here).as_posix()
        if "/cache/" in name or ".unfinished/" in name:
            _check_cached(path)
        elif path.name == "edits.jsonl":
            found[name] = edits(here)
        elif path.suffix == ".parquet":
            table = pq.read_table(path)
            timed = [column for column in table.column_names if "second" in column]
            found[name] = digests.of_table(table.drop_columns(timed))
        elif path.suffix == ".json" or path.name == ".inputs":
            values = json.loads(path.read_text())
            found[name] = values | {"seconds": 0} if isinstance(values, dict) else None
        elif path.suffix == ".safetensors":  # Its metadata is written in any order.
            with safe_open(path, "np") as saved:
                tensors = {key: saved.get_tensor(key).tobytes() for key in list(saved.keys())}
                found[name] = saved.metadata(), digests.of_bytes(repr(tensors).encode())
        elif path.suffix == ".toml":
            found[name] = tomllib.loads(path.read_text())
        else:
            if path.suffix == ".jpg":
                Image.open(path).load()
            found[name] = hashlib.sha256(path.read_bytes()).hexdigest()
    return found


def _check_cached(path):
    if path.suffix == ".keys":
        assert len(np.load(path.with_suffix(".npy"))) == len(path.read_text().split())
