"""The points on which a model of one schema can be tested in another."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from manifests.keypoint_arrays import Points
from manifests.keypoints import SCHEMAS, VEHICLE_19, KeypointSchema


@dataclass(frozen=True)
class Shared:
    schema: KeypointSchema | None
    """Of the points that the model learned and the test set defines; None if there are none."""
    theirs: KeypointSchema
    giving: tuple[tuple[int, ...], ...]
    """For each shared point, the model's own that may stand for it."""

    def answers(self, found: np.ndarray) -> np.ndarray:
        """N x K x 3 of the model's points as the shared ones. Of two wheels, it takes the surer."""
        return np.take_along_axis(found, self.chosen(found)[..., None], axis=1)

    def chosen(self, found: np.ndarray) -> np.ndarray:
        """For each row and shared point, which of the model's points answers."""
        each = [np.take(own, found[:, own, 2].argmax(axis=1)) for own in self.giving]
        return np.stack(each, axis=1)

    def truth(self, points: Points) -> Points:
        assert self.schema
        return points if self.schema == self.theirs else points.converted(self.theirs, self.schema)


def between(own: KeypointSchema, learned: Collection[str], theirs: KeypointSchema) -> Shared:
    """Two datasets' schemas meet only in the 19: one's `left_front_wheel` is another's right."""
    home_made = not {own.name, theirs.name} & SCHEMAS.keys()
    common = theirs if home_made or set(own.points) == set(theirs.points) else VEHICLE_19
    giving = {
        name: known
        for name in common.points
        if (known := tuple(k for k in own.giving(name) if own.points[k] in learned))
        and theirs.giving(name)
    }
    return Shared(_part_of(common, [*giving]) if giving else None, theirs, tuple(giving.values()))


def _part_of(schema: KeypointSchema, names: list[str]) -> KeypointSchema:
    if len(names) == len(schema.points):
        return schema
    pairs = (schema.skeleton, schema.flip_pairs)
    lines, swaps = (
        tuple(
            pair for a, b in each if {*(pair := (schema.points[a], schema.points[b]))} <= {*names}
        )
        for each in pairs
    )
    sigmas = tuple(schema.sigmas[schema.points.index(name)] for name in names)
    return KeypointSchema(
        name=schema.name, points=tuple(names), sigmas=sigmas, lines=lines, swaps=swaps
    )
