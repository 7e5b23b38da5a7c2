"""Manifests as the next `build` will make them, so that `status` can name the runs that an edit
has made stale without writing anything."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa

from curation import duplicates
from curation.keypoints import selection as keypoint_selection
from curation.keypoints.recipes import KeypointRecipe
from curation.recipes import selection
from curation.recipes.catalogue import catalogue
from curation.recipes.pool import Pool
from curation.recipes.recipe import Recipe
from manifests import parquet, schema
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace


@dataclass(frozen=True)
class _Foreseen(Workspace):
    tables: dict[str, pa.Table] = field(default_factory=dict, compare=False)

    def manifest(self, name: str, columns: Sequence[str] | None = None) -> pd.DataFrame:
        if name not in self.tables:
            return super().manifest(name, columns)
        return parquet.to_frame(self.tables[name].select(columns or schema.MANIFEST.names))


def foreseen(workspace: Workspace, names: Collection[str]) -> Workspace:
    """With today's rows for these manifests, unless that needs a new search for duplicates."""
    if not names or not duplicates.is_current(workspace):
        return workspace
    recipes, pool, tables = catalogue(workspace), Pool(workspace), {}
    for name in names:
        recipe = recipes.get(name)
        if not recipe or not set(recipe.every_source) <= pool.kinds.keys():
            continue
        try:
            if isinstance(recipe, Recipe):
                rows = selection.select(name, recipe, pool).rows
            elif isinstance(recipe, KeypointRecipe):
                points = keypoint_selection.schema_for(name, recipe, workspace)
                if points != workspace.manifest_header(name).keypoint_schema:
                    continue
                rows = keypoint_selection.select(recipe, points, pool).rows
            else:
                continue  # Edits change no published form.
        except MotorpoolError:
            continue  # `build` comes next, and says what is wrong.
        tables[name] = parquet.to_table(rows[rows["reason"].isna()], schema.MANIFEST)
    return _Foreseen(workspace.root, tables)
