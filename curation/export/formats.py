"""The export formats. Each is one module and one line here."""

from pathlib import Path
from typing import Protocol

import pandas as pd

from curation.export import coco, csv, cvat, imagefolder, yolo
from manifests.card import Card
from manifests.keypoints import KeypointSchema


class Format(Protocol):
    """`rows` are the manifest's, with their class's `class_id` and `folder`."""

    KEEPS_BOXES: bool

    @property
    def TAKES(self) -> tuple[str, ...]:
        """The manifests that it can hold: of "classes", of "keypoints", or both."""

    def place(self, rows: pd.DataFrame) -> pd.Series:
        """Where each row's picture goes, less its suffix. Rows of one picture may share a place."""

    def write(
        self,
        root: Path,
        rows: pd.DataFrame,
        classes: pd.DataFrame,
        card: Card,
        schema: KeypointSchema | None,
    ) -> list[str]:
        """Write all but the pictures, which are at `rows["file"]`. Returns notes for the user."""


FORMATS: dict[str, Format] = {
    "coco": coco,
    "csv": csv,
    "cvat": cvat,
    "imagefolder": imagefolder,
    "yolo": yolo,
}
