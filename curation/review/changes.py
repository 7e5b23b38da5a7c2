"""From a sample as a person left it, to the edits that it amounts to."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from curation.edits.history import POINT
from curation.edits.lines import How
from curation.edits.writing import Change
from curation.review import queues
from curation.review.pending import Task

Reading = dict[str, Any]
"""A sample's values, in pixels. Each keypoint is one of them, as `keypoints.NAME`."""

_TOLERANCE = 0.05
"""Pixels. The App rewrites coordinates that nobody moved."""
_NAME = ("make", "model")


@dataclass(frozen=True)
class Unclear:
    """In place of a value that only its author can make sense of."""

    why: str


@dataclass(frozen=True)
class Found:
    change: Change
    covers: tuple[str, ...]
    """The keys of the reading that it accounts for."""


def field_of(key: str) -> str:
    return "points" if key.startswith(POINT) else key


@dataclass
class Reader:
    task: Task

    @cached_property
    def _models(self) -> dict[str, tuple[str, str]]:
        return self.task.models()

    def read(self, sample: Mapping[str, Any], row: Mapping[str, Any]) -> Reading:
        size = row["width"], row["height"]
        reading: Reading = {
            "view": _label(sample, "view"),
            "box": _box((sample.get("box") or {}).get("detections") or [], size),
            "excluded": (sample.get("excluded") or "").strip() or None,
            "not_the_same_as": sorted(sample.get("not_the_same_as") or ()),
            "confirmed": bool(sample.get("confirmed")),
            "pressed": list(sample.get("pressed") or ()),
        }
        if self.task.keypoint_schema is None:
            return reading | {name: _label(sample, name) for name in _NAME}
        return reading | self._points(sample, "points", size) | {"complete": sample.get("complete")}

    @staticmethod
    def baseline(shown: Reading, pulled: Reading, new: Reading) -> Reading:
        """What is not news. A button that repeats a pulled value is: that may have been undone."""
        pressed = new.get("pressed", [])[len(pulled.get("pressed", ())) :]
        again = {key for key in pressed if _same(new.get(key), pulled.get(key))}
        if not again.issuperset(_NAME):
            again.difference_update(_NAME)
        return shown | {key: value for key, value in pulled.items() if key not in again}

    def changes(
        self, row: Mapping[str, Any], old: Reading, new: Reading, sample: Mapping[str, Any]
    ) -> tuple[list[Found], dict[str, str]]:
        """What differs between two readings, and why each key that makes no sense does not."""
        moved = {key for key, value in new.items() if not _same(value, old.get(key))}
        unclear = {key: new[key].why for key in moved if isinstance(new[key], Unclear)}
        moved -= unclear.keys()
        confirmed = "confirmed" in moved and new["confirmed"]
        questioned = (row["questioned"] or "").split("\n") if confirmed else []
        found: list[Found] = []

        def add(to: dict[str, Any], keys: list[str], how: How = "set") -> None:
            queue = _prompt(sample, how)
            run = (sample.get("prediction") or {}).get("run") if queue == queues.MISTAKES else None
            before = self._before(old, keys)
            change = Change(row["id"], to, before, how, queue, run)
            naming = "make" in to and self.task.settles
            found.append(Found(replace(change, settles=naming), tuple(keys)))

        if "make" in new and "model" in new and (confirmed or moved & {*_NAME}):
            to = self._name(row, old, new, moved, questioned)
            if isinstance(to, Unclear):
                unclear |= dict.fromkeys(_NAME, to.why)
            elif to:
                add(to, [*_NAME], self._how(to, sample, moved))
        for key in ("view", "box", "excluded", "not_the_same_as"):
            if key in moved or (key in questioned and key in new and key not in unclear):
                to = {key: new[key] or None}
                add(to, [key], "set" if key in moved else "confirmed")
        if self.task.keypoint_schema:
            by_way = self._point_changes(row, new, moved, questioned, sample)
            for how, points in by_way.items():
                named = {key.removeprefix(POINT): point for key, point in points.items()}
                add({"keypoints": named}, [*points], how)
        return found, unclear

    def _name(
        self, row: Mapping[str, Any], old: Reading, new: Reading, moved: set[str], doubted: list
    ) -> dict[str, Any] | Unclear:
        make, label = new["make"], new["model"]
        owner, model = self._models.get(label, (None, None))
        if label and not owner and make:  # A name that the list lacks, for the taxonomy to judge.
            was_made = "model" not in moved and old["make"]
            owner, model = was_made or make, label.removeprefix(f"{make} ")
        if "model" in moved and label:
            if owner is None:
                return Unclear(f"the model {label!r} has no make")
            if "make" in moved and make and make != owner:
                return Unclear(f"its make is {make}, and its model {label}")
            return {"make": owner, "model": model}
        if "make" in moved:
            if make and make == owner:
                return {"make": make, "model": model}
            return {"make": make} | ({"model": None} if row["filmed"] else {})
        if "model" in moved:
            return {"make": make, "model": None}
        if owner and owner != make:
            return {}  # One of the two was changed alone, and an earlier pull saved that.
        if make is None:
            # "Cannot tell" is a labeller's answer too.
            return {"make": None, "model": None} if row["filmed"] else {}
        vouches = self.task.level != "make" or row["filmed"] or "model" in doubted
        return {"make": make} | ({"model": model if owner == make else None} if vouches else {})

    def _how(self, to: Mapping[str, Any], sample: Mapping[str, Any], moved: set[str]) -> How:
        """A suggestion counts as accepted however it was entered, since it was in sight."""
        if not moved & {*_NAME}:
            return "confirmed" if to["make"] else "set"
        given = {to["make"], f"{to['make']} {to.get('model')}"} - {None}
        offered = {_label(sample, "suggestion"), _label(sample, "prediction")}
        return "suggestion" if given & offered else "set"

    def _before(self, old: Reading, keys: list[str]) -> dict[str, Any]:
        before = {key: old[key] for key in keys if old.get(key) and field_of(key) == key}
        if "model" in before:
            before["model"] = self._models.get(before["model"], (None, before["model"]))[1]
        return before

    def _points(self, sample: Mapping[str, Any], field: str, size: tuple[int, int]) -> Reading:
        schema = self.task.keypoint_schema
        assert schema
        dots = defaultdict(list)
        for line in (sample.get(field) or {}).get("polylines") or []:
            for x, y in (vertex for part in line.get("points") or [] for vertex in part):
                state = line.get("state") or "visible"
                dots[line.get("label")].append([x * size[0], y * size[1], state])
        reading: Reading = {POINT + name: None for name in schema.points}
        for name, places in dots.items():
            key = f"{POINT}{name}"
            if key not in reading:
                reading[key] = Unclear(f"it has a point that is none of {schema.name}'s: {name}")
            elif len(places) > 1:
                reading[key] = Unclear(f"{name} is in {len(places)} places")
            else:
                reading[key] = places[0]
        return reading

    def _point_changes(
        self,
        row: Mapping[str, Any],
        new: Reading,
        moved: set[str],
        questioned: list[str],
        sample: Mapping[str, Any],
    ) -> dict[How, dict[str, dict[str, Any]]]:
        schema = self.task.keypoint_schema
        assert schema
        proposed = self._points(sample, "proposal", (row["width"], row["height"]))
        completed = "complete" in moved and new["complete"]
        by_way: dict[How, dict[str, dict[str, Any]]] = defaultdict(dict)
        for name, shown in zip(schema.points, row["keypoints"], strict=True):
            key = POINT + name
            if key not in new or isinstance(place := new[key], Unclear):
                continue
            point: dict[str, Any] = {"state": "hidden"}
            if place:
                point = {"x": round(place[0], 2), "y": round(place[1], 2), "state": place[2]}
            if key in moved and place and _same(place, proposed[key]):
                by_way["suggestion"][key] = point | {"origin": "model"}
            elif key in moved or (completed and not place and shown["state"] == "unannotated"):
                by_way["set"][key] = point
            elif key in questioned and (place or shown["state"] != "unannotated"):
                by_way["confirmed"][key] = point
        return by_way


