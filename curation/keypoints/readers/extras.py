"""What motorpool's exports say of a vehicle that COCO, YOLO and CVAT have no words for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from curation.keypoints.readers.naming import Naming
from curation.keypoints.readers.placing import UNANNOTATED, UNSEEN, point
from curation.sources.records import Vehicle
from manifests.keypoints import Origin, Point
from manifests.schema import VIEWS

STATE_LETTERS, ORIGIN_LETTERS = "vhau", "shm-"
"""In the order of `manifests.keypoint_arrays.STATES` and `ORIGINS`."""
_ORIGINS: dict[str, Origin] = {"h": "human", "m": "model"}
_NOWHERE = ((0, 0), (-1, -1))  # What other tools write for a point with no position.


class Extras(BaseModel):
    """Other tools use some of these keys in their own ways, so they count only beside an id."""

    vehicle_id: Any = None
    keypoint_states: str = ""
    keypoint_origins: str = ""
    has_box: Any = True
    group: Any = None
    view: Any = None
    body: Any = None
    occluded: Any = None
    truncated: Any = None
    difficult: Any = None

    def points(self, triples: Sequence[float]) -> list[Point]:
        """From COCO's x, y and flag. A flag that was set since the export overrules its state."""
        count = len(triples) // 3
        states, origins = (
            letters if len(letters) == count else " " * count
            for letters in (self.keypoint_states, self.keypoint_origins)
        )
        found = []
        for x, y, flag, state, letter in zip(
            triples[::3], triples[1::3], triples[2::3], states, origins, strict=True
        ):
            origin = _ORIGINS.get(letter, "source")
            nowhere = state == " " and (x, y) in _NOWHERE
            if flag > 0 and not nowhere:
                found.append(point(x, y, "hidden" if flag == 1 else "visible", origin))
            elif state == " ":
                found.append(UNSEEN)
            elif state == "u":
                found.append(UNANNOTATED)
            else:
                found.append(Point(None, None, "absent" if state == "a" else "hidden", origin))
        return found

    def onto(self, vehicle: Vehicle, triples: Sequence[float], naming: Naming) -> Vehicle:
        vehicle = replace(vehicle, keypoints=naming.arranged(self.points(triples)))
        if not (self.vehicle_id and self.keypoint_states):
            return vehicle
        return replace(
            vehicle,
            box=vehicle.box if self.has_box else None,
            track=self.group if isinstance(self.group, str) else None,
            view=self.view if self.view in VIEWS else None,
            body=self.body if isinstance(self.body, str) else None,
            occluded=_flag(self.occluded),
            truncated=_flag(self.truncated),
            difficult=_flag(self.difficult),
        )


def _flag(value: object) -> bool | None:
    return value if isinstance(value, bool) else None
