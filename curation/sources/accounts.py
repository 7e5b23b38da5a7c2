"""From a reader's records to a source's tables, with every file accounted for."""

import os
import stat
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path

import pandas as pd
import pyarrow as pa

from curation.scan import scan
from curation.sources.listing import Folder, is_picture
from curation.sources.records import Metadata, Note, Record, Reject, Vehicle
from manifests import digests, parquet, schema
from manifests.keypoints import KeypointSchema
from manifests.workspace import Workspace

_PAPERWORK = ("readme", "licen", "citation", "copying", "terms", "synthetic")


@dataclass(frozen=True)
class Accounts:
    rows: pa.Table
    rejects: pa.Table
    metadata_files: int
    notes: tuple[str, ...]
    keypoint_schema: KeypointSchema | None


def settle(
    workspace: Workspace,
    name: str,
    root: Folder,
    records: Iterable[Record],
    stored_boxes: bool,
    pictures: Path,
) -> Accounts:
    """Check each vehicle's file in `pictures`. One in `root` that nothing claims is a reject."""
    vehicles: list[Vehicle] = []
    rejects: list[tuple[str, str]] = []
    metadata: set[str] = set()
    notes: list[str] = []
    keypoint_schema = None
    for record in records:
        match record:
            case Vehicle():
                vehicles.append(record)
            case Reject():
                rejects.append((record.path, record.reason))
            case Metadata():
                metadata.add(record.path)
            case Note():
                notes.append(record.text)
            case KeypointSchema():
                keypoint_schema = record

    claimed = {vehicle.path for vehicle in vehicles} | {path for path, _ in rejects}
    metadata_files, strays = _unclaimed(root, claimed, metadata)
    notes += _unread_folders(strays, claimed)
    rows, unusable = _rows(name, pictures, vehicles)
    if missing := [path for path, reason in unusable if reason == _MISSING]:
        notes.append(
            f"{len(missing):,} of the {len(vehicles):,} pictures that it lists are missing, such "
            f"as {missing[0]}. If it is half unpacked, unpack the rest and ingest it again."
        )
    rows, unreadable = _scanned(workspace, name, pictures, rows, stored_boxes)
    if noted := int(rows["note"].notna().sum()):
        notes.append(f"{noted:,} boxes were clipped to their picture or dropped; see `note`.")

    every = sorted({(_printable(p), why) for p, why in rejects + strays + unusable + unreadable})
    return Accounts(
        rows=parquet.to_table(rows, schema.SOURCE).sort_by("id"),
        rejects=parquet.to_table(pd.DataFrame(every, columns=["path", "reason"]), schema.REJECTS),
        metadata_files=metadata_files,
        notes=tuple(notes),
        keypoint_schema=keypoint_schema,
    )


_MISSING = "listed, but the file is missing"
_NO_PLACE = "a picture that the dataset's layout gives no place"


def _unread_folders(strays: list[tuple[str, str]], claimed: set[str]) -> list[str]:
    """A note if whole subfolders are no part of the dataset, as when another download is in it."""
    read = {path.partition("/")[0] for path in claimed}
    tops = [path.partition("/")[0] for path, why in strays if why == _NO_PLACE and "/" in path]
    unread = Counter(top for top in tops if top not in read)
    if not unread:
        return []
    more = f" and {len(unread) - 1:,} more folders" if len(unread) > 1 else ""
    return [
        f"{unread.total():,} pictures in {unread.most_common(1)[0][0]}/{more} are no part of this "
        "dataset. If that is another download, ingest that folder too."
    ]


def _unclaimed(
    root: Folder, claimed: set[str], metadata: set[str]
) -> tuple[int, list[tuple[str, str]]]:
    """Of the files that no record claims, the number that are metadata, and the rest."""
    whole_folders = tuple(path for path in metadata if path.endswith("/"))
    count, strays = 0, []
    for prefix, folder in root.walk():
        count += len(folder.system)
        strays += [(f"{prefix}{name}/", reason) for name, reason in folder.unlisted.items()]
        for name in folder.files:
            path = prefix + name
            if path in claimed:
                continue
            if path in metadata or path.startswith(whole_folders):
                count += 1
            elif is_picture(name):
                strays.append((path, _NO_PLACE))
            elif name.lower().startswith(_PAPERWORK):
                count += 1
            else:
                strays.append((path, "not a kind of picture that motorpool reads"))
    return count, strays


def _rows(
    name: str, root: Path, vehicles: list[Vehicle]
) -> tuple[pd.DataFrame, list[tuple[str, str]]]:
    """The vehicles whose file is there, with ids and file sizes; and the others' reasons."""
    kept, extras, unusable = [], [], []
    in_picture = Counter(vehicle.path for vehicle in vehicles)
    seen: Counter[tuple[str, int]] = Counter()
    ids: set[str] = set()
    for vehicle in sorted(vehicles, key=lambda v: (v.path, v.box or (), v.raw_label or "")):
        place = vehicle.path, _instance(vehicle) if in_picture[vehicle.path] > 1 else 0
        try:
            row = schema.vehicle_id(name, vehicle.path, place[1] + seen[place])
            file = os.stat(f"{root}/{vehicle.path}")  # noqa: PTH116 (pathlib is four times slower)
        except UnicodeEncodeError:
            unusable.append((vehicle.path, "its name is not UTF-8; unpack it with its encoding"))
        except (FileNotFoundError, NotADirectoryError):
            unusable.append((vehicle.path, _MISSING))
        except (OSError, ValueError) as error:
            unusable.append((vehicle.path, f"cannot be read: {getattr(error, 'strerror', error)}"))
        else:
            if not stat.S_ISREG(file.st_mode):
                unusable.append((vehicle.path, "not a file"))
            elif row in ids:
                unusable.append((vehicle.path, "another file has its name, with accents recoded"))
            else:
                seen[place] += 1
                ids.add(row)
                kept.append(vehicle)
                extras.append((row, file.st_size, file.st_mtime_ns))
    rows = pd.DataFrame(extras, columns=["id", "bytes", "mtime_ns"]).assign(source=name)
    for field in fields(Vehicle):
        rows[field.name] = pd.Series([getattr(v, field.name) for v in kept], dtype=object)
    rows["official"] = rows["official"].map(
        lambda places: [(p.name, p.split, p.label) for p in places] or None
    )
    return rows, unusable


def _instance(vehicle: Vehicle) -> int:
    """A number for one of several vehicles in a picture, from its box or else its label.

    Counting them would hand an id, and its edits, to another vehicle when a row is added.
    """
    key = [float(side) for side in vehicle.box] if vehicle.box else vehicle.raw_label
    return int(digests.of_values(key)[:12], 16)


def _scanned(
    workspace: Workspace, name: str, root: Path, rows: pd.DataFrame, stored_boxes: bool
) -> tuple[pd.DataFrame, list[tuple[str, str]]]:
    if rows.empty:
        return rows.assign(note=None), []
    columns = ["id", "path", "bytes", "mtime_ns", "box"]
    found = scan(workspace, name, root, rows[columns], stored_boxes)
    rows = rows.assign(
        **{column: found[column] for column in ("width", "height", "digest", "phash", "box")}
    )
    notes = found["box"].isna().map({True: "box dropped", False: "box clipped"})
    rows["note"] = notes.where(found["clipped"].fillna(False).astype(bool))
    bad = found["problem"].notna()
    return rows[~bad], list(zip(rows["path"][bad], found["problem"][bad], strict=True))


def _printable(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")
