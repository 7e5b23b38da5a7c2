"""What only the whole of someone's COCO, YOLO or CVAT annotations can say about each of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from curation.keypoints.readers import placing
from curation.sources.records import Note, Record, Reject, Vehicle
from manifests.keypoints import KeypointSchema

_ENOUGH = 20
"""Vehicles. In fewer, a point may be hidden on all of them by chance."""


@dataclass(frozen=True)
class Marked:
    """A vehicle as its annotation file has it."""

    vehicle: Vehicle
    shape: placing.Shape | None
    has_states: bool
    """Whether it tells hidden points from unannotated ones, as motorpool's exports do."""
    size: tuple[float, float] = (0, 0)
    """The size that the file gives its picture, if any."""


def settled(marked: Sequence[Marked], schema: KeypointSchema) -> Iterator[Record]:
    """Each vehicle on its upright picture, with the points that nobody annotated marked so."""
    # A half turn keeps a picture's size, so the quarter turns say whether the tool ignored EXIF.
    ignores_exif = any(m.shape and m.size == m.shape.stored != m.shape.size for m in marked)
    placed = [_placed_points(m.vehicle) for m in marked if not m.has_states]
    every = set(range(len(schema.points)))
    never = every.difference(*placed) if len(placed) >= _ENOUGH else set()
    for each in marked:
        vehicle = each.vehicle
        if not each.has_states:
            unknown = never if _placed_points(vehicle) else every
            points = enumerate(vehicle.keypoints or ())
            kept = tuple(placing.UNANNOTATED if at in unknown else p for at, p in points)
            vehicle = replace(vehicle, keypoints=kept)
        yield _upright(vehicle, each.shape, each.size, ignores_exif)
    if never:
        names = ", ".join(schema.points[at] for at in sorted(never))
        yield Note(f"No vehicle has these points, so they count as not yet annotated: {names}.")


def _placed_points(vehicle: Vehicle) -> set[int]:
    return {at for at, point in enumerate(vehicle.keypoints or ()) if point.x is not None}


def _upright(
    vehicle: Vehicle, shape: placing.Shape | None, said: tuple[float, float], ignores_exif: bool
) -> Vehicle | Reject:
    if shape is None or not all(said) or said == shape.stored:
        return placing.placed(vehicle, shape, stored=ignores_exif)
    if said == shape.size:
        return placing.placed(vehicle, shape)
    sizes = f"{said[0]:g}x{said[1]:g}, but it is {shape.size[0]}x{shape.size[1]}"
    return Reject(vehicle.path, f"was annotated at {sizes}")
