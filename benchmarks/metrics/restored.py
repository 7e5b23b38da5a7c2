"""Leaks and groups where restored manifests are about, whose ids mean nothing to the workspace.

A restored manifest against itself keeps its published groups, and so its published scores. Across
manifests, pictures are compared by family, which goes by digest and never by id.
"""

from functools import cached_property

import numpy as np
import pandas as pd

from benchmarks.data.parts import Parts
from manifests import parquet, restored


def home_of(rows: pd.DataFrame) -> str | None:
    """The restored manifest that some rows of a part are from, if they are from one."""
    return next(iter(rows["restored"].dropna()[:1]), None) if "restored" in rows else None


def groups_of(rows: pd.DataFrame, parts: Parts) -> pd.Series:
    """The group of each of some rows of a part."""
    return rows["group"] if home_of(rows) else parts.groups_of(rows["id"])


class Kin:
    """The pictures that are akin to those that a model trained on."""

    def __init__(self, trained: pd.DataFrame, parts: Parts) -> None:
        self._trained, self._parts = trained, parts

    def leaked(self, rows: pd.DataFrame) -> np.ndarray:
        """What the workspace's own groups cannot tell of `rows`, which are from one part."""
        home = home_of(rows)
        if home in self._homes:
            published = self._parts[home].training
            seen = published["group"][published["id"].isin(self._trained["id"])]
            return rows["group"].isin(seen).to_numpy()
        if home is None and not self._homes and self.is_own:
            return np.zeros(len(rows), bool)
        return rows["digest"].isin(self._relatives).to_numpy()

    @cached_property
    def _homes(self) -> set[str]:
        """The restored manifests that have all that it trained on among their training rows."""
        names = filter(self._parts.has, restored.names(self._parts.workspace))
        return {name for name in names if self._is_among(self._parts[name].training)}

    @cached_property
    def is_own(self) -> bool:
        return self._is_among(self._parts.workspace.vehicles(["id", "digest"]))

    @cached_property
    def _relatives(self) -> pd.Series:
        file = restored.families_file(self._parts.workspace)
        known = parquet.to_frame(parquet.read(file, restored.FAMILIES))
        seen = known["family"][known["digest"].isin(self._trained["digest"])]
        return known["digest"][known["family"].isin(seen)]

    def _is_among(self, rows: pd.DataFrame) -> bool:
        return len(self._trained[["id", "digest"]].merge(rows[["id", "digest"]])) == len(
            self._trained
        )
