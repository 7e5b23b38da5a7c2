"""From links between rows to each row's copy, group, twin and evidence."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from curation.duplicates import flags, links
from curation.duplicates.clusters import Clusters
from curation.duplicates.links import Link
from curation.duplicates.matching import matches
from curation.duplicates.scenes import places
from curation.duplicates.vehicles import first_of, same_vehicle
from curation.scan.fingerprints import Fingerprints

COLUMNS: tuple[str, ...] = ("id", "source", "path", "digest", "width", "height", "box")
COLUMNS += ("track", "drive", "camera", "frame", "keypoints")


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
    numbers = pd.Index(rows["id"]).get_indexer([each for pair in not_the_same for each in pair])
    apart = [(a, b) for a, b in numbers.reshape(-1, 2).tolist() if min(a, b) >= 0]

    blank = flags.blanks(prints)
    pairs = matches(prints, np.flatnonzero(~blank))
    scene, place = places(pairs, prints, vehicle)
    matched = links.of_matches(pairs, prints, vehicle, place)
    sets = links.sets_of_sources(rows, kinds)
    flag = flags.flags(rows, prints, blank, _joined(vehicle, matched), sets.values())
    reasons = [link for link in matched if flag[link.a] == flag[link.b]]
    reasons += links.of_sources(sets, flag == "")
    group = _groups(reasons, vehicle, photograph, apart)
    sides = [(photograph, vehicle), (scene, place), _in_video_frames(rows)]
    copy = _copies(reasons, vehicle, group, sides, apart)

    same_bytes = links.to_firsts(vehicle, links.IDENTICAL)
    same_bytes += links.to_firsts(photograph, links.PHOTOGRAPH)
    ids = rows["id"].array
    table = pd.DataFrame({"id": ids, "copy": ids.take(copy), "group": ids.take(group)})
    twins = _twins(same_bytes + reasons, copy.tolist(), group.tolist())
    table = table.join(twins.assign(twin=ids.take(twins["twin"])))
    table["flag"] = pd.Series(flag).where(flag != "")
    return table[table["twin"].notna() | table["flag"].notna()]


def _joined(vehicle: np.ndarray, reasons: list[Link]) -> np.ndarray:
    """For each row, the first that the links say is its vehicle, whatever the edits say."""
    clusters = Clusters(vehicle.tolist())
    for link in reasons:
        if link.one_vehicle:
            clusters.join(link.a, link.b)
    return np.array(clusters.names())


def _groups(
    reasons: list[Link], vehicle: np.ndarray, photograph: np.ndarray, apart: list[tuple[int, int]]
) -> np.ndarray:
    """Each row's group. A link gives way if it would join rows that are kept apart.

    Two vehicles of one photograph are not the same and yet belong together, so an edit parts only
    rows that were taken for one vehicle.
    """
    groups = Clusters(photograph.tolist())
    taken_for = _joined(vehicle, reasons) if apart else vehicle
    for a, b in apart:
        if taken_for[a] == taken_for[b] and photograph[a] != photograph[b]:
            groups.keep_apart(a, b)
    for link in reasons:
        groups.join(link.a, link.b)
    return np.array(groups.names())


def _in_video_frames(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Numbers for each row's moment of a video, and for its track."""
    moment = rows.groupby(["source", "drive", "camera", "frame"], dropna=False).ngroup()
    filmed = rows["frame"].notna() & rows["track"].notna()
    return np.where(filmed, moment, -1), np.where(filmed, rows["track"].factorize()[0], -1)


def _copies(
    reasons: list[Link],
    vehicle: np.ndarray,
    group: np.ndarray,
    sides: list[tuple[np.ndarray, np.ndarray]],
    apart: list[tuple[int, int]],
) -> np.ndarray:
    """Each row's copy.

    Each of `sides` gives the rows' views and their vehicles in those views. Rows of different
    vehicles in one view are never copies, directly or through others.
    """
    copies = Clusters(vehicle.tolist())
    for kind, (view, side) in enumerate(sides):
        several = pd.Series(side).groupby(view).transform("nunique") > 1
        for row in np.flatnonzero(several).tolist():
            copies.take_side(row, (kind, "view", view[row]), side[row])
    for a, b in apart:
        copies.keep_apart(a, b)
    for link in reasons:
        if link.evidence in links.COPIES and group[link.a] == group[link.b]:
            copies.join(link.a, link.b)
    return np.array(copies.names())


def _twins(reasons: list[Link], copy: list[int], group: list[int]) -> pd.DataFrame:
    """By row, its first link that held: to a copy if it has one, else to a group mate."""
    to_copy: dict[int, tuple[int, str, float | None]] = {}
    to_mate: dict[int, tuple[int, str, float | None]] = {}
    for a, b, evidence, score, _ in reasons:
        if group[a] == group[b]:
            twins = to_copy if evidence in links.COPIES and copy[a] == copy[b] else to_mate
            if twins is to_mate and evidence in links.COPIES:
                evidence = links.PHOTOGRAPH
            twins.setdefault(a, (b, evidence, score))
            twins.setdefault(b, (a, evidence, score))
    found = to_mate | to_copy
    table = pd.DataFrame(found.values(), list(found), ["twin", "evidence", "score"])
    return table.astype({"twin": int, "evidence": "str", "score": float})
