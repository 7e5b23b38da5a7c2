"""What a manifest is made from, as digests. It is built again only when they change."""

from collections import defaultdict
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

import curation
from curation import edits
from curation.edits import history
from curation.recipes.catalogue import AnyRecipe, is_published
from manifests import digests, parquet, proposals, schema
from manifests.headers import DuplicatesHeader
from manifests.workspace import Workspace


class Inputs:
    """Of a workspace whose duplicates are up to date."""

    def __init__(self, workspace: Workspace) -> None:
        self._rows = digests.of_values(
            _code(),
            workspace.settings().seed,
            [
                (h.name, h.kind, h.digest, h.credit.title, repr(h.keypoint_schema))
                for h in workspace.sources().values()
            ],
            parquet.read_header(workspace.duplicates_file, DuplicatesHeader).digest,
        )
        self._names = digests.of_files([workspace.taxonomy_file, proposals.views_file(workspace)])
        self._edits = _edits_by_source(workspace)

    def of(self, recipe: AnyRecipe) -> str:
        """Two digests: of what decides its rows' splits, and of what else decides their labels."""
        labels = [self._names, *map(self._edits.get, recipe.every_source)]
        splits = digests.of_values(self._rows, recipe.model_dump(mode="json"))
        return f"{splits} {digests.of_values(None if is_published(recipe) else labels)}"


def same_splits(one: str, other: str) -> bool:
    return one.partition(" ")[0] == other.partition(" ")[0]


def _edits_by_source(workspace: Workspace) -> dict[str, str]:
    """A digest of the edits that hold on each source's rows, or on their copies in any other."""
    if not (holding := edits.holding(workspace)):
        return {}
    vouched = history.vouched(edits.read(workspace))
    shown_in = _sources_of_copies(workspace, [edit.id for edit in holding])
    texts = defaultdict(list)
    for edit in holding:
        for source in shown_in.get(edit.id) or [history.source_of(edit.id)]:
            texts[source].append(edit.text + " vouched" * (edit.key in vouched))
    return {name: digests.of_bytes("\n".join(sorted(own)).encode()) for name, own in texts.items()}


def _sources_of_copies(workspace: Workspace, ids: list[str]) -> dict[str, set[str]]:
    twins = parquet.read(workspace.duplicates_file, schema.DUPLICATES, ["id", "copy"])
    copies = twins["copy"].filter(pc.is_in(twins["id"], pa.array(ids, schema.TEXT)))
    twins = twins.filter(pc.is_in(twins["copy"], copies.combine_chunks()))
    by_copy, by_row = defaultdict[str, set[str]](set), {}
    for row, copy in zip(twins["id"].to_pylist(), twins["copy"].to_pylist(), strict=True):
        by_copy[copy].add(history.source_of(row))
        by_row[row] = by_copy[copy]
    return by_row


@cache
def _code() -> list[str]:
    return [digests.of_code(Path(file).parent) for file in (curation.__file__, schema.__file__)]
