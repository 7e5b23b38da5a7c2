"""Checking what an edit sets against the taxonomy and the picture. A slip never becomes a label."""

from collections.abc import Callable, Mapping
from functools import cache, cached_property

import pandas as pd

from curation.edits.lines import Point
from curation.taxonomy import Taxonomy
from manifests.documents import did_you_mean
from manifests.errors import MotorpoolError
from manifests.keypoints import VEHICLE_19, KeypointSchema
from manifests.pictures import clip_box
from manifests.schema import Box

Name = tuple[str | None, str | None]
"""A make and a model."""
Size = tuple[int, int]


class Values:
    """Spells names as the taxonomy does. It also knows the unlisted models that `rows` have."""

    def __init__(
        self, taxonomy: Taxonomy, rows: pd.DataFrame, schemas: Mapping[str, KeypointSchema | None]
    ) -> None:
        self._taxonomy, self._rows, self._schemas = taxonomy, rows, schemas
        self.name: Callable[[str | None, str | None, int | None], Name] = cache(self._name)

    @cached_property
    def _in_use(self) -> set[Name]:
        names = self._rows.groupby(["make", "model"], sort=False).size().index
        return set(names.tolist())

    def _name(self, make: str | None, model: str | None, year: int | None) -> Name:
        if make is None:
            if model:
                raise MotorpoolError(f"the model {model!r} has no make. Set both.")
            return None, None
        if not self._taxonomy.is_make(make):
            raise self._unknown(f"the make {make!r}", make, [*self._taxonomy.classes()])
        if not model:
            return self._taxonomy.resolve(make).make, None
        # A class as it is shown stays itself, though its name may mean another car elsewhere.
        if (make, model) in self._in_use:
            return make, model
        name = self._taxonomy.resolve(f"{make}/{model}", year=year)
        if not name.listed and (name.make, name.model) not in self._in_use:
            listed = self._taxonomy.classes().get(name.make or make, [])
            raise self._unknown(f"the {make} model {model!r}", model, listed)
        return name.make, name.model

    @staticmethod
    def _unknown(what: str, name: str, known: list[str]) -> MotorpoolError:
        hint = did_you_mean(name, known)
        hint = f" {hint}" if hint.startswith("Did") else ""
        return MotorpoolError(
            f"it sets {what}, which is not known.{hint} New names go in taxonomy.csv."
        )

    @staticmethod
    def box(given: Box | None, size: Size) -> Box | None:
        inside = given and clip_box(given, size)
        if given and not inside:
            raise MotorpoolError(
                "its box covers nothing of the picture. A box is x, y, width and height, in pixels."
            )
        return inside

    def point(self, name: str, given: Point | None, source: str, size: Size) -> Point | None:
        """With its state and origin. Any row may have the 19 points, besides its source's own."""
        own = self._schemas.get(source)
        if name not in (names := [*VEHICLE_19.points, *(own.points if own else ())]):
            raise MotorpoolError(f"there is no point {name!r}. {did_you_mean(name, names)}")
        if given is None:
            return None
        state, origin = given.get("state", "visible"), given.get("origin", "human")
        if state in ("absent", "unannotated") or (state == "hidden" and not {"x", "y"} & {*given}):
            return {"state": state, "origin": origin}
        if "x" not in given or "y" not in given:
            raise MotorpoolError(f"the point {name} needs both x and y.")
        x, y = given["x"], given["y"]
        if state == "visible" and not (0 <= x <= size[0] and 0 <= y <= size[1]):
            raise MotorpoolError(
                f"the point {name} is outside the picture, which is {size[0]} by {size[1]} pixels."
            )
        return {"x": x, "y": y, "state": state, "origin": origin}
