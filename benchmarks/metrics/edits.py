"""What people's edits did to a test set. Fixing only a model's mistakes flatters that model."""

from dataclasses import dataclass

import pandas as pd

from benchmarks.data.parts import Part, Parts
from manifests import parquet, schema

_PROMPT = ["prompt_queue", "prompt_run"]
_MODELS_QUEUES = ("doubts", "outliers", "mistakes")
"""The review queues that a model fills."""


@dataclass(frozen=True)
class Edited:
    relabelled: int
    """Scored rows whose class an edit changed."""
    removed: int
    """Rows that would be test rows, but for an edit."""
    prompted: int
    """Those of either kind that were changed at a model's prompting."""
    by_this_run: int
    """Those prompted by the mistakes of the very run that is scored."""

    def words(self) -> str:
        own = f", {self.by_this_run:,} of them this run's" if self.by_this_run else ""
        return (
            f"Edits relabelled {self.relabelled:,} test rows and removed {self.removed:,}; "
            f"{self.prompted:,} at a model's prompting{own}."
        )


def counted(test: Part, scored: pd.DataFrame, run: str | None, parts: Parts) -> Edited | None:
    """None where edits changed no test row."""
    if not parts.workspace.edits_file.exists() and "restored" not in test.rows:
        return None
    relabelled, gone = scored.loc[scored["relabelled"].eq(True), _PROMPT], removed(test, parts)
    if relabelled.empty and gone.empty:
        return None
    prompts = pd.concat([relabelled, gone[_PROMPT]])
    prompted = prompts["prompt_run"].notna() | prompts["prompt_queue"].isin(_MODELS_QUEUES)
    own = int((prompts["prompt_run"] == run).sum())
    return Edited(len(relabelled), len(gone), int(prompted.sum()), own)


def removed(part: Part, parts: Parts, test: bool = True) -> pd.DataFrame:
    """The test rows, or else the training rows, that an edit took out of `part`."""
    manifest, _, source = part.name.partition(":")
    table = parquet.read(parts.workspace.left_out_file(manifest), schema.LEFT_OUT)
    rows = parquet.to_frame(table.filter(table["relabelled"]))
    kept = ((rows["split"] == "test") == test) & rows["label_before"].notna()
    return rows[kept & (rows["source"] == source) if source else kept]


def unedited(rows: pd.DataFrame, gone: pd.DataFrame) -> pd.DataFrame:
    """`rows` and those `gone`, with the labels that they had before any edit."""
    rows = pd.concat([rows, gone], ignore_index=True) if len(gone) else rows
    label = rows["label"].mask(rows["relabelled"].eq(True), rows["label_before"])
    return rows.assign(label=label)[label.notna()]
