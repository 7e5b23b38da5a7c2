"""BoxCars116k: surveillance crops in tracks, with 2D and 3D boxes and four splits by camera."""

import json
import re
from collections.abc import Iterator
from typing import Any

from curation.sources import pickles
from curation.sources.layouts import altered, incomplete, pictures_under
from curation.sources.listing import Folder
from curation.sources.records import Metadata, Note, Official, Record, Vehicle
from manifests.documents import read_text
from manifests.headers import Credit
from manifests.schema import Split

CREDIT = Credit(
    title="BoxCars116k",
    terms="Non-commercial research only.",
    citation="J. Sochor, J. Špaňhel and A. Herout. BoxCars: Improving Fine-Grained Recognition of "
    "Vehicles Using 3-D Bounding Boxes in Traffic Surveillance. IEEE Transactions on Intelligent "
    "Transportation Systems, 2018. doi:10.1109/TITS.2018.2799228.",
)
STORED_BOXES = True

_DATASET = ("json_data/dataset.json", "dataset.pkl", "dataset.json")
_SPLITS = (
    "classification_splits.pkl",
    "json_data/classification_splits.json",
    "classification_splits.json",
)
_METADATA = (*_DATASET, *_SPLITS, "verification_splits.pkl", "atlas.pkl")
_TASKS = ("hard", "medium", "make", "body")
_PARTS: dict[str, Split] = {"train": "train", "validation": "val", "test": "test"}
_MALFORMED = (KeyError, IndexError, TypeError, ValueError, AttributeError)


def recognises(root: Folder) -> bool:
    if any(root.has(name) for name in _SPLITS) or (
        root.has("atlas.pkl") and root.has("dataset.pkl")
    ):
        return True
    first = next(pictures_under(root, "images"), "")
    if re.fullmatch(r"images/[^/]+/\d{1,2}/\d{6}_\d{3}(_mask)?\.png", first):
        return True
    return root.name.lower() == "boxcars116k" and any(root.has(name) for name in _DATASET)


def read(root: Folder) -> Iterator[Record]:
    file = next(filter(root.has, _DATASET), None)
    if file is None:
        raise incomplete(root, "dataset.pkl or json_data/dataset.json, which labels its pictures")
    if not any(pictures_under(root, "images")):
        raise incomplete(root, "pictures in images/")
    try:
        samples = _load(root, file)["samples"]
        annotations = [sample["annotation"].split() for sample in samples]
        official: list[list[Official]] = [[] for _ in samples]
        yield from _read_splits(root, annotations, official)
        for track, sample in enumerate(samples):
            yield from _read_track(track, sample, tuple(official[track]))
    except _MALFORMED as error:
        raise altered(
            root.path / file, f"does not hold BoxCars116k's records: {error!r}"
        ) from error
    yield from (Metadata(name) for name in _METADATA if root.has(name))
    yield from (Metadata(f"{name}/") for name in ("json_data", "matlab_data") if root.at(name))
    masks = (path for path in pictures_under(root, "images") if path.endswith("_mask.png"))
    yield from map(Metadata, masks)


def _read_track(
    track: int, sample: dict[str, Any], official: tuple[Official, ...]
) -> Iterator[Vehicle]:
    words = sample["annotation"].split()  # Make, model, body and generation.
    for instance in sample["instances"]:
        x, y, width, height = map(float, instance["2DBB"])
        # 2DBB is within the crop, but 3DBB is in the video's frame.
        left, top = instance["3DBB_offset"]
        corners = tuple(value for u, v in instance["3DBB"] for value in (u - left, v - top))
        if len(corners) != 16:
            raise ValueError(f"the 3D box of {instance['path']} does not have eight corners")
        yield Vehicle(
            f"images/{instance['path']}",
            sample["annotation"],
            box=(x, y, width, height),
            box3d=corners,
            view="front" if sample["to_camera"] else "rear",
            body=words[2] if len(words) == 4 else None,
            track=str(track),
            camera=str(sample["camera"]),
            official=official,
        )


def _read_splits(
    root: Folder, annotations: list[list[str]], official: list[list[Official]]
) -> Iterator[Note]:
    """Enter each track's splits in `official`. The lists name a track by its position."""
    file = next(filter(root.has, _SPLITS), None)
    if file is None:
        yield Note(f"There are no official splits: {_SPLITS[0]} is missing.")
        return
    try:
        tasks = _load(root, file)
        entries = {task: list(_entries(task, tasks[task])) for task in _TASKS if task in tasks}
    except _MALFORMED as error:
        raise altered(root.path / file, f"does not hold BoxCars116k's splits: {error!r}") from error
    if absent := [task for task in _TASKS if task not in entries]:
        yield Note(f"{file} lacks these splits: {', '.join(absent)}.")
    for task, places in entries.items():
        if any(track not in range(len(annotations)) for track, _ in places):
            raise altered(root.path / file, f"lists tracks past the dataset's {len(annotations):,}")
        odd = sum(not set(place.label.split()) <= set(annotations[at]) for at, place in places)
        disagree = f"gives {odd:,} of the {len(places):,} tracks in `{task}` another class than "
        disagree += "their annotation"
        if odd > len(places) / 2:
            raise altered(root.path / file, f"{disagree}, so it belongs to another dataset file")
        if odd:
            yield Note(f"{file} {disagree}. The official split keeps its own.")
        for track, place in places:
            official[track].append(place)


def _entries(task: str, lists: dict[str, Any]) -> Iterator[tuple[int, Official]]:
    labels = {int(number): label for label, number in lists["types_mapping"].items()}
    for part, split in _PARTS.items():
        for track, number in lists[part]:
            yield int(track), Official(f"official-{task}", split, labels[number])


def _load(root: Folder, file: str) -> Any:
    path = root.path / file
    return json.loads(read_text(path)) if path.suffix == ".json" else pickles.load(path)
