"""The edits as tables, for those who review: disputes, answers, and what each row has seen."""

from typing import Any

import pandas as pd

from curation.edits import history
from curation.edits.agreement import DISAGREE, Agreement
from curation.recipes.pool import Pool


def disputes(pool: Pool, agreement: Agreement | None = None) -> pd.DataFrame:
    """A row for each side of each dispute: `id`, `field`, `who`, `value` and the edit's `key`.

    A disagreement among a video's labellers is here too, with `labellers` true.
    """
    sides: list[tuple[Any, ...]] = []
    for row, verdict in pool.verdicts:
        for name in verdict.disputed:
            for edit in verdict.edits[name]:
                said = history.said(edit.to)
                sides.append((row.id, name, edit.who, said.get(name, row.make), edit.key, False))
        if verdict.ballot:
            _, level, why = verdict.ballot.count(agreement or Agreement())
            for vote in {id(v): v for v in verdict.ballot.votes() if why == DISAGREE}.values():
                answer = " ".join(filter(None, vote.name)) or None
                sides.append((row.id, level, vote.who, answer, vote.edit.key, True))
    columns = ["id", "field", "who", "value", "key", "labellers"]
    table = pd.DataFrame(sides, columns=columns, dtype=object).astype({"labellers": bool})
    return table.sort_values(["id", "field", "who", "key"], ignore_index=True)


def answers(pool: Pool) -> pd.DataFrame:
    """Each labeller's answer for each row of a video. A null `make` or `model` is "can't tell"."""
    given = [
        (row.id, answer.who, *answer.name, answer.edit.how, answer.edit.settles)
        for row, verdict in pool.verdicts
        if verdict.ballot
        for answer in (*verdict.ballot.answers, *verdict.ballot.rulings)
    ]
    kinds = dict.fromkeys(["id", "who", "make", "model", "how"], "str") | {"settles": "bool"}
    return pd.DataFrame(given, columns=[*kinds]).astype(kinds)


def seen(pool: Pool) -> dict[str, str]:
    """For each edited row, a text to keep while it is shown and to hand back in a `Change`."""
    texts: dict[str, str] = {}
    for copies in pool.touched.values():
        keys = " ".join(edit.key for row in copies for edit in pool.judge.lines.get(row.id, ()))
        texts |= {row.id: keys for row in copies}
    return texts
