"""The real samples with labelled copies among them, and how many of those a finder finds."""

import csv
import importlib.util
import random
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from PIL import Image

from manifests.digests import of_bytes
from tests.speed.mosaics import pictures_in
from tests.speed.other_edits import OTHER_EDITS, combined


@dataclass(frozen=True)
class Planted:
    copy: str
    original: str
    kind: str

    def moved(self, old: Path, new: Path) -> "Planted":
        return replace(self, original=str(new / Path(self.original).relative_to(old)))


def _script(shared: Path):
    spec = importlib.util.spec_from_file_location("plant", shared / "tools" / "plant.py")
    spec.loader.exec_module(script := importlib.util.module_from_spec(spec))
    return script


def plant(shared: Path, originals: Path, out: Path, seed: int, per_kind: int) -> list[Planted]:
    """Copies made by `plant.py`."""
    _script(shared).plant(originals, out, seed, per_kind)
    with (out / "truth.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    (out / "truth.csv").unlink()
    return [Planted(str(out / r["file"]), str(originals / r["original"]), r["kind"]) for r in rows]


def plant_others(
    shared: Path, originals: Path, out: Path, seed: int, per_kind: int
) -> list[Planted]:
    """Copies made by the edits that `plant.py` lacks, and by several of its own at once."""
    script, rng = _script(shared), random.Random(seed)
    edits = OTHER_EDITS | {f"{n} at once": combined(script.edit, script.KINDS, n) for n in (2, 3)}
    kinds = list(edits) * per_kind
    out.mkdir(parents=True, exist_ok=True)
    planted = []
    for kind, original in zip(kinds, rng.sample(pictures_in(originals), len(kinds)), strict=True):
        copy = out / f"{len(planted)}.jpg"
        edits[kind](Image.open(original).convert("RGB"), rng).save(copy, quality=85)
        planted.append(Planted(str(copy), str(original), kind))
    return planted


def pairs_of(groups: list[list[str]]) -> set[tuple[str, str]]:
    return {pair for group in groups for pair in combinations(sorted(group), 2)}


def recall(pairs: set[tuple[str, str]], planted: list[Planted]) -> dict[str, float]:
    """By kind, and under "all", the share of copies that were paired with their originals."""
    hits = defaultdict(list)
    for each in planted:
        hits[each.kind].append(tuple(sorted((each.copy, each.original))) in pairs)
    hits["all"] = [hit for found in hits.values() for hit in found]
    return {kind: sum(found) / len(found) for kind, found in hits.items()}


def unplanted(pairs: set[tuple[str, str]], planted: list[Planted]) -> list[tuple[str, str]]:
    """The pairs that neither planting nor equal bytes explain: true copies, or false ones."""
    origin = {each.copy: each.original for each in planted}
    paths = {path for pair in pairs for path in pair}
    digest = {path: of_bytes(Path(origin.get(path, path)).read_bytes()) for path in paths}
    return sorted((a, b) for a, b in pairs if digest[a] != digest[b])
