"""What the edits add up to, for each row that they touch."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curation.edits import history
from curation.edits.agreement import Answer, Ballot
from curation.edits.history import follows, same_person, standing
from curation.edits.lines import Edit
from curation.edits.values import Name, Values
from manifests.errors import MotorpoolError

SHARED = ("make", "model", "year", "view", "excluded")
"""A person sees one copy of a picture, so these hold for all. Boxes and points are in pixels."""


class Row(NamedTuple):
    """A row before any edit."""

    at: int
    id: str
    copy_at: int
    digest: str
    width: int
    height: int
    frame: int | None
    source: str
    path: str
    make: str | None
    model: str | None
    year: int | None


@dataclass(slots=True)
class Verdict:
    """Of one row. The copies of a picture share one, unless a box or a point tells them apart."""

    values: dict[str, Any] = field(default_factory=dict)
    edits: dict[str, list[Edit]] = field(default_factory=dict)
    """By field, those that stand."""
    disputed: tuple[str, ...] = ()
    ballot: Ballot | None = None
    causes: Sequence[Edit] = ()
    """The edits that gave it its class or excluded it, those that others repeated included."""


def touched(rows: pd.DataFrame, ids: Sequence[str]) -> dict[int, list[Row]]:
    """The rows with these ids and their copies, by copy."""
    every = pa.array(rows["id"])
    named = pc.is_in(every, pa.array(ids, every.type)).to_numpy(zero_copy_only=False)
    copy_at = rows["copy_at"].to_numpy()
    at = np.flatnonzero(np.isin(copy_at, copy_at[named]))
    part = rows[list(Row._fields[1:])].take(at).astype({"frame": "Int32"})
    copies = defaultdict(list)
    for row in map(Row._make, zip(at.tolist(), *(pa.array(part[c]).to_pylist() for c in part))):  # noqa: B905
        copies[row.copy_at].append(row)
    return copies


def is_video(copies: Sequence[Row]) -> bool:
    return any(row.frame is not None for row in copies)


class Judge:
    """Weighs the edits of one log."""

    def __init__(self, log: Sequence[Edit], values: Values, where: Path) -> None:
        self.values, self.where = values, where
        self.gone = history.undone(log)
        self.lines = history.by_row(edit for edit in log if edit.to)
        self.vouched = history.vouched(log)

    def holding(self, copies: Sequence[Row]) -> list[Edit]:
        return [
            edit
            for row in copies
            for edit in self.lines.get(row.id, ())
            if edit.key not in self.gone and not history.outdated(edit, row.digest, self.vouched)
        ]

    def verdicts(self, copies: Sequence[Row]) -> list[tuple[Row, Verdict]]:
        if not (edits := self.holding(copies)):
            return []
        shared, own = defaultdict(list), defaultdict(list)
        for edit in edits:
            for name in history.said(edit.to) if "keypoints" in edit.to else edit.to:
                if name in SHARED:
                    shared[name].append(edit)
                elif name != "not_the_same_as":
                    own[edit.id, name].append(edit)
        verdict = Verdict()
        if naming := [edit for edit in edits if "make" in edit.to or "model" in edit.to]:
            if is_video(copies):
                verdict.ballot = self._ballot(naming, copies)
            else:
                self._name(verdict, naming, copies)
        for name in SHARED[2:]:
            if name in shared:
                last = standing(shared[name])
                _decide(verdict, name, last, [edit.to.get(name) for edit in last])
        verdict.causes = _causes(verdict, naming)
        return [(row, self._with_own(verdict, row, own) if own else verdict) for row in copies]

    def names(self, naming: list[Edit], copies: Sequence[Row]) -> dict[str, dict[Edit, Name]]:
        """The edits that stand on the make and on the model, each with the name that it gives."""
        on_make = standing([edit for edit in naming if "make" in edit.to])
        makes = {edit: self._spelt(edit, naming, copies, False) for edit in on_make}
        on_model = standing([edit for edit in naming if "model" in edit.to])
        # A model goes with its make, when someone who had seen it chooses another.
        models = {
            edit: self._spelt(edit, naming, copies, True)
            for edit in on_model
            if edit in makes
            or not (later := [name for other, name in makes.items() if follows(other, edit)])
            or self._same_make(edit, naming, copies, later)
        }
        return {"make": makes, "model": models}

    def in_pixels(self, name: str, value: Any, row: Row) -> Any:
        """A box or a keypoint, checked."""
        size = (row.width, row.height)
        if name == "box":
            return self.values.box(value, size)
        return self.values.point(name.removeprefix(history.POINT), value, row.source, size)

    def _name(self, verdict: Verdict, naming: list[Edit], copies: Sequence[Row]) -> None:
        makes, models = self.names(naming, copies).values()
        makes |= {edit: name for edit, name in models.items() if name[1]}
        if makes:
            _decide(verdict, "make", [*makes], [make for make, _ in makes.values()])
        if models:
            _decide(verdict, "model", [*models], [model for _, model in models.values()])
        if "make" in verdict.disputed:
            verdict.values.pop("model", None)

    def _ballot(self, naming: list[Edit], copies: Sequence[Row]) -> Ballot:
        def answers(edits: list[Edit]) -> list[Answer]:
            makes, models = self.names(edits, copies).values()
            found = {name: edit for edit, name in models.items()}
            modelled = {make for make, _ in found}
            found |= {name: edit for edit, name in makes.items() if name[0] not in modelled}
            return [Answer(edit.who, name, edit) for name, edit in found.items()]

        ballot = Ballot([], answers([edit for edit in naming if edit.settles]))
        given = [edit for edit in naming if not edit.settles]
        for who in sorted({edit.who.casefold() for edit in given}):
            ballot.answers += answers([edit for edit in given if same_person(edit.who, who)])
        for answer in ballot.answers:
            answer.ruling = next((r for r in ballot.rulings if follows(r.edit, answer.edit)), None)
        return ballot

    def _same_make(
        self, edit: Edit, naming: list[Edit], copies: Sequence[Row], later: list[Name]
    ) -> bool:
        try:
            return self._spelt(edit, naming, copies, False) in later
        except MotorpoolError:
            return False  # A slip that was put right no longer matters.

    def _spelt(self, edit: Edit, naming: list[Edit], copies: Sequence[Row], model: bool) -> Name:
        row = copies[0] if len(copies) == 1 else next(r for r in copies if r.id == edit.id)
        if "make" in edit.to:
            make = edit.to["make"]
        else:
            earlier = standing([e for e in naming if "make" in e.to and follows(edit, e)])
            make = earlier[0].to["make"] if earlier else row.make
        try:
            year = edit.to.get("year", row.year) if model else None
            return self.values.name(make, edit.to["model"] if model else None, year)
        except MotorpoolError as error:
            raise self._refusal(edit, error) from error

    def _with_own(
        self, shared: Verdict, row: Row, own: dict[tuple[str, str], list[Edit]]
    ) -> Verdict:
        verdict = replace(shared, values=dict(shared.values), edits=dict(shared.edits))
        for name in sorted(name for owner, name in own if owner == row.id):
            last, given = standing(own[row.id, name]), []
            for edit in last:
                try:
                    given.append(self.in_pixels(name, history.said(edit.to)[name], row))
                except MotorpoolError as error:
                    raise self._refusal(edit, error) from error
            _decide(verdict, name, last, given)
        return verdict

    def _refusal(self, edit: Edit, error: MotorpoolError) -> MotorpoolError:
        return MotorpoolError(
            f"{self.where}, line {edit.line}, for {edit.id}: {error}\n"
            f"Mend that line, or run `motorpool edits undo {edit.key}`."
        )


def same(name: str, a: Any, b: Any) -> bool:
    """Two reasons to exclude a row are one decision."""
    return (a is None) == (b is None) if name == "excluded" else a == b


def _causes(verdict: Verdict, naming: list[Edit]) -> list[Edit]:
    if verdict.values.get("excluded"):
        return verdict.edits["excluded"]
    if len(naming) < 2:
        return naming
    if verdict.ballot:
        last = [vote.edit for vote in verdict.ballot.votes()]
    else:
        last = [*verdict.edits.get("make", ()), *verdict.edits.get("model", ())]
    given = [{name: edit.to.get(name) for name in ("make", "model")} for edit in last]
    return [
        edit
        for edit in sorted(naming, key=lambda edit: edit.key)
        if any(all(edit.to.get(k, v) == v for k, v in name.items()) for name in given)
    ]


def _decide(verdict: Verdict, name: str, edits: list[Edit], given: list[Any]) -> None:
    verdict.edits[name] = edits
    if len(given) == 1 or all(same(name, given[0], value) for value in given):
        verdict.values[name] = given[0]
    else:
        verdict.disputed += (name,)
