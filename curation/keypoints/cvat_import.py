"""What people changed in a CVAT task that `export --format cvat` began."""

import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from curation.edits import overview
from curation.edits.writing import Change
from curation.keypoints.joining import points_of
from curation.keypoints.readers import cvat, placing
from curation.recipes.pool import Pool
from manifests.errors import MotorpoolError
from manifests.keypoint_arrays import STATES, boxes
from manifests.keypoints import Point, schema_of
from manifests.progress import log

_SAME = 0.02  # Pixels. CVAT rounds to two decimals.
_UNSEEN = Point(None, None, "hidden", "human")


def changes(pool: Pool, file: Path) -> list[Change]:
    """The points that were placed, moved or removed, and the boxes that were moved.

    What is as it was exported is no change, so an old file undoes nobody's later work. Where
    someone else has since changed the same thing, the two edits are in dispute.
    """
    found = _skeletons(_frames(file), file)
    rows = pool.corrected[pool.corrected["id"].isin(list(found))]
    if strays := found.keys() - set(rows["id"]):
        raise MotorpoolError(
            f"{file} has {len(strays):,} vehicles that are not in this workspace, such as "
            f"{min(strays)}.\nImport it into the workspace that it was exported from."
        )
    schema = schema_of(list(next(iter(found.values()))[0].exported.keypoints))
    today, box, seen = points_of(pool, rows, schema), boxes(rows).tolist(), overview.seen(pool)
    said, unfinished = [], 0
    for at, row in enumerate(rows[["id", "width", "height"]].itertuples(index=False)):
        skeleton, frame = found[row.id]
        if frame.size != (row.width, row.height):
            raise MotorpoolError(
                f"{file}: {frame.name} was annotated at another size than {row.width}x{row.height}."
                "\nMake the task from the exported pictures, unchanged."
            )
        if set(skeleton.exported.keypoints) != set(schema.points):
            raise MotorpoolError(f"{file} mixes exports with different points. Import them apart.")
        now = {
            name: Point(x, y, STATES[state], None)
            for name, (x, y), state in zip(
                schema.points, today.xy[at].tolist(), today.state[at], strict=True
            )
        }
        # By whether the annotator saw what is there today.
        fields: dict[bool, dict[str, Any]] = {True: {}, False: {}}
        for name, point in (new := _points(skeleton, now, row.width, row.height)).items():
            current = not _differ(_triple(now[name]), skeleton.exported.keypoints[name])
            given = {key: value for key, value in point._asdict().items() if value is not None}
            fields[current].setdefault("keypoints", {})[name] = given
        drawn, exported = skeleton.box, skeleton.exported.box
        if drawn and exported and _differ(drawn, exported) and _differ(drawn, box[at]):
            fields[not _differ(box[at], exported)]["box"] = drawn
        said += [
            Change(row.id, to, how="imported", queue="cvat", seen=seen.get(row.id) if saw else None)
            for saw, to in fields.items()
            if to
        ]
        unfinished += bool(new) and any(p.state == "unannotated" for p in (now | new).values())
    if unfinished:
        message = "Vehicles changed but not ticked `%s`: %d. Their other points stay unannotated."
        log.warning(message, cvat.FINISHED, unfinished)
    return said


def _points(
    skeleton: cvat.Skeleton, now: dict[str, Point], width: int, height: int
) -> dict[str, Point]:
    """Those that the annotator set, and that are not so already."""
    new = {}
    for name, today in now.items():
        theirs = skeleton.points.get(name, (0, 0, 0))
        if _differ(theirs, skeleton.exported.keypoints[name]):
            point = _point(theirs, width, height)
            if point.state != today.state or _differ(_triple(point), _triple(today)):
                new[name] = point
        elif skeleton.finished and today.state == "unannotated" and not theirs[2]:
            new[name] = _UNSEEN
    return new


def _frames(file: Path) -> list[cvat.Frame]:
    if file.suffix.lower() != ".zip":
        return cvat.frames(placing.within_limit(file), file)
    try:
        with zipfile.ZipFile(file) as archive:
            if archive.getinfo(cvat.FILE).file_size > placing.MAX_FILE_BYTES:
                raise MotorpoolError(f"{file}: its {cvat.FILE} is over the limit of 2 GB.")
            with archive.open(cvat.FILE) as member:
                return cvat.frames(member, file)
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError) as error:
        raise MotorpoolError(
            f"{file} is not a ZIP file with {cvat.FILE} in it.\n"
            'Export the task as "CVAT for images 1.1".'
        ) from error


def _skeletons(frames: list[cvat.Frame], file: Path) -> dict[str, tuple[cvat.Skeleton, cvat.Frame]]:
    found: dict[str, tuple[cvat.Skeleton, cvat.Frame]] = {}
    drawn_anew = []
    for frame in frames:
        for skeleton in frame.skeletons:
            key = skeleton.exported.vehicle_id
            if not (isinstance(key, str) and skeleton.exported.keypoints):
                drawn_anew.append(frame.name)
            elif found.setdefault(key, (skeleton, frame))[0] is not skeleton:
                raise MotorpoolError(
                    f"{file}: {frame.name} has a copy of the skeleton of {key}.\n"
                    "Delete one of the two in CVAT, and export again."
                )
    if not found:
        raise MotorpoolError(
            f"{file} has no skeleton that `motorpool export --format cvat` wrote.\n"
            "To read it as a new source, put it beside its pictures and run `motorpool ingest`."
        )
    if drawn_anew:
        raise MotorpoolError(
            f"{file} has {len(drawn_anew):,} skeletons drawn anew, as in {drawn_anew[0]}, "
            "and an edit needs a vehicle that was exported.\nMove the exported skeleton's points, "
            "or ingest the task as a new source."
        )
    if emptied := [frame.name for frame in frames if not frame.skeletons]:
        message = "Pictures with no skeleton: %d, such as %s. Deleting a skeleton changes nothing."
        log.warning(message, len(emptied), emptied[0])
    return found


def _point(triple: cvat.Triple, width: int, height: int) -> Point:
    x, y, flag = triple
    if not flag:
        return _UNSEEN
    point = Point(x, y, "visible" if flag == 2 else "hidden", "human")
    return placing.inside(point, width, height)


def _triple(point: Point) -> cvat.Triple:
    x, y = point.x, point.y
    if x is None or y is None or x != x:
        return (0, 0, 0)
    return (x, y, 2 if point.state == "visible" else 1)


def _differ(a: Sequence[float], b: Sequence[float]) -> bool:
    return any(abs(x - y) > _SAME for x, y in zip(a, b, strict=True))
