"""Search, verification and grouping alone: `python -m tests.speed.growth CASE COUNT SHARED`.

Prints its seconds, its peak memory and what it found, as JSON.
"""

import json
import random
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageEnhance, ImageFont

from curation.duplicates.grouping import COLUMNS, find_duplicates
from curation.scan import reading, thumbnails
from curation.scan.fingerprints import Fingerprints
from tests.speed import planting
from tests.speed.mosaics import mosaics, pictures_in

SIZE = (75, 57)  # What the scan decodes of 600 x 450 pixels.
SEED = 13


def placeholders(samples: Path, count: int) -> Iterator[Image.Image]:
    """One card, never twice the same: trimmed, darkened and resized."""
    rng, card = random.Random(0), Image.new("RGB", (300, 225), "teal")
    font = ImageFont.load_default(44)
    ImageDraw.Draw(card).text((60, 30), "IMAGE\nCOMING\nSOON", "white", font, spacing=16)
    for _ in range(count):
        part = (rng.uniform(0, 9), rng.uniform(0, 9), rng.uniform(291, 300), rng.uniform(216, 225))
        yield ImageEnhance.Brightness(card.resize(SIZE, box=part)).enhance(rng.uniform(0.8, 1))


def fixed_camera(samples: Path, count: int) -> Iterator[Image.Image]:
    """One scene, with something else in it each time, a fifth to a half as wide."""
    rng, scene = random.Random(0), Image.open(pictures_in(samples / "vmmrdb")[0]).resize(SIZE)
    for thing in mosaics(samples, count, SIZE):
        width, frame = rng.randint(15, 37), scene.copy()
        place = (rng.randint(10, 65 - width), rng.randint(15, 30))
        frame.paste(thing.resize((width, width * 2 // 3)), place)
        yield frame


def _thumbnails(pictures: Iterator[Image.Image]) -> Iterator[bytes]:
    return (b"".join(thumbnails.of_frame(each, each.convert("L"))) for each in pictures)


def _inputs(scanned: Iterator[bytes], count: int) -> tuple[pd.DataFrame, Fingerprints]:
    stored, sizes, end = np.empty(2 * count * thumbnails.THUMBNAIL.itemsize, np.uint8), [], 0
    for data in islice(scanned, count):
        stored[end : end + len(data)] = np.frombuffer(data, np.uint8)
        end += len(data)
        sizes.append(len(data) // thumbnails.THUMBNAIL.itemsize)
    first, picture = np.cumsum(sizes) - sizes, np.arange(count).repeat(sizes)
    ids = [f"{number:07}" for number in range(count)]
    rows = pd.DataFrame({"id": ids, "path": ids, "source": "a"})
    prints = (stored[:end].view(thumbnails.THUMBNAIL), picture, first[picture], first, first)
    return rows.assign(**{name: None for name in COLUMNS if name not in rows}), Fingerprints(
        *prints
    )


def _planted(shared: Path) -> tuple[list[bytes], list[tuple[int, int]]]:
    """The samples and their planted copies, and which is a copy of which."""
    samples = shared / "data" / "downloads"
    with tempfile.TemporaryDirectory() as folder:
        planted = planting.plant(shared, samples, Path(folder), SEED, 100)
        paths = [*map(str, pictures_in(samples)), *(each.copy for each in planted)]
        readings = reading.read_all(Path(), [reading.Job(path, path, (), False) for path in paths])
    number = {path: at for at, path in enumerate(paths)}
    truth = [(number[each.copy], number[each.original]) for each in planted]
    return [each.thumbnails for each in readings], truth


def measure(case: str, count: int, shared: Path) -> dict[str, float]:
    samples = shared / "data" / "downloads"
    real, truth = _planted(shared) if case == "distinct" else ([], [])
    draw = {"placeholders": placeholders, "fixed camera": fixed_camera}.get(case)
    drawn = draw(samples, count) if draw else mosaics(samples, count, SIZE)
    find_duplicates(*_inputs(_thumbnails(placeholders(samples, 3)), 3), {"a": ""}, [])  # Compile.
    inputs = _inputs(chain(real, _thumbnails(drawn)), count)

    wall, cpu = time.perf_counter(), time.process_time()
    found = find_duplicates(*inputs, {"a": ""}, [])
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    group = found["group"].to_dict()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "wall": wall,
        "cpu": cpu,
        "gigabytes": peak / 1e9 * (1 if sys.platform == "darwin" else 1024),
        "largest": max(found["group"].value_counts().tolist(), default=1),
        "drawn_grouped": int(found["twin"][found.index >= len(real)].count()),
        "spare_copies": int((found["id"] != found["copy"]).sum()),
        "recall": sum(group.get(a, a) == group.get(b, b) for a, b in truth) / max(len(truth), 1),
    }


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))))
