"""What must hold of a bundle, since the rest of motorpool trusts a manifest."""

import re
from collections.abc import Iterator
from typing import Any, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from manifests.errors import MotorpoolError
from manifests.headers import ManifestHeader
from manifests.keypoints import Origin, State
from manifests.pictures import MAX_PIXELS
from manifests.schema import ID_DIGITS, SPLITS, TEXT, VIEWS
from manifests.workspace import NAME_PATTERN

MATE = "shares a group with a published row"
"""The `reason` of a row that holds only digests."""
MAX_TEXT = 4096

# A terminal obeys these. Tabs and line ends are left, since a source's label may hold them.
_CONTROLS = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]"
_DIGEST = "^[0-9a-f]{64}$"
_NEEDED: tuple[str, ...] = ("id", "source", "path", "digest", "width", "height", "bytes")
_NEEDED += ("label", "split", "copy", "group", "shares_picture")
_LENGTHS = {"box": 4, "frame_box": 4, "box3d": 16, "viewpoint": 3}


def check(header: ManifestHeader, table: pa.Table, refusal: str) -> None:
    """Raise an error that starts with `refusal` at the first fault."""
    for name in (header.name, *header.credits):
        if not re.fullmatch(NAME_PATTERN, name):
            raise MotorpoolError(f"{refusal}: {name[:100]!r} cannot name a manifest or a source.")
    if (header.level == "keypoints") != bool(header.keypoint_schema):
        raise MotorpoolError(f"{refusal}: its level does not fit its keypoint schema.")
    rows = table.filter(table["reason"].is_null())
    if not len(rows):
        raise MotorpoolError(f"{refusal}: it has no rows.")
    for part, faults in ((table, _of_texts(table)), (rows, _of_rows(header, rows))):
        for column, cause, wrong in faults:
            if (at := pc.index(_flags(wrong), True).as_py()) >= 0:
                value = repr(part[column][at].as_py())[:100]
                raise MotorpoolError(f"{refusal}: in row {at + 1:,}, `{column}` {cause}: {value}.")


def refuse_controls(values: Any, where: object) -> None:
    """In any text of some JSON."""
    waiting = [values]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += [*value, *value.values()] if isinstance(value, dict) else value
        elif isinstance(value, str) and re.search(_CONTROLS, value):
            raise MotorpoolError(f"{where} has a control character in {value[:100]!r}.")


def _of_texts(table: pa.Table) -> Iterator[tuple[str, str, Any]]:
    for name in (field.name for field in table.schema if field.type == TEXT):
        long = pc.greater(pc.binary_length(table[name]), MAX_TEXT)
        yield name, f"is over the limit of {MAX_TEXT:,} bytes", long
        yield name, "has a control character", pc.match_substring_regex(table[name], _CONTROLS)
    for name in ("digest", "group_digest"):
        yield name, "is not a SHA-256", _unlike(table[name], _DIGEST)
    yield "phash", "is not a hash", _unlike(table["phash"], "^[0-9a-f]{16}$")


def _of_rows(header: ManifestHeader, rows: pa.Table) -> Iterator[tuple[str, str, Any]]:
    for name in _NEEDED:
        yield name, "is empty", rows[name].is_null()
    yield "source", "has no terms of use", _outside(rows["source"], header.credits)
    yield "label", "is not one of the classes", _outside(rows["label"], header.classes)
    yield "split", "is not a split", _outside(rows["split"], SPLITS)
    yield "view", "is not a view", _outside(rows["view"], VIEWS)
    # An export names files after ids.
    ids, tail = rows["id"], -ID_DIGITS - 1
    yield "id", "is not an id", _unlike(ids, f"-[0-9a-f]{{{ID_DIGITS}}}$")
    named = pc.utf8_slice_codeunits(ids, 0, tail)
    yield "id", "is not of its source", pc.not_equal(named, rows["source"])
    yield "id", "is repeated or out of order", np.r_[False, pc.less_equal(ids[1:], ids[:-1])]
    width, height = (rows[side].to_numpy().astype(np.int64) for side in ("width", "height"))
    unreal = (np.minimum(width, height) < 1) | (width * height > MAX_PIXELS)
    yield "width", "and `height` are not a picture's", unreal
    for name, length in _LENGTHS.items():
        lengths = pc.list_value_length(rows[name])
        yield name, f"is not {length} numbers", pc.not_equal(lengths, length)
    yield "box", "is not in its picture", _is_astray(rows["box"], np.stack([width, height], 1))
    yield "frame_box", "is not in a frame", _is_astray(rows["frame_box"], np.full((1, 2), 2**16))
    lone = pc.xor(rows["frame"].is_valid(), rows["frame_box"].is_valid())
    yield "frame", "goes with `frame_box`", lone
    yield "frame", "is negative", pc.less(rows["frame"], 0)
    if header.keypoint_schema:
        yield from _of_points(rows["keypoints"], len(header.keypoint_schema.points))


def _of_points(lists: pa.ChunkedArray, count: int) -> Iterator[tuple[str, str, Any]]:
    lengths = pc.list_value_length(lists).fill_null(0)
    yield "keypoints", f"is not {count} points", pc.not_equal(lengths, count)
    x, y, state, origin = pc.list_flatten(lists).flatten()
    placed = np.isfinite(x.to_numpy()) & np.isfinite(y.to_numpy())
    wrong = np.asarray(_outside(state.fill_null(""), get_args(State)))
    wrong = wrong | np.asarray(_outside(origin, get_args(Origin)))
    wrong |= np.asarray(pc.equal(state, "visible").fill_null(False)) & ~placed
    yield "keypoints", "has a point that makes no sense", wrong.reshape(-1, count).any(axis=1)


def _is_astray(boxes: pa.ChunkedArray, sizes: np.ndarray) -> np.ndarray:
    """Loosely, since a box around keypoints may pass its picture's edge."""
    sides = np.stack([pc.list_element(boxes, at).to_numpy() for at in range(4)], 1)
    near = (np.abs(sides) <= 2 * np.tile(sizes, 2)).all(axis=1) & (sides[:, 2:] > 0).all(axis=1)
    return np.asarray(boxes.is_valid()) & ~near


def _outside(column: pa.ChunkedArray, allowed: Any) -> pa.ChunkedArray:
    return pc.and_(column.is_valid(), pc.invert(pc.is_in(column, pa.array([*allowed], TEXT))))


def _unlike(column: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.invert(pc.match_substring_regex(column, pattern))


def _flags(wrong: Any) -> Any:
    return pa.array(wrong) if isinstance(wrong, np.ndarray) else wrong
