"""The `keypoints` column as NumPy arrays, and carrying points from one schema to another."""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from manifests.keypoints import KeypointSchema, Origin, State
from manifests.schema import BOX, KEYPOINTS, TEXT

STATES: tuple[State, ...] = get_args(State)
ORIGINS: tuple[Origin, ...] = get_args(Origin)
VISIBLE, HIDDEN, ABSENT, UNANNOTATED = range(4)
SOURCE, HUMAN, MODEL, NO_ORIGIN = range(4)

_WHEELS = ("front_wheel", "rear_wheel")
# By state. While one of two candidates is unannotated, the point may yet be visible.
_PREFERENCE = np.array([3, 1, 0, 2])


@dataclass(frozen=True)
class Points:
    """K points of each of N vehicles."""

    xy: NDArray[np.float32]
    """N x K x 2, with NaN where there is no position."""
    state: NDArray[np.uint8]
    """N x K indices into `STATES`."""
    origin: NDArray[np.uint8]
    """N x K indices into `ORIGINS`, or `NO_ORIGIN`."""

    @classmethod
    def blank(cls, rows: int, count: int) -> "Points":
        return cls(
            np.full((rows, count, 2), np.nan, np.float32),
            np.full((rows, count), UNANNOTATED, np.uint8),
            np.full((rows, count), NO_ORIGIN, np.uint8),
        )

    @classmethod
    def of(cls, column: pd.Series, schema: KeypointSchema) -> "Points":
        """From a `keypoints` column. A null row is all unannotated."""
        lists, count = _whole(column, KEYPOINTS), len(schema.points)
        points, has = cls.blank(len(lists), count), lists.is_valid().to_numpy(False)
        x, y, state, origin = lists.flatten().flatten()
        for axis, values in enumerate((x, y)):
            points.xy[has, :, axis] = values.to_numpy(False).reshape(-1, count)
        points.state[has] = _codes(state, STATES).reshape(-1, count)
        points.origin[has] = _codes(origin, ORIGINS).reshape(-1, count)
        return points

    def column(self) -> pd.api.extensions.ExtensionArray:
        fields = [
            *(pa.array(self.xy[..., axis].ravel(), from_pandas=True) for axis in (0, 1)),
            pa.array(STATES, TEXT).take(self.state.ravel()),
            pa.array([*ORIGINS, None], TEXT).take(self.origin.ravel()),
        ]
        points = pa.StructArray.from_arrays(fields, fields=list(KEYPOINTS.value_type))
        starts = np.arange(len(self) + 1, dtype=np.int32) * self.state.shape[1]
        return pd.arrays.ArrowExtensionArray(pa.ListArray.from_arrays(starts, points, KEYPOINTS))

    def __len__(self) -> int:
        return len(self.state)

    def __getitem__(self, which: Any) -> "Points":
        """Some rows, or `[rows, points]`."""
        return Points(self.xy[which], self.state[which], self.origin[which])

    def __setitem__(self, which: Any, other: "Points") -> None:
        self.xy[which], self.state[which], self.origin[which] = other.xy, other.state, other.origin

    @property
    def visible(self) -> NDArray[np.bool_]:
        return self.state == VISIBLE

    @property
    def annotated(self) -> NDArray[np.bool_]:
        """The points that losses and scores may use."""
        return self.state != UNANNOTATED

    @property
    def coco_flags(self) -> NDArray[np.uint8]:
        """2 if visible, 1 if hidden at a known position, else 0."""
        placed = (self.state == HIDDEN) & ~np.isnan(self.xy[..., 0])
        return (2 * self.visible + placed).astype(np.uint8)

    def converted(
        self, own: KeypointSchema, to: KeypointSchema, approximate: bool = False
    ) -> "Points":
        """These points, which are in the schema `own`, in the schema `to`."""
        result, rows = Points.blank(len(self), len(to.points)), np.arange(len(self))
        for k, name in enumerate(to.points):
            if candidates := own.giving(name, approximate):
                choice, facing = self[:, list(candidates)], 0
                if name in _WHEELS and len(candidates) == 2:
                    facing = self._facing(own)
                    if own.sees_through:
                        choice.state[choice.visible & (facing < 0)] = HIDDEN
                best = (3 * _PREFERENCE[choice.state] + facing).argmax(axis=1)
                result[:, k] = choice[rows, best]
        return result

    def _facing(self, own: KeypointSchema) -> Any:
        """For the left and the right flank: 1 if it faces the camera, -1 if not, 0 if unknown.

        A car that shows our left flank points to the picture's right.
        """
        front, rear = (self.xy[:, list(own.giving(wheel)), 0] for wheel in _WHEELS)
        facing = np.sign(np.nan_to_num(front - rear)) * (1, -1)
        return np.where((facing == 0) & (facing[:, ::-1] > 0), -1, facing)


def boxes(rows: pd.DataFrame) -> NDArray[np.float32]:
    """N x 4: each row's box, or its whole picture where it has none."""
    lists = _whole(rows["box"], BOX)
    found = np.zeros((len(rows), 4), np.float32)
    found[:, 2:] = rows[["width", "height"]]
    found[lists.is_valid().to_numpy(False)] = lists.flatten().to_numpy().reshape(-1, 4)
    return found


def _whole(column: pd.Series, kind: pa.DataType) -> pa.Array:
    array = pa.array(column, kind, from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _codes(words: pa.Array, choices: tuple[str, ...]) -> NDArray[np.uint8]:
    """Null becomes 3, which is `UNANNOTATED` and `NO_ORIGIN`."""
    return pc.index_in(words, pa.array(choices, TEXT)).fill_null(3).to_numpy().astype(np.uint8)
