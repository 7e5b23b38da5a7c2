"""How far a video's labellers agreed, for the manifest's card."""

import pandas as pd

from curation.edits.agreement import Agreement, people
from curation.edits.outcome import Row, Verdict
from manifests.headers import Labelling


def summary(
    verdicts: list[tuple[Row, Verdict]], rows: pd.DataFrame, agreement: Agreement
) -> Labelling | None:
    """Of a recipe's `rows`, those left out included: leaving them out would flatter the rate."""
    kept = rows.loc[rows["frame"].notna(), "reason"].isna().to_dict()
    found = [(row, v.ballot) for row, v in verdicts if v.ballot and row.at in kept]
    if not found:
        return None
    ballots = {row.copy_at: ballot for row, ballot in found}.values()
    compared = [b.answers for b in ballots if people(b.answers) > 1]
    used = [ballot for row, ballot in found if kept[row.at]]
    names = sorted({answer.who for ballot in ballots for answer in ballot.answers})
    return Labelling(
        rule=agreement.rule,
        labellers=tuple({name.casefold(): name for name in names}.values()),
        answered=len(ballots),
        compared=len(compared),
        same_make=sum(len({answer.name[0] for answer in given}) == 1 for given in compared),
        same_model=sum(len({answer.name for answer in given}) == 1 for given in compared),
        alone=sum(people([*b.answers, *b.rulings]) == 1 for b in used),
        settled=sum(bool(ballot.rulings) for ballot in used),
    )
