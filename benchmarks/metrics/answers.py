"""Test rows beside a model's ranked answers, which are class names and never indices."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from manifests.schema import TEXT

NO_ANSWER = "(no answer)"


@dataclass(frozen=True)
class Slice:
    rows: int
    top1: float


def answered(rows: pd.DataFrame, predictions: pa.Table) -> pd.DataFrame:
    """`rows` with `predictions`, which has one row for each of them: null where there is no answer.

    `rank` is the truth's place among the answers, from 1, and infinite if it is not among them.
    """
    ranked, sure = (predictions[name].combine_chunks() for name in ("labels", "confidences"))
    owner = pc.list_parent_indices(ranked).to_numpy()
    place = np.arange(len(owner)) - np.searchsorted(owner, owner) + 1
    hits = np.asarray(pc.equal(ranked.flatten(), pa.array(rows["label"], TEXT).take(owner)))
    rank = np.full(len(rows), np.inf)
    np.minimum.at(rank, owner[hits], place[hits])
    return rows.assign(
        labels=pd.arrays.ArrowExtensionArray(ranked),
        confidences=pd.arrays.ArrowExtensionArray(sure),
        predicted=pc.list_element(ranked, 0).fill_null(NO_ANSWER).to_pandas().array,
        confidence=pc.list_element(sure, 0).to_numpy(zero_copy_only=False),
        rank=rank,
        correct=rank == 1,
    )


def among(ids: pd.Series, others: pd.Series | pa.ChunkedArray) -> np.ndarray:
    """`isin`, which pandas does one value at a time."""
    known = others if isinstance(others, pa.ChunkedArray) else pa.array(others, TEXT)
    return np.asarray(pc.is_in(pa.array(ids, TEXT), known))


def sliced(rows: pd.DataFrame, column: str) -> dict[str, Slice]:
    """Accuracy by the values of `column`. A row that has none is in no slice."""
    codes, names = pd.factorize(rows[column], sort=True)
    sizes, right = (np.bincount(codes + 1, by)[1:] for by in (None, rows["correct"].to_numpy()))
    return {
        name: Slice(int(n), float(k / n)) for name, n, k in zip(names, sizes, right, strict=True)
    }


def by_track(rows: pd.DataFrame) -> Slice | None:
    """Each track answers once, with the class whose confidences over its pictures add up highest.

    Without confidences, each picture has one vote. None unless some track has several pictures.
    """
    if not rows["track"].dropna().duplicated().any():
        return None
    rows = rows[rows["track"].notna()]
    track = rows.groupby(["source", "track", "label"]).ngroup().to_numpy()
    if (count := int(track.max()) + 1) == len(rows):
        return None
    if rows["confidence"].isna().all():
        owner, answer, weight = np.arange(len(rows)), rows["predicted"].array, np.ones(len(rows))
    else:
        ranked = pa.array(rows["labels"])
        owner = pc.list_parent_indices(ranked).to_numpy()
        answer = pc.list_flatten(ranked).to_pandas().array
        weight = pc.list_flatten(pa.array(rows["confidences"])).fill_null(0).to_numpy()
    votes = pd.DataFrame(
        {"track": track[owner], "answer": answer, "right": answer == rows["label"].array[owner]}
    ).assign(weight=weight.astype(float))
    votes = votes[votes["answer"] != NO_ANSWER]
    totals = votes.groupby(["track", "answer", "right"], as_index=False)["weight"].sum()
    chosen = totals.sort_values("weight", ascending=False, kind="stable").drop_duplicates("track")
    return Slice(count, int(chosen["right"].sum()) / count)
