"""What a cell's rows say about each class."""

import pandas as pd


def per_class(rows: pd.DataFrame) -> pd.DataFrame:
    """Precision and recall. Each is null, not zero, where there is nothing to divide by."""
    counts = {
        "rows": rows["label"].value_counts(),
        "predicted": rows["predicted"].value_counts(),
        "correct": rows["label"][rows["correct"]].value_counts(),
    }
    table = pd.DataFrame(counts).fillna(0).astype(int).sort_index()
    table["precision"] = table["correct"] / table["predicted"]
    table["recall"] = table["correct"] / table["rows"]
    return table.rename_axis("label").reset_index()


def confusions(rows: pd.DataFrame) -> pd.DataFrame:
    """How often each class got each answer, commonest first."""
    pairs = rows.groupby(["label", "predicted"]).size().reset_index(name="rows")
    return pairs.sort_values("rows", ascending=False, kind="stable", ignore_index=True)


def worst_mistakes(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    """The wrong answers that the model was surest of."""
    return rows[~rows["correct"]].nlargest(count, "confidence")
