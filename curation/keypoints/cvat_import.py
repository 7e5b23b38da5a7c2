"""What people changed in a CVAT task that `export --format cvat` began."""

import zipfile
import zlib
from pathlib import Path

from curation.keypoints.joining import points_of
from curation.keypoints.readers import cvat, placing
from curation.recipes.pool import Pool
from manifests.errors import MotorpoolError
from manifests.keypoint_arrays import STATES
from manifests.keypoints import Point, schema_of
from manifests.progress import log
from manifests.workspace import Workspace

_SAME = 0.02  # Pixels. CVAT rounds to two decimals.
_UNSEEN = Point(None, None, "hidden", "human")


def changes(workspace: Workspace, file: Path) -> dict[str, dict[str, Point]]:
    """By id and name, the points that were placed, moved or removed.

    A point that is as it was exported is no change, so an old file undoes nobody's later work.
    """
    found = _skeletons(_frames(file), file)
    pool = Pool(workspace)
    rows = pool.corrected[pool.corrected["id"].isin(list(found))]
    if strays := found.keys() - set(rows["id"]):
        raise MotorpoolError(
            f"{file} has {len(strays):,} vehicles that are not in this workspace, such as "
            f"{min(strays)}.\nImport it into the workspace that it was exported from."
        )
    schema = schema_of(list(next(iter(found.values()))[0].exported.keypoints))
    today = points_of(pool, rows, schema)
    said, unfinished = {}, 0
    for at, row in enumerate(rows[["id", "width", "height"]].itertuples(index=False)):
        skeleton, frame = found[row.id]
        if frame.size != (row.width, row.height):
            raise MotorpoolError(
                f"{file}: {frame.name} was annotated at another size than {row.width}x{row.height}."
                "\nMake the task from the exported pictures, unchanged."
            )
        if set(skeleton.exported.keypoints) != set(schema.points):
            raise MotorpoolError(f"{file} mixes exports with different points. Import them apart.")
        new, waiting = {}, False
        for k, name in enumerate(schema.points):
            now = Point(*today.xy[at, k].tolist(), STATES[today.state[at, k]], None)
            theirs = skeleton.points.get(name, (0, 0, 0))
            if _differ(theirs, skeleton.exported.keypoints[name]):
                point = _point(theirs, row.width, row.height)
                if point.state != now.state or _differ(_triple(point), _triple(now)):
                    new[name] = point
            elif now.state == "unannotated" and not theirs[2]:
                waiting = True
                new |= {name: _UNSEEN} if skeleton.finished else {}
        if new:
            said[row.id] = new
            unfinished += waiting and not skeleton.finished
    if unfinished:
        message = "%d changed vehicles are not ticked `%s`, so their other points stay unannotated."
        log.warning(message, unfinished, cvat.FINISHED)
    return said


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
    found, drawn_anew = {}, []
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
            f"{file} has {len(drawn_anew):,} skeletons that were drawn anew, as in {drawn_anew[0]}, "
            "and an edit needs a vehicle that was exported.\nMove the exported skeleton's points, "
            "or ingest the task as a new source."
        )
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


def _differ(a: cvat.Triple, b: cvat.Triple) -> bool:
    return a[2] != b[2] or max(abs(a[0] - b[0]), abs(a[1] - b[1])) > _SAME
