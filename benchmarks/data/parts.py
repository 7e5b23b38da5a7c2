"""What runs train and test on: a manifest, or as `MANIFEST:SOURCE`, one source's rows of it."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from manifests import digests, parquet, schema
from manifests.crops import crops
from manifests.documents import did_you_mean
from manifests.errors import MotorpoolError
from manifests.headers import ManifestHeader
from manifests.workspace import Workspace

_COLUMNS = ("id", "source", "path", "digest", "box", "shares_picture", "label", "split")


@dataclass(frozen=True)
class Part:
    name: str
    header: ManifestHeader
    rows: pd.DataFrame
    """With `pixels`, which names what a model sees: the file's digest, and the crop if any."""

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

    @cached_property
    def training_digest(self) -> str:
        content = self.training[["id", "label", "split"]].assign(digest=self.training["pixels"])
        return digests.of_table(parquet.to_table(content, schema.MANIFEST))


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
            rows = self.workspace.manifest(manifest, _COLUMNS)
            cuts = pd.Series(
                {at: "@{},{},{},{}".format(*c) for at, c in crops(rows).items()}, dtype="str"
            )
            pixels = rows["digest"] + cuts.reindex(rows.index, fill_value="")
            return Part(name, header, rows.assign(pixels=pixels))
        whole = self[manifest]
        if source not in whole.header.credits:
            advice = did_you_mean(source, [*whole.header.credits])
            raise MotorpoolError(f"{manifest} has no rows of {source!r}. {advice}")
        return Part(name, whole.header, whole.rows[whole.rows["source"] == source])
