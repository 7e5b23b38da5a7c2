"""`SPLIT/CLASS/ID.jpg`, as torchvision's `ImageFolder` reads."""

from pathlib import Path

import pandas as pd

from manifests.card import Card
from manifests.keypoints import KeypointSchema

KEEPS_BOXES = False
TAKES = ("classes",)


def place(rows: pd.DataFrame) -> pd.Series:
    return rows["split"] + "/" + rows["folder"] + "/" + rows["id"]


def write(
    root: Path, rows: pd.DataFrame, classes: pd.DataFrame, card: Card, schema: KeypointSchema | None
) -> list[str]:
    # ImageFolder numbers the folders that it finds, so every split gets every class's folder.
    for split in card.splits:
        for folder in classes["folder"]:
            (root / split / folder).mkdir(exist_ok=True)
    (root / "classes.txt").write_text("\n".join(classes["folder"]) + "\n", "utf-8", newline="")

    return [
        f"{split} has no picture of {len(names):,} of the {len(classes):,} classes. Their empty "
        "folders keep the class ids the same in every split: open it with "
        "ImageFolder(..., allow_empty=True)."
        for split, names in card.missing.items()
    ]
