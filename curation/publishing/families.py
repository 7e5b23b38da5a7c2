"""`families.parquet`: which pictures belong together, across own sources and restored manifests.

Two people may give one id to different pictures, or two ids to one, so it goes by digest.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from curation import edits
from curation.publishing import placing
from curation.scan.fingerprints import fingerprints
from manifests import digests, parquet, restored
from manifests.errors import MotorpoolError
from manifests.headers import DuplicatesHeader, Header
from manifests.workspace import Workspace

SCANNED = "restored."
"""Before a restored manifest's name, the source that its fingerprints are cached under."""


@dataclass(frozen=True)
class _WithRestored(Workspace):
    """The workspace as the search sees it, where each restored manifest is one more source."""

    def roots(self) -> dict[str, Path]:
        return super().roots() | {SCANNED + name: self.root for name in restored.names(self)}


def is_current(workspace: Workspace) -> bool:
    file = restored.families_file(workspace)
    if not restored.names(workspace):
        return True
    with suppress(MotorpoolError, FileNotFoundError):
        return parquet.read_header(file, Header).inputs == _inputs(workspace)
    return False


def update(workspace: Workspace) -> None:
    """Of a workspace whose duplicates and restored manifests are up to date."""
    if not (names := restored.names(workspace)):
        restored.families_file(workspace).unlink(missing_ok=True)
    if is_current(workspace):
        return
    own = workspace.vehicles(["id", "digest"])
    links = [_of_groups(workspace.duplicates(), own), _of_search(workspace, own)]
    for name in names:
        columns = ["digest", "group_digest", "here"]
        rows = parquet.to_frame(
            parquet.read(restored.file(workspace, name), placing.STORED, columns)
        )
        links += [rows[["digest", other]].set_axis(["a", "b"], axis=1) for other in columns[1:]]
    table = parquet.to_table(_joined(pd.concat(links)), restored.FAMILIES)
    header = Header(inputs=_inputs(workspace), digest=digests.of_table(table))
    parquet.write(restored.families_file(workspace), table, header)


def _inputs(workspace: Workspace) -> str:
    return digests.of_values(
        digests.of_files([Path(__file__)]),
        parquet.read_header(workspace.duplicates_file, DuplicatesHeader).inputs,
        [restored.header(workspace, name).digest for name in restored.names(workspace)],
    )


def _of_groups(twins: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    digest = rows.set_index("id")["digest"]
    return pd.DataFrame({"a": digest[twins["id"]].array, "b": digest[twins["group"]].array})


def _of_search(workspace: Workspace, own: pd.DataFrame) -> pd.DataFrame:
    """Search all pictures for copies, unless one party has had them all, and so has done that."""
    theirs = {name: workspace.manifest(name, ["digest"]) for name in restored.names(workspace)}
    parties = [each["digest"] for each in (own, *theirs.values())]
    if max(each.nunique() for each in parties) == pd.concat(parties).nunique():
        return pd.DataFrame({"a": [], "b": []}, dtype="str")
    from curation.duplicates.grouping import COLUMNS, find_duplicates  # numba is slow to import.

    every, roots = [workspace.vehicles(COLUMNS)], workspace.roots()
    kinds = {name: header.kind for name, header in workspace.sources().items()}
    for name in theirs:
        rows, source = workspace.manifest(name, COLUMNS), SCANNED + name
        rows = rows[~rows["digest"].isin(pd.concat(each["digest"] for each in every))]
        root = rows["source"].map({each: f"{root}/" for each, root in roots.items()}).astype("str")
        ids, paths = f"{source}/" + rows["id"], root + rows["path"]
        every.append(rows.assign(id=ids, path=paths, source=source, track=None))
        kinds[source] = SCANNED
    rows = pd.concat(every).sort_values("id", ignore_index=True)
    prints = fingerprints(_WithRestored(workspace.root), rows)
    return _of_groups(find_duplicates(rows, prints, kinds, edits.not_the_same(workspace)), rows)


def _joined(links: pd.DataFrame) -> pd.DataFrame:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = links[links["a"] != links["b"]].dropna()
    ends, pictures = pd.factorize(pd.concat([links["a"], links["b"]]), sort=True)
    graph = coo_array((np.ones(len(links), bool), ends.reshape(2, -1)), (len(pictures),) * 2)
    family = connected_components(graph, directed=False)[1] if len(links) else []
    return pd.DataFrame({"digest": pictures, "family": family})
