"""Every vehicle of a workspace in one table, from which each recipe takes its rows."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curation import edits, taxonomy
from curation.edits import outcome
from curation.edits.agreement import Agreement
from curation.edits.values import Values
from curation.recipes import corrections, splits
from manifests import keypoints, parquet, proposals, schema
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
        ids, twins = pa.array(rows["id"]), parquet.to_frame(schema.DUPLICATES.empty_table())
        if self.workspace.duplicates_file.exists():
            twins = self.workspace.duplicates()
        asked = pd.concat([twins[column] for column in ("id", "copy", "group")])
        places = pc.index_in(pa.array(asked, ids.type), ids).to_numpy(zero_copy_only=False)
        # Edits are added between an ingest and the next dedupe too, when rows may be gone.
        there = ~np.isnan(places.reshape(3, -1)).any(axis=0)
        twins, (at, *firsts) = twins[there], places.reshape(3, -1)[:, there].astype(np.int64)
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
    def names(self) -> taxonomy.Taxonomy:
        return taxonomy.load(self.workspace.taxonomy_file)

    @cached_property
    def named(self) -> pd.DataFrame:
        """Named with the user's aliases too."""
        if self.workspace.taxonomy_file.exists():
            return taxonomy.name_vehicles(self.raw, self.names, self.kinds)
        return self.as_published

    @cached_property
    def judge(self) -> outcome.Judge:
        schemas = {name: h.keypoint_schema for name, h in self.workspace.sources().items()}
        values = Values(self.names, self.named, schemas)
        return outcome.Judge(edits.read(self.workspace), values, self.workspace.edits_file)

    @cached_property
    def touched(self) -> dict[int, list[outcome.Row]]:
        return outcome.touched(self.named, [*self.judge.lines])

    @cached_property
    def verdicts(self) -> list[tuple[outcome.Row, outcome.Verdict]]:
        return [pair for copies in self.touched.values() for pair in self.judge.verdicts(copies)]

    @cached_property
    def _viewed(self) -> pd.DataFrame:
        """With a model's views where the source gives none. Edits go on top."""
        return proposals.with_views(self.workspace, self.named)

    @cached_property
    def corrected(self) -> pd.DataFrame:
        """Named, then edited. `corrections.apply` lists the columns that this adds."""
        return corrections.apply(self._viewed, self.verdicts, Agreement())

    @cached_property
    def point_edits(self) -> dict[str, dict[str, keypoints.Point]]:
        """The keypoints that edits set, by id and name. `corrected` keeps the source's own."""
        return corrections.points(self.verdicts)

    def under(self, agreement: Agreement) -> pd.DataFrame:
        """`corrected`, with the labellers' answers counted by another rule."""
        if agreement == Agreement():
            return self.corrected
        return corrections.apply(self._viewed, self.verdicts, agreement)

    def about(self, ids: Collection[str]) -> "Pool":
        """The same rows, with the edits that the log now has on these and their copies alone."""
        pool = Pool(self.workspace)
        pool.named, pool.names = self.named, self.names
        pool.touched = outcome.touched(self.named, list(ids))
        return pool
