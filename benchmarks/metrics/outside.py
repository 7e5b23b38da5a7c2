"""Scoring someone else's classifier, from a CSV file of its answers."""

import re
import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.data.parts import Part, Parts
from benchmarks.metrics import answers
from benchmarks.metrics.cells import Scored
from benchmarks.metrics.classifiers import Model, judged
from benchmarks.metrics.leaks import Exposure
from benchmarks.training.runs import TOP
from manifests import cells, spreadsheets
from manifests.errors import MotorpoolError
from manifests.schema import TEXT

_LABELS, _CONFIDENCES = (
    [name, *(f"{name}_{rank}" for rank in range(2, TOP + 1))] for name in ("label", "confidence")
)


def score(
    path: Path, test: Part, trained_on: Part | None, parts: Parts, threshold: float | None = None
) -> Scored:
    """With `trained_on`, it is scored as a run that trained there would be."""
    table = spreadsheets.read(path, ["id", "label"], [*_LABELS[1:], *_CONFIDENCES])
    _check_ids(table, path, test, parts)
    _check_ranks(table, path)
    known = {*test.header.classes, *(trained_on.classes if trained_on else ())}
    labels = np.column_stack([_classes(table, column, known, path) for column in _LABELS])
    given = table[_LABELS].notna().to_numpy()
    ends, blank = pa.array(np.r_[0, given.sum(axis=1).cumsum()], pa.int32()), pa.array(~given[:, 0])
    columns = {
        "labels": pa.array(labels[given], TEXT),
        "confidences": pa.array(_confidences(table, path)[given], pa.float32(), from_pandas=True),
    }
    ranked = pa.table(
        {k: pa.ListArray.from_arrays(ends, v, mask=blank) for k, v in columns.items()}
    )

    rows, model = test.test, Model(None, trained_on, None, None, int(given.sum(1).max(initial=1)))
    if trained_on:
        trained = trained_on.training
        model = replace(model, exposure=Exposure(trained, parts))
        if trained_on.header.level == test.header.level:
            model = replace(model, sizes=trained["label"].value_counts())
            rows = rows[rows["label"].isin(trained_on.classes)]
            if test.header.level == "source":  # One source's class `001` is not another's.
                rows = rows[rows["source"].isin(trained["source"].unique())]
    at = pd.Index(table["id"]).get_indexer(rows["id"])
    rows = answers.answered(rows, ranked.take(pa.array(at, mask=at < 0)))
    if rows["correct"].equals(rows["predicted"] != answers.NO_ANSWER):
        _refuse_the_truth(path)
    scored = judged(model, test, rows, parts, threshold)

    notes = []
    if others := int((~answers.among(table["id"], test.test["id"])).sum()):
        notes.append(f"{others:,} lines are not about test rows, and were passed over.")
    strange = rows["predicted"][~rows["predicted"].isin([*known, answers.NO_ANSWER])]
    if len(strange):
        examples = ", ".join(map(repr, strange.value_counts().index[:5]))
        notes.append(
            f"{len(strange):,} answers name no class of {test.name}, so are wrong: {examples}."
        )
    return replace(scored, cell=replace(scored.cell, notes=tuple(notes)))


def _check_ids(table: pd.DataFrame, path: Path, test: Part, parts: Parts) -> None:
    """An id is known if the manifest holds its row or, perhaps since an edit, leaves it out."""
    ids, manifest = table["id"], test.name.partition(":")[0]
    if ids.isna().any():
        raise MotorpoolError(f"{path}, line {ids.isna().idxmax()}: the row has no id.")
    if len(again := ids[ids.duplicated()]):
        raise MotorpoolError(
            f"{path}, line {again.index[0]}: the id {again.iloc[0]!r} is repeated from line "
            f"{(ids == again.iloc[0]).idxmax()}.\nGive each id one line, with any further "
            "answers in the columns label_2 to label_5."
        )
    known = pd.concat([parts[manifest].rows["id"], parts.workspace.left_out(manifest)["id"]])
    if len(unknown := ids[~answers.among(ids, known)]):
        more = f", nor are {len(unknown) - 1:,} more" if len(unknown) > 1 else ""
        raise MotorpoolError(
            f"{path}, line {unknown.index[0]}: the id {unknown.iloc[0]!r} is unknown: it is not in "
            f"{manifest}{more}.\nUse the ids of `motorpool export {manifest} DEST --format csv`."
        )


def _refuse_the_truth(path: Path) -> None:
    """An export's `label` is the truth, so one with a column of answers added would score 100%."""
    names = ("prediction", "predictions", "predicted", "pred", "predicted_label", "pred_label")
    table = spreadsheets.read(path, ["id"], names)
    if found := [name for name in names if table[name].notna().any()]:
        raise MotorpoolError(
            f"{path} has the true classes under label, and also a column {found[0]}.\n"
            f"Delete label, and give {found[0]} its name."
        )


def _check_ranks(table: pd.DataFrame, path: Path) -> None:
    given = table[_LABELS].notna().to_numpy()
    for row, rank in np.argwhere(given[:, 1:] & ~given[:, :-1])[:1]:
        raise MotorpoolError(
            f"{path}, line {table.index[row]}: there is a {_LABELS[rank + 1]} but no "
            f"{_LABELS[rank]}.\nGive the answers in order, the likeliest first."
        )


def _classes(table: pd.DataFrame, column: str, known: set[str], path: Path) -> np.ndarray:
    """A column's answers, spelt as the classes are if only case and separators differ."""
    said = table[column]
    spelt: dict[str, list[str]] = {}
    for name in known:
        spelt.setdefault(_key(name), []).append(name)
    strange = said[said.notna() & ~said.isin(known)].drop_duplicates()
    near = zip(strange, (spelt.get(_key(name), []) for name in cells.whole(strange)), strict=True)
    respelt = said.map({name: found[0] for name, found in near if len(found) == 1})
    said = respelt.astype("str").fillna(said)
    unknown = said[said.notna() & ~said.isin(known)]
    spreadsheets.refuse_dates(unknown.to_frame(column), column, path)
    if len(unknown) == said.count() > 0 and unknown.str.fullmatch(r"\d+(\.0)?").all():
        raise MotorpoolError(
            f"{path}, line {unknown.index[0]}, column {column}: {unknown.iloc[0]!r} is a number, "
            f"as all the answers are.\nGive each class by name, such as {min(known)!r}."
        )
    return said.to_numpy(object)


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()


def _confidences(table: pd.DataFrame, path: Path) -> np.ndarray:
    columns = []
    for column, label in zip(_CONFIDENCES, _LABELS, strict=True):
        text = table[column]
        number = pd.to_numeric(text.str.replace(",", ".").str.rstrip("% \xa0"), errors="coerce")
        number = number.mask(text.str.endswith("%"), number / 100).astype(float)
        wanted = table[label].notna() & text.notna().any()
        # A softmax in half precision can come to a little over one.
        if (bad := wanted & ~number.between(0, 1.001)).any():
            line = bad.idxmax()
            found = "it is blank" if pd.isna(text[line]) else f"{text[line]!r} is not a confidence"
            raise MotorpoolError(
                f"{path}, line {line}, column {column}: {found}.\n"
                "Give each answer a probability from 0 to 1, such as 0.93 or 93%, or give none."
            )
        columns.append(number.clip(upper=1).to_numpy())
    return np.column_stack(columns)
