"""Work queues: which rows each one holds, and in what order."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from curation.review.shown import Shown
from manifests.keypoint_arrays import Points, boxes

DOUBTS, MISTAKES, PROPOSALS, UNSAVED = "doubts", "mistakes", "proposals", "unsaved"
_STRANGE = 2.0
"""Standard deviations from the rest of its class."""


@dataclass(frozen=True)
class Queue:
    title: str
    description: str

    @property
    def slug(self) -> str:
        """What FiftyOne calls its saved view in an address."""
        return self.title.lower().replace("'", "").replace(" ", "-")


QUEUES = {
    UNSAVED: Queue("Not saved", "Your changes that could not become edits. `note` says why."),
    "conflicts": Queue("Conflicting labels", "Copies of one picture, with different labels."),
    "disputes": Queue("Disputed edits", "Two people's edits differ. `note` has both."),
    "disagreements": Queue("Disagreements", "The labellers' answers differ. `note` has them all."),
    "unknown": Queue("Unknown labels", "The taxonomy does not know the source's label."),
    "unlabelled": Queue("To label", "No make yet, or no model. The largest come first."),
    "geometry": Queue("Geometry", "Points that cannot all be right. `note` says why."),
    PROPOSALS: Queue("Proposed points", "A model's guesses at missing points, to accept or not."),
    "unannotated": Queue("To annotate", "Points that nobody has placed or called hidden."),
    DOUBTS: Queue("Doubtful labels", "By how little a model that never saw them believes them."),
    "outliers": Queue("Outliers", "Pictures unlike the rest of their class."),
    MISTAKES: Queue("Run's mistakes", "Test rows that a run got wrong, the surest first."),
    "excluded": Queue("Excluded", "Rows that an edit leaves out."),
}
"""By the name that an edit records."""

Ranks = dict[str, pd.Series]
"""For each queue, the place of each of its rows, by id."""


def named(title: str | None) -> str | None:
    return next((name for name, queue in QUEUES.items() if queue.title == title), None)


def of_rows(shown: Shown) -> Ranks:
    """The queues that need no model."""
    rows, schema = shown.rows.set_index("id"), shown.task.keypoint_schema
    live = rows[~rows["excluded"]]
    orders = {
        "disputes": rows[rows["disputed"]],
        "excluded": rows[rows["excluded"]].sort_values("excluded_for"),
    }
    if schema:
        missing = (~Points.of(live["keypoints"], schema).annotated).sum(axis=1)
        orders["geometry"] = live.dropna(subset="suspicion").sort_values("suspicion")
        orders["unannotated"] = _by(live[missing > 0], -missing[missing > 0])
    else:
        conflicts = live[live["in_conflict"]]
        makes = conflicts.groupby("copy")["make"].transform("nunique")
        unknown = live["make"].isna() & live["raw_label"].notna() & ~live["checked"]
        strays = live[unknown].sort_values("raw_label")
        blank = live[live["label"].isna() & ~unknown & ~live["checked"]]
        orders |= {
            "conflicts": _by(conflicts, -makes, conflicts["copy_at"]),
            "disagreements": live[live["disagreed"]],
            "unknown": _by(strays, -strays.groupby("raw_label")["copy"].transform("size")),
            "unlabelled": _by(blank, -boxes(blank)[:, 2:].prod(axis=1)),
        }
    return {name: _ranks(order.index) for name, order in orders.items()}


def of_models(rows: pd.DataFrame, hints: pd.DataFrame) -> Ranks:
    """The queues from a probe's and a run's columns. A label that a person gave is not doubted."""
    if "proposal" in hints:
        return {PROPOSALS: _ranks(hints.index)}
    unchecked = rows["id"][~rows["checked"] & ~rows["excluded"]]
    hints = hints[hints.index.isin(unchecked)]
    ranks = {}
    if "belief" in hints:
        strange = hints["strangeness"][hints["strangeness"] > _STRANGE]
        ranks[DOUBTS] = _ranks(hints["belief"].dropna().sort_values(kind="stable").index)
        ranks["outliers"] = _ranks(strange.sort_values(ascending=False).index)
    if "prediction" in hints:
        ranks[MISTAKES] = _ranks(hints["certainty"].dropna().sort_values(ascending=False).index)
    return ranks


def _by(rows: pd.DataFrame, *keys: np.ndarray | pd.Series) -> pd.DataFrame:
    return rows.take(np.lexsort(keys[::-1]))


def _ranks(ids: pd.Index) -> pd.Series:
    return pd.Series(np.arange(1, len(ids) + 1), ids)
