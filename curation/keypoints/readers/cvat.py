"""Anyone's "CVAT for images 1.1" file: skeletons, or named points that are grouped by vehicle."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pydantic import ValidationError

from curation.keypoints.readers import naming, placing
from curation.keypoints.readers.extras import Extras
from curation.keypoints.readers.settling import Marked, settled
from curation.sources.layouts import incomplete
from curation.sources.listing import Folder
from curation.sources.records import Metadata, Record, Reject, Vehicle
from manifests.errors import MotorpoolError
from manifests.headers import Credit
from manifests.schema import Box

CREDIT = Credit(title="Keypoints from CVAT", terms="Not known: ask its owner.")
STORED_BOXES = False

FILE, LABELS = "annotations.xml", "cvat_labels.json"
EXPORTED, FINISHED = "exported", "finished"
"""The attributes of the skeletons that `export` writes."""

_DECLARED = "meta//label/name"

Triple = tuple[float, float, int]
"""x, y and COCO's flag."""


class AsExported(Extras):
    keypoints: dict[str, Triple] = {}  # noqa: RUF012 (pydantic copies it)
    box: Box | None = None


@dataclass(frozen=True)
class Skeleton:
    label: str | None
    points: dict[str, Triple]
    box: Box | None
    exported: AsExported
    finished: bool
    unnamed: bool
    """Whether its points are one shape's row of clicks, known only by their order."""


@dataclass(frozen=True)
class Frame:
    name: str
    subset: str
    size: tuple[float, float]
    skeletons: list[Skeleton]


def recognises(root: Folder) -> bool:
    if not (root.picture_count and root.has(FILE) and (root.path / FILE).is_file()):
        return False
    with (root.path / FILE).open("rb") as file:
        return any(b"<points " in line for line in file)


def read(root: Folder) -> Iterator[Record]:
    if not root.has(FILE):
        raise incomplete(root, FILE, 'Export the task as "CVAT for images 1.1"')
    file = placing.within_limit(root.path / FILE)
    found, finder = frames(file, file), placing.Finder(root)
    skeletons = [each for frame in found for each in frame.skeletons]
    names = list(dict.fromkeys(n for s in skeletons for n in (*s.exported.keypoints, *s.points)))
    if all(name.isdecimal() for name in names):
        names.sort(key=int)
    elif root.has(naming.FILE):
        # That file renames points by their place, and a skeleton may list them in any order.
        declared = [label.text for label in ElementTree.parse(file).iterfind(_DECLARED)]
        names.sort(key=lambda name: declared.index(name) if name in declared else len(declared))
    named, marked = naming.name(root, file, names), []
    of_label: dict[str | None, set[str]] = defaultdict(set)
    for each in skeletons:
        of_label[each.label].update(each.points, each.exported.keypoints)
    longest = max((len(each.points) for each in skeletons if each.unnamed), default=0)
    for frame in found:
        split = placing.split_in(frame.subset) or placing.split_in(frame.name.rpartition("/")[0])
        path = finder.find(frame.name, split, "images/")
        if isinstance(path, Reject) or not frame.skeletons:
            yield path if isinstance(path, Reject) else Reject(path, f"has no points in {FILE}")
            continue
        shape = placing.shape_of(root, path)
        for each in frame.skeletons:
            if each.unnamed and (count := len(each.points)) < longest:
                yield Reject(path, f"has {count} of {longest} unnamed points: which is not known")
                continue
            # A point of another kind of skeleton was never asked of this one: it has no number.
            own = of_label[each.label]
            lacking = {name: (0, 0, 0) if name in own else (math.nan, 0, 2) for name in names}
            triples = [value for triple in (lacking | each.points).values() for value in triple]
            extras = each.exported
            if each.finished:
                states = extras.keypoint_states.replace("u", "h")
                extras = extras.model_copy(update={"keypoint_states": states})
            box = each.box
            if box is None and len(frame.skeletons) > 1:
                box = placing.hull(extras.points(triples))
            vehicle = Vehicle(
                path, None, box=box, body=each.label, official=placing.official(split)
            )
            vehicle = extras.onto(vehicle, triples, named)
            marked.append(Marked(vehicle, shape, bool(extras.keypoint_states), frame.size))
    yield from settled(marked, named.schema)
    yield from naming.records(root, named.schema)
    yield from map(Metadata, (FILE, LABELS, "classes.csv"))


def frames(source: Path | IO[bytes], where: object) -> list[Frame]:
    try:
        top = ElementTree.parse(source).getroot()
        if top.tag != "annotations" or top.find("track") is not None:
            raise MotorpoolError(f'{where} is not "CVAT for images 1.1". Export it in that format.')
        return [_frame(image) for image in top.iterfind("image")]
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        cause = f"its `{EXPORTED}` was altered" if isinstance(error, ValidationError) else error
        raise MotorpoolError(
            f"{where} cannot be read as CVAT's XML: {cause}.\nExport it from CVAT again."
        ) from error


def _frame(image: Element) -> Frame:
    vehicles: list[tuple[Element | None, str, dict[str, Triple]]] = [
        (
            each,
            each.get("group_id", "0"),
            {p.attrib["label"]: _triples(p)[0] for p in _points(each)},
        )
        for each in image.iterfind("skeleton")
    ]
    groups: dict[str, dict[str, Triple]] = defaultdict(dict)
    for each in _points(image):
        triples, group, name = _triples(each), each.get("group_id", "0"), each.attrib["label"]
        if len(triples) > 1:
            vehicles.append((each, group, {str(n): triple for n, triple in enumerate(triples)}))
        elif groups[group].setdefault(name, triples[0]) != triples[0]:
            raise ValueError(f"{image.get('name')} has two {name}s; group each vehicle's points")
    vehicles += [(None, group, points) for group, points in groups.items()]

    boxes: dict[str, list[Element]] = defaultdict(list)
    for box in image.iterfind("box"):
        boxes[box.get("group_id", "0")].append(box)
    skeletons = []
    for element, group, points in vehicles:
        alone = len(boxes[group]) == 1 == sum(other == group for _, other, _ in vehicles)
        found = element.iterfind("attribute") if element is not None else ()
        said = {attribute.get("name"): attribute.text or "" for attribute in found}
        skeletons.append(
            Skeleton(
                label=element.get("label") if element is not None else None,
                points=points,
                box=_box(boxes[group][0]) if alone else None,
                exported=AsExported.model_validate_json(said.get(EXPORTED) or "{}"),
                finished=said.get(FINISHED, "").lower() == "true",
                unnamed=element is not None and element.tag == "points",
            )
        )
    size = float(image.get("width", 0)), float(image.get("height", 0))
    return Frame(image.attrib["name"], image.get("subset", ""), size, skeletons)


def _points(parent: Element) -> list[Element]:
    return parent.findall("points")


def _triples(points: Element) -> list[Triple]:
    if points.get("outside") == "1":
        return [(0, 0, 0)]
    flag = 1 if points.get("occluded") == "1" else 2
    pairs = (pair.split(",") for pair in points.attrib["points"].split(";"))
    found = [(float(x), float(y), flag) for x, y in pairs]
    if not all(math.isfinite(x + y) for x, y, _ in found):
        raise ValueError(f"{points.attrib['points']!r} is no position")
    return found


def _box(box: Element) -> Box:
    left, top, right, bottom = (float(box.attrib[side]) for side in ("xtl", "ytl", "xbr", "ybr"))
    return (left, top, right - left, bottom - top)
