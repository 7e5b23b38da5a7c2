"""Anyone's YOLO-pose labels: a YAML file with `kpt_shape`, and a text file for each picture."""

from collections.abc import Iterator
from pathlib import Path

import yaml
from pydantic import BaseModel, Field, RootModel

from curation.keypoints.readers import naming, placing
from curation.keypoints.readers.extras import Extras
from curation.keypoints.readers.settling import Marked, settled
from curation.sources.layouts import incomplete
from curation.sources.listing import Folder
from curation.sources.records import Metadata, Record, Reject, Vehicle
from manifests.documents import parse, read_record, read_text
from manifests.errors import MotorpoolError
from manifests.headers import Credit
from manifests.keypoints import MAX_POINTS
from manifests.schema import SPLITS, Split

CREDIT = Credit(title="Keypoints in YOLO's format", terms="Not known: ask its owner.")
STORED_BOXES = False

EXTRAS = "vehicles.json"
"""Written by `export`: for each picture, the `Extras` of each line of its labels."""
_MAX_YAML_BYTES = 1_000_000


class _Settings(BaseModel):
    kpt_shape: tuple[int, int]
    flip_idx: list[int] = []
    kpt_names: dict[int | str, list[str | int]] | list[str | int] = []
    kpt_oks_sigmas: list[float] = []
    names: dict[int, str | int] | list[str | int] = Field(default_factory=list)
    train: str | list[str] | None = None
    val: str | list[str] | None = None
    test: str | list[str] | None = None


class _AllExtras(RootModel[dict[str, list[Extras]]]):
    pass


def recognises(root: Folder) -> bool:
    return bool(root.picture_count and _settings_files(root))


def read(root: Folder) -> Iterator[Record]:
    files = _settings_files(root)
    if not files:
        raise incomplete(root, "YAML file with `kpt_shape`", "Put it beside images/")
    file = root.path / files[0]
    settings = _settings(file)
    count, depth = settings.kpt_shape
    by_class = settings.kpt_names if isinstance(settings.kpt_names, dict) else {}
    names = next(iter(by_class.values()), list(settings.kpt_names))
    unlike = {str(kind) for kind, own in by_class.items() if own != names}
    if depth not in (2, 3) or not 0 < count <= MAX_POINTS or len(names) not in (0, count):
        raise MotorpoolError(f"{file}: `kpt_shape` must be its number of points, then 2 or 3.")
    swaps = [(i, j) for i, j in enumerate(settings.flip_idx) if i < j]
    named = naming.name(
        root, file, [str(n) for n in names or range(count)], (), swaps, settings.kpt_oks_sigmas
    )
    bodies = settings.names if isinstance(settings.names, dict) else dict(enumerate(settings.names))
    extras = read_record(root.path / EXTRAS, _AllExtras).root if root.has(EXTRAS) else {}
    splits, marked = _splits(root, settings), []

    for prefix, folder in root.walk():
        before, found, after = f"/{prefix}".rpartition("/images/")
        beside = f"{before}/labels/{after}"[1:] if found else prefix
        for name in folder.pictures:
            path, labels = prefix + name, f"{beside}{name.rpartition('.')[0]}.txt"
            lines = list(placing.lines(root.path / labels)) if root.has(labels) else []
            yield Metadata(labels)
            if not lines:
                yield Reject(path, f"has no labels in {labels}")
            shape = placing.shape_of(root, path) if lines else None
            size = shape.size if shape else (1, 1)
            split = splits.get(path) if splits else placing.split_in(prefix)
            known = extras.get(path, [])
            known = known if len(known) == len(lines) else [Extras()] * len(lines)
            for (number, line), extra in zip(lines, known, strict=True):
                words = line.split()
                if len(words) != 5 + count * depth:
                    yield Reject(path, f"line {number} of {labels} is not a box and {count} points")
                    continue
                kind, x, y, w, h, *rest = placing.numbers(
                    words, len(words), root.path / labels, number
                )
                body = str(bodies[int(kind)]) if int(kind) in bodies else None
                if unlike & {str(int(kind)), body}:
                    yield Reject(path, f"line {number} of {labels} is of a class with other points")
                    continue
                vehicle = Vehicle(
                    path,
                    None,
                    box=((x - w / 2) * size[0], (y - h / 2) * size[1], w * size[0], h * size[1]),
                    body=body,
                    official=placing.official(split),
                )
                vehicle = extra.onto(vehicle, _triples(rest, depth, size), named)
                marked.append(Marked(vehicle, shape, bool(extra.keypoint_states)))
    yield from settled(marked, named.schema)
    yield from naming.records(root, named.schema)
    for prefix, folder in root.walk():
        yield from (Metadata(prefix + name) for name in folder.files if name.endswith(".cache"))
    yield from (Metadata(n) for n in root.files if n.endswith((".yaml", ".yml", ".txt", ".csv")))
    yield Metadata(EXTRAS)


def _triples(values: list[float], depth: int, size: tuple[int, int]) -> list[float]:
    """COCO's x, y and flag. Without flags, a point that is negative or at the origin is unseen."""
    triples = []
    for x, y, *flag in (values[at : at + depth] for at in range(0, len(values), depth)):
        seen = 2 * (min(x, y) >= 0 and max(x, y) > 0)
        triples += [x * size[0], y * size[1], flag[0] if flag else seen]
    return triples


def _splits(root: Folder, settings: _Settings) -> dict[str, Split]:
    """By picture. A folder that is named for both train and val is train: there is no split."""
    finder = placing.Finder(root)
    splits: dict[str, Split] = {}
    for split in SPLITS:
        places = getattr(settings, split) or []
        for place in [places] if isinstance(places, str) else places:
            parts = [part for part in place.replace("\\", "/").split("/") if part not in ("", ".")]
            # It may start with `..`, or with folders of the machine that it was made on.
            for tail in ("/".join(parts[at:]) for at in range(len(parts))):
                if folder := root.at(tail):
                    paths = [p + n for p, below in folder.walk(f"{tail}/") for n in below.pictures]
                elif root.has(tail):
                    found = (finder.find(line) for _, line in placing.lines(root.path / tail))
                    paths = [path for path in found if isinstance(path, str)]
                else:
                    continue
                splits = dict.fromkeys(paths, split) | splits
                break
    return splits


def _settings(file: Path) -> _Settings:
    try:
        return parse(_Settings, yaml.safe_load(read_text(file)), file)
    except (yaml.YAMLError, RecursionError) as error:
        raise MotorpoolError(f"{file} is not valid YAML: {error}") from error


def _settings_files(root: Folder) -> list[str]:
    """A model's YAML file has `kpt_shape` too, and a `backbone`."""
    paths = (root.path / name for name in root.files if name.lower().endswith((".yaml", ".yml")))
    texts = {p.name: p.read_bytes() for p in paths if p.is_file() and _small(p)}
    return [n for n, text in texts.items() if b"kpt_shape" in text and b"backbone:" not in text]


def _small(path: Path) -> bool:
    return path.stat().st_size <= _MAX_YAML_BYTES