def _prompt(sample: Mapping[str, Any], how: How) -> str | None:
    """The queue that was open; or if none was, the one that the change most likely came from.

    A run's mistakes come first, so that a score's count of such fixes is never too low.
    """
    if opened := sample.get("queue"):
        return opened
    places = sample.get("queues") or {}
    for name in (queues.MISTAKES, *queues.QUEUES):
        if places.get(name) and (
            name not in (queues.DOUBTS, queues.PROPOSALS) or how == "suggestion"
        ):
            return name
    return None


def _label(sample: Mapping[str, Any], field: str) -> str | None:
    return ((sample.get(field) or {}).get("label") or "").strip() or None


def _box(detections: list[Mapping[str, Any]], size: tuple[int, int]) -> Any:
    if len(detections) > 1:
        return Unclear(f"it has {len(detections)} boxes, and a row is one vehicle")
    if not detections:
        return None
    if len(box := detections[0].get("bounding_box") or ()) != 4:
        return Unclear("its box has no position")
    if max(box[2:]) > 2:
        return Unclear("its box is in pixels, where FiftyOne takes fractions of the picture")
    return [round(value * side, 2) for value, side in zip(box, size * 2, strict=True)]


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_same, a, b))
    if isinstance(a, int | float) and isinstance(b, int | float):
        return abs(a - b) < _TOLERANCE
    return a == b
