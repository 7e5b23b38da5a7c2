"""The scan and the duplicate finder beside their peers: `python -m tests.speed.duplicates`.

All parts take about an hour on two cores, most of it imagededup's, and 5 GB of scratch space.
"""

import argparse
import json
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from imagehash import phash
from PIL import Image

from curation.duplicates import dedupe
from curation.scan import scan
from curation.sources.ingest import ingest
from manifests.workspace import Workspace
from tests.speed import planting
from tests.speed.finders import FINDERS
from tests.speed.mosaics import pictures_in, write_mosaics

SHARED = Path(__file__).resolve().parents[3] / "shared"
SAMPLES = SHARED / "data" / "downloads"


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.2f}'.format)}", flush=True)


def timed(work: Callable[[], object]) -> dict[str, float]:
    """Wall and CPU seconds, with those of the child processes that have ended."""

    def clocks() -> tuple[float, float]:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime

    wall, cpu = clocks()
    work()
    return {"wall s": clocks()[0] - wall, "CPU s": clocks()[1] - cpu}


def program(module: str, *arguments: object) -> str:
    command = [sys.executable, "-m", f"tests.speed.{module}", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def run_finder(name: str, folder: Path) -> tuple[list[list[str]], dict[str, float]]:
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch) / "result.json"
        seconds = timed(lambda: program("finders", name, folder, result))
        return json.loads(result.read_text()), seconds


def scanning(options: argparse.Namespace, scratch: Path) -> None:
    root = SAMPLES / "vmmrdb"
    paths = pictures_in(root)
    names = [path.relative_to(root).as_posix() for path in paths]
    rows = pd.DataFrame({"path": names, "bytes": 0, "mtime_ns": 0, "box": None})
    contenders = {
        "motorpool": lambda: scan(Workspace(Path(tempfile.mkdtemp(dir=scratch))), "a", root, rows),
        "imagehash": lambda: [phash(Image.open(path)) for path in paths],
    }
    runs = [{name: timed(work) for name, work in contenders.items()} for _ in range(8)][1:]
    table = pd.DataFrame(
        {
            clock: {
                name: statistics.median(run[name][clock] for run in runs) for name in contenders
            }
            for clock in ("wall s", "CPU s")
        }
    )
    table["CPU / imagehash"] = table["CPU s"] / table.loc["imagehash", "CPU s"]
    show(f"Scan of {len(paths)} VMMRdb pictures, median of 7 (target: at most 0.50)", table)


def quality(options: argparse.Namespace, scratch: Path) -> None:
    """Each seed plants into a fresh copy of the samples."""
    for title, plant, per_kind in (
        ("plant.py's edits", planting.plant, 100),
        ("other edits", planting.plant_others, 50),
    ):
        results = {name: [] for name in options.finders}
        for seed in options.seeds:
            folder = scratch / f"{plant.__name__}-{seed}"
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(SAMPLES, folder)
            planted = plant(SHARED, SAMPLES, folder / "planted" / "ford_focus", seed, per_kind)
            planted = [each.moved(SAMPLES, folder) for each in planted]
            for name in options.finders:
                # In this process, one run of motorpool gives both its groups and its copies.
                ours = name.startswith("motorpool")
                found = FINDERS[name](folder) if ours else run_finder(name, folder)[0]
                pairs = planting.pairs_of(found)
                others = planting.unplanted(pairs, planted)
                (scratch / f"unplanted-{folder.name}-{name}.json").write_text(json.dumps(others))
                shares = {
                    kind: 100 * share for kind, share in planting.recall(pairs, planted).items()
                }
                results[name].append(shares | {"unplanted pairs": len(others)})
        table = pd.DataFrame({name: pd.DataFrame(each).mean() for name, each in results.items()})
        show(f"Recall in % on {title}: {per_kind} a kind, mean of seeds {options.seeds}", table)


def frames(options: argparse.Namespace, scratch: Path) -> None:
    workspace = Workspace.open(tempfile.mkdtemp(dir=scratch), create=True)
    ingest(workspace, [SAMPLES, SHARED / "data" / "stanford_full_frames"])
    dedupe(workspace)
    rows = workspace.duplicates().merge(workspace.vehicles(["id", "source", "path"]))
    full, crops = (rows[rows["source"] == s] for s in ("stanford_full_frames", "stanford_cars"))
    found = len(full.merge(crops, on=["path", "copy"]))
    print(f"\nStanford frames that are copies of their crops: {found} of 22 (target: 18)")


def speed(options: argparse.Namespace, scratch: Path) -> None:
    folder = scratch / f"mosaics-{options.pictures}"
    if len(pictures_in(folder)) != options.pictures:
        write_mosaics(SAMPLES, folder, options.pictures)
    rows = {}
    for name in ("motorpool", "CleanVision", "imagededup"):
        if name in options.finders:
            found, seconds = run_finder(name, folder)
            rows[name] = seconds | {"false pairs": len(planting.pairs_of(found))}
    table = pd.DataFrame(rows).T
    for clock in ("wall", "CPU"):
        table[f"{clock} / motorpool"] = table[f"{clock} s"] / table[f"{clock} s"].iloc[0]
    show(f"{options.pictures} distinct pictures (targets: CleanVision 2, imagededup 10)", table)


def growth(options: argparse.Namespace, scratch: Path) -> None:
    cases = [("distinct", 50_000), ("distinct", 500_000)]
    cases += [
        (case, count) for case in ("placeholders", "fixed camera") for count in (2000, 10_000)
    ]
    table = pd.DataFrame(
        {case: json.loads(program("growth", *case, SHARED)) for case in cases}
    ).T.eval("recall = 100 * recall")
    table["CPU growth"] = table["cpu"] / table["cpu"].groupby(level=0).transform("first")
    show("Search, verification and grouping (targets: growth of 15 for distinct, 4 GB)", table)


PARTS = {part.__name__: part for part in (scanning, quality, frames, speed, growth)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--finders", nargs="+", choices=FINDERS, default=list(FINDERS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[31, 32, 33])
    parser.add_argument("--pictures", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="a folder for the pictures and unplanted pairs")
    options = parser.parse_args()
    if not SAMPLES.is_dir():
        print(f"Skipped: the real samples are not in {SHARED}.")
        return
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (options.keep or Path(temporary)).resolve()
        scratch.mkdir(parents=True, exist_ok=True)
        for part in options.parts:
            PARTS[part](options, scratch)


if __name__ == "__main__":
    main()
