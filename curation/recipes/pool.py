"""Every vehicle of a workspace in one table, from which each recipe takes its rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curation import edits, taxonomy
from curation.recipes import corrections, splits
from manifests.workspace import Workspace


@dataclass
class Pool:
    """Its frames are sorted by id and indexed by position, and computed when first asked for."""

    workspace: Workspace

    @cached_property
    def kinds(self) -> dict[str, str]:
        return {name: header.kind for name, header in self.workspace.sources().items()}

    @cached_property
    def seed(self) -> int:
        return self.workspace.settings().seed

    @cached_property
    def raw(self) -> pd.DataFrame:
        """The sources' rows, with their duplicates.

        `copy_at` and `group_at` are the positions of the rows that `copy` and `group` name.
        """
        rows = self.workspace.vehicles()
        if not rows["id"].is_monotonic_increasing:
            rows = rows.sort_values("id", ignore_index=True)
        twins = self.workspace.duplicates()
        ids = pa.array(rows["id"])
        asked = pd.concat([twins[column] for column in ("id", "copy", "group")])
        places = pc.index_in(pa.array(asked, ids.type), ids).to_numpy(zero_copy_only=False)
        at, *firsts = np.split(places.astype(np.int64), 3)
        for column, first in zip(("copy", "group"), firsts, strict=True):
            positions = np.arange(len(rows))
            positions[at] = first
            rows[f"{column}_at"] = positions
            rows[column] = rows["id"].array.take(positions)
        rows["flag"] = pd.Series(twins["flag"].array, index=at)
        shared = rows[["source", "path"]].take(at).duplicated(keep=False)
        rows["shares_picture"] = rows.index.isin(shared.index[shared])
        rows["key"] = splits.id_keys(rows["id"])
        return rows

    @cached_property
    def as_published(self) -> pd.DataFrame:
        """Named by the shipped taxonomy alone."""
        return taxonomy.name_vehicles(self.raw, taxonomy.load(None), self.kinds)

    @cached_property
    def corrected(self) -> pd.DataFrame:
        """Named with the user's aliases, then edited."""
        names = taxonomy.load(self.workspace.taxonomy_file)
        if self.workspace.taxonomy_file.exists():
            rows = taxonomy.name_vehicles(self.raw, names, self.kinds)
        else:
            rows = self.as_published
        return corrections.apply(rows, edits.read(self.workspace), names, self.workspace.edits_file)
