"""A CVAT task's makings: `images/`, its labels, and a skeleton and a box for each vehicle."""

import json
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent, tostring

import numpy as np
import pandas as pd

from curation.export import points as keypoints
from curation.export.pictures import FOLDER, once_each
from curation.keypoints.readers.cvat import EXPORTED, FILE, FINISHED, LABELS
from manifests import coco
from manifests.card import Card
from manifests.keypoint_arrays import Points, boxes
from manifests.keypoint_drawing import colours
from manifests.keypoints import KeypointSchema
from manifests.schema import VEHICLE

KEEPS_BOXES = True
TAKES = ("keypoints",)

_BOX = "box"

place = once_each


def write(
    root: Path, rows: pd.DataFrame, classes: pd.DataFrame, card: Card, schema: KeypointSchema | None
) -> list[str]:
    assert schema is not None
    points, box = Points.of(rows["keypoints"], schema), boxes(rows).astype(float)
    triples = keypoints.triples(points).astype(float).round(2)  # CVAT keeps two decimals.
    # CVAT wants a position for a point that is switched off too. It appears there when switched on.
    parked = (box[:, None, :2] + box[:, None, 2:] * _layout(schema) / 100).round(2)
    shown = np.where(triples[..., 2:], triples[..., :2], parked).tolist()
    corners = np.c_[box[:, :2], box[:, :2] + box[:, 2:]].round(2).tolist()
    extras = keypoints.json_lines(keypoints.extras(rows, points))

    top = Element("annotations")
    SubElement(top, "version").text = "1.1"
    images: dict[str, Element] = {}
    facts = rows[["file", "split", "width", "height"]].itertuples(index=False)
    for at, (number, row) in enumerate(zip(coco.ids(rows)[0], facts, strict=True)):
        if row.file not in images:
            name, size = row.file.removeprefix(f"{FOLDER}/"), row._asdict()
            sides = {side: size[side] for side in ("width", "height")}
            images[row.file] = _add(
                top, "image", id=len(images), name=name, subset=row.split, **sides
            )
        shape = {"source": "manual", "occluded": 0, "z_order": 0, "group_id": number}
        sides = dict(zip(("xtl", "ytl", "xbr", "ybr"), corners[at], strict=True))
        _add(images[row.file], "box", label=_BOX, **shape, **sides)
        skeleton = _add(images[row.file], "skeleton", label=VEHICLE, **shape)
        said = dict(zip(schema.points, triples[at].tolist(), strict=True))
        for (name, (*_, flag)), (x, y) in zip(said.items(), shown[at], strict=True):
            state = {"outside": int(flag == 0), "occluded": int(flag == 1)}
            _add(skeleton, "points", label=name, source="manual", **state, points=f"{x},{y}")
        _add(skeleton, "attribute", name=FINISHED).text = "false"
        before = json.loads(extras[at]) | {"keypoints": said, "box": box[at].round(2).tolist()}
        _add(skeleton, "attribute", name=EXPORTED).text = json.dumps(before, separators=(",", ":"))
    indent(top)
    ElementTree(top).write(root / FILE, "utf-8", xml_declaration=True)
    (root / LABELS).write_text(json.dumps(_labels(schema), indent=2), "ascii")
    return [
        f"In CVAT, make a task of {FOLDER}/, paste {LABELS} as its raw labels, and upload {FILE} "
        f'as "CVAT 1.1". Tick `{FINISHED}` on each vehicle that is done. Export it as "CVAT for '
        'images 1.1", and run `motorpool edits import` on that file.'
    ]


def _add(parent: Element, tag: str, /, **attributes: object) -> Element:
    return SubElement(parent, tag, {name: str(value) for name, value in attributes.items()})


def _layout(schema: KeypointSchema) -> np.ndarray:
    """K x 2, in a square of side 100. A schema that has none is laid round a circle."""
    angles = np.linspace(0, 2 * np.pi, len(schema.points), endpoint=False)
    circle = (50 + 40 * np.c_[np.sin(angles), -np.cos(angles)]).round(1)
    return np.array(schema.layout) if schema.layout else circle


def _labels(schema: KeypointSchema) -> list[dict[str, Any]]:
    svg, places = Element("svg"), _layout(schema).tolist()
    for a, b in schema.skeleton:
        ends = dict(zip(("x1", "y1", "x2", "y2"), (*places[a], *places[b]), strict=True))
        data = {"data-type": "edge", "data-node-from": a + 1, "data-node-to": b + 1}
        _add(svg, "line", **ends, **data, stroke="black")
    for number, (name, (x, y)) in enumerate(zip(schema.points, places, strict=True), 1):
        data = {"data-type": "element node", "data-element-id": number, "data-node-id": number}
        _add(svg, "circle", r=1.5, cx=x, cy=y, **data, **{"data-label-name": name})
    attributes = [
        {"name": FINISHED, "input_type": "checkbox", "values": ["false"], "default_value": "false"},
        {"name": EXPORTED, "input_type": "text", "values": [""], "default_value": ""},
    ]
    vehicle = {
        "name": VEHICLE,
        "type": "skeleton",
        "attributes": [attribute | {"mutable": False} for attribute in attributes],
        "sublabels": [
            {"name": name, "type": "points", "color": f"#{bytes(colour).hex()}", "attributes": []}
            for name, colour in zip(schema.points, colours(schema), strict=True)
        ],
        "svg": "".join(tostring(part, "unicode", short_empty_elements=False) for part in svg),
    }
    return [vehicle, {"name": _BOX, "type": "rectangle", "attributes": []}]
