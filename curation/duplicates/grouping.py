"""From links between rows to each row's copy, group, twin and evidence."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from curation.duplicates import flags, links
from curation.duplicates.clusters import Clusters
from curation.duplicates.links import Link
from curation.duplicates.matching import matches
from curation.duplicates.vehicles import first_of, same_vehicle
from curation.scan.fingerprints import Fingerprints

COLUMNS = ("id", "source", "path", "digest", "width", "height", "box", "raw_label", "track")


def find_duplicates(
    rows: pd.DataFrame,
    prints: Fingerprints,
    kinds: Mapping[str, str],
    not_the_same: Sequence[tuple[str, str]],
) -> pd.DataFrame:
    """The rows that have a twin or a flag, as in `schema.DUPLICATES`.

    `rows` has `COLUMNS`, is sorted by id and is indexed from 0. `kinds` is by source.
    """
    photograph = first_of(prints.picture[prints.row_frame])
    vehicle = same_vehicle(rows, photograph)
    alone = np.bincount(photograph[np.unique(vehicle)])[photograph] == 1
    numbers = pd.Index(rows["id"]).get_indexer([each for pair in not_the_same for each in pair])
    apart = [(a, b) for a, b in numbers.reshape(-1, 2).tolist() if min(a, b) >= 0]

    def join(reasons: list[Link]) -> tuple[np.ndarray, np.ndarray]:
        return _join(reasons, vehicle, photograph, alone, apart)

    blank = flags.blanks(prints)
    matched = links.of_matches(matches(prints, np.flatnonzero(~blank)), prints, alone)
    flag = flags.flags(rows, prints, blank, join(matched)[0])
    reasons = [link for link in matched if flag[link.a] == flag[link.b]]
    reasons += links.of_sources(rows[flag == ""], kinds)
    copy, group = join(reasons)

    same_bytes = links.to_firsts(vehicle, links.IDENTICAL)
    same_bytes += links.to_firsts(photograph, links.PHOTOGRAPH)
    ids = rows["id"].array
    table = pd.DataFrame({"id": ids, "copy": ids.take(copy), "group": ids.take(group)})
    twins = _twins(same_bytes + reasons, copy.tolist(), group.tolist())
    table = table.join(twins.assign(twin=ids.take(twins["twin"])))
    table["flag"] = pd.Series(flag).where(flag != "")
    return table[table["twin"].notna() | table["flag"].notna()]


def _join(
    reasons: list[Link],
    vehicle: np.ndarray,
    photograph: np.ndarray,
    alone: np.ndarray,
    apart: list[tuple[int, int]],
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's copy and group. A link gives way if it would join rows that are kept apart."""
    copies, groups = Clusters(vehicle.tolist()), Clusters(photograph.tolist())
    for row in np.flatnonzero(~alone).tolist():
        copies.take_side(row, photograph[row], vehicle[row])
    for pair in apart:
        if photograph[pair[0]] != photograph[pair[1]]:
            for row in pair:
                groups.take_side(row, pair, row)
    for a, b, evidence, _ in reasons:
        if groups.join(a, b) and evidence in links.COPIES:
            copies.join(a, b)
    return np.array(copies.names()), np.array(groups.names())


def _twins(reasons: list[Link], copy: list[int], group: list[int]) -> pd.DataFrame:
    """By row, its first link that held: to a copy if it has one, else to a group mate."""
    to_copy: dict[int, tuple[int, str, float | None]] = {}
    to_mate: dict[int, tuple[int, str, float | None]] = {}
    for a, b, evidence, score in reasons:
        if group[a] == group[b]:
            twins = to_copy if evidence in links.COPIES and copy[a] == copy[b] else to_mate
            if twins is to_mate and evidence in links.COPIES:
                evidence = links.PHOTOGRAPH
            twins.setdefault(a, (b, evidence, score))
            twins.setdefault(b, (a, evidence, score))
    found = to_mate | to_copy
    table = pd.DataFrame(found.values(), list(found), ["twin", "evidence", "score"])
    return table.astype({"twin": int, "evidence": "str", "score": float})
