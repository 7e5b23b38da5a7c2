"""A row that someone has labelled keeps its frame and its box, whatever becomes of its track."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from curation import edits
from curation.video.choosing import overlap
from curation.video.tracks import Boxes
from manifests import parquet, schema
from manifests.schema import Box
from manifests.workspace import Workspace

_SAME = 0.5


class Pin(NamedTuple):
    frame: int
    box: Box

    @classmethod
    def of(cls, frame: int, box: Box) -> "Pin":
        """Rounded as a file's boxes are, which undoes their storage in single precision."""
        x, y, width, height = (round(side, 2) for side in box)
        return cls(frame, (x, y, width, height))


def of_source(workspace: Workspace, name: str, was_read: bool) -> dict[str, Pin]:
    """By path. The log says what was shown; for a line written by hand, the source's table does."""
    edited = [edit for edit in edits.holding(workspace) if edit.id.rpartition("-")[0] == name]
    pins = {}
    if edited and was_read:
        ids, columns = {edit.id for edit in edited}, ["id", "path", "frame", "frame_box"]
        for row in parquet.read(workspace.source_file(name), schema.SOURCE, columns).to_pylist():
            if row["id"] in ids and row["frame"] is not None:
                pins[row["path"]] = Pin.of(row["frame"], row["frame_box"])
    # The first labeller's crop stands, in whatever order logs were merged.
    for edit in sorted(edited, key=lambda edit: (edit.when, edit.key), reverse=True):
        if edit.crop and schema.vehicle_id(name, edit.crop.path) == edit.id:
            pins[edit.crop.path] = Pin.of(edit.crop.frame, edit.crop.frame_box)
    return pins


def claimed(boxes: Boxes, pins: Mapping[str, Pin]) -> Boxes:
    """`boxes` with each pinned name on the track that passes through its box.

    A tracker that is run again hands out its ids anew. A pin that no track passes through becomes
    a track of one box, and a track whose id a pin holds gets a `b` after it.
    """
    owners: dict[int, str] = {}
    loose = []
    for name, (frame, (x, y, width, height)) in sorted(pins.items()):
        corners = np.array([x, y, x + width, y + height])
        rows = np.flatnonzero(boxes.frame == frame)
        fits = zip(overlap(corners, boxes.corners[rows]), boxes.track[rows].tolist(), strict=True)
        near = [(boxes.names[t] == name, fit, t) for fit, t in fits if fit >= _SAME]
        if free := [each for each in near if each[2] not in owners]:
            owners[max(free)[2]] = name
        else:
            loose.append((name, frame, corners))
    names = []
    for track, name in enumerate(boxes.names):
        while name in pins:
            name += "b"
        names.append(owners.get(track, name))
    return replace(
        boxes,
        frame=np.append(boxes.frame, np.array([frame for _, frame, _ in loose], int)),
        track=np.append(boxes.track, np.arange(len(loose)) + len(names)),
        corners=np.vstack([boxes.corners, *(corners for _, _, corners in loose)]),
        names=names + [name for name, _, _ in loose],
        categories=boxes.categories + [None] * len(loose),
    )
