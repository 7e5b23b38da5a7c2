"""What runs train and test on: a manifest, or as `MANIFEST:SOURCE`, one source's rows of it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from manifests import digests, restored, schema
from manifests.crops import crops
from manifests.documents import did_you_mean
from manifests.errors import MotorpoolError
from manifests.headers import ManifestHeader
from manifests.keypoint_arrays import Points
from manifests.keypoints import KeypointSchema
from manifests.workspace import Workspace

_COLUMNS = (
    "id",
    "source",
    "path",
    "digest",
    "width",
    "height",
    "box",
    "box3d",
    "shares_picture",
    "make",
    "label",
    "split",
    "view",
    "track",
    "relabelled",
    "label_before",
    "prompt_queue",
    "prompt_run",
)
_OF_KEYPOINTS = ("keypoints", "occluded", "truncated")


@dataclass(frozen=True)
class Part:
    name: str
    header: ManifestHeader
    rows: pd.DataFrame
    """With `pixels`, which names what a model sees: the file's digest, and the crop if any."""
    _digests: dict[tuple[str, bool], str] = field(default_factory=dict)

    @cached_property
    def training(self) -> pd.DataFrame:
        """The `train` and `val` rows: all that a run may learn from or choose by."""
        return self.rows[self.rows["split"] != "test"].reset_index(drop=True)

    @cached_property
    def test(self) -> pd.DataFrame:
        return self.rows[self.rows["split"] == "test"].reset_index(drop=True)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """The classes that a run can learn here."""
        return tuple(sorted(self.rows["label"][self.rows["split"] == "train"].unique()))

    def training_digest(self, crop: str = "picture", with_makes: bool = False) -> str:
        """Of all that a model learns from."""
        if (crop, with_makes) not in self._digests:
            rows = seen(self.training, crop)
            columns = ["id", "pixels", "label", "split", *["make"] * with_makes]
            table = pa.table({name: pa.array(rows[name], schema.TEXT) for name in columns})
            self._digests[crop, with_makes] = digests.of_table(table)
        return self._digests[crop, with_makes]

    @property
    def keypoint_schema(self) -> KeypointSchema:
        """Of a manifest of keypoints."""
        assert self.header.keypoint_schema
        return self.header.keypoint_schema

    @cached_property
    def training_points(self) -> Points:
        return Points.of(self.training["keypoints"], self.keypoint_schema)

    @cached_property
    def points_digest(self) -> str:
        """Of all that a keypoint model learns from, which leaves out who placed each point."""
        points = self.training_points
        arrays = (np.nan_to_num(points.xy).astype("<f4"), points.state)
        return digests.of_values(
            self.training_digest(),
            self.keypoint_schema.points,
            self.keypoint_schema.flip_order,
            [digests.of_bytes(array.tobytes()) for array in arrays],
        )


def seen(rows: pd.DataFrame, crop: str) -> pd.DataFrame:
    """A part's rows, with the `pixels` of a model that crops so: null if it cannot see a row."""
    if crop == "box":
        return with_pixels(rows.assign(shares_picture=True))
    if crop == "unpack":
        corners = pc.binary_join(pa.array(rows["box3d"]).cast(pa.list_(pa.string())), ",")
        return rows.assign(pixels=rows["digest"] + "#" + corners.to_pandas().array, unpacked=True)
    return rows


def boxed(rows: pd.DataFrame) -> pd.DataFrame:
    """Any rows, with the `pixels` of a keypoint model, which sees the box and what is around it."""
    box = pc.binary_join(pa.array(rows["box"], schema.BOX).cast(pa.list_(pa.string())), ",")
    return rows.assign(pixels=rows["digest"] + "@" + box.fill_null("").to_pandas().array)


def with_pixels(rows: pd.DataFrame) -> pd.DataFrame:
    cuts = pd.Series({at: "@{},{},{},{}".format(*c) for at, c in crops(rows).items()}, dtype="str")
    return rows.assign(pixels=rows["digest"] + cuts.reindex(range(len(rows)), fill_value="").array)


@dataclass
class Parts:
    """Reads each manifest once, however many runs and cells use it."""

    workspace: Workspace
    _read: dict[str, Part] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Part:
        if name not in self._read:
            self._read[name] = self._part(name)
        return self._read[name]

    def has(self, name: str) -> bool:
        try:
            self[name]
        except MotorpoolError:
            return False
        return True

    def groups_of(self, ids: pd.Series) -> pd.Series:
        """Each id's group, always from one reading: another command may regroup meanwhile."""
        return ids.map(self._groups).astype("str").fillna(ids)

    @cached_property
    def _groups(self) -> pd.Series:
        return self.workspace.duplicates().set_index("id")["group"]

    def _part(self, name: str) -> Part:
        manifest, _, source = name.partition(":")
        if not source:
            header = self.workspace.manifest_header(manifest)
            columns = _COLUMNS + _OF_KEYPOINTS if header.keypoint_schema else _COLUMNS
            if manifest in restored.names(self.workspace):  # It has groups of its own.
                rows = self.workspace.manifest(manifest, (*columns, "group"))
                rows = rows.assign(restored=manifest)
            else:
                rows = self.workspace.manifest(manifest, columns)
            return Part(name, header, boxed(rows) if header.keypoint_schema else with_pixels(rows))
        whole = self[manifest]
        if source not in whole.header.credits:
            advice = did_you_mean(source, [*whole.header.credits])
            raise MotorpoolError(f"{manifest} has no rows of {source!r}. {advice}")
        return Part(name, whole.header, whole.rows[whole.rows["source"] == source])
