"""A run's folder. Its state is read from disk, so a study resumes wherever it stopped."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict, Discriminator, Tag

from benchmarks.data.parts import Part, Parts, seen
from benchmarks.keypoints.config import GUIDE, KeypointConfig
from benchmarks.training.config import Config
from manifests import digests, parquet
from manifests.documents import did_you_mean, read_record
from manifests.errors import MotorpoolError
from manifests.files import write_text
from manifests.keypoints import KeypointSchema
from manifests.schema import TEXT, Level
from manifests.workspace import Workspace, locked

TOP = 5
TRAINED = pa.schema([("id", TEXT), ("digest", TEXT), ("label", TEXT), ("split", TEXT)])
PREDICTIONS = pa.schema(
    [
        ("id", TEXT),
        ("pixels", TEXT),
        ("labels", pa.list_(TEXT)),
        ("confidences", pa.list_(pa.float32())),
    ]
)


def _task_of(config: Any) -> str:
    return config.get("task", "") if isinstance(config, dict) else getattr(config, "task", "")


AnyConfig = Annotated[
    Annotated[Config, Tag("")] | Annotated[KeypointConfig, Tag("keypoints")],
    Discriminator(_task_of),
]


class Record(BaseModel):
    """`config.json`."""

    model_config = ConfigDict(frozen=True)

    config: AnyConfig
    trained_on: tuple[str, ...]
    """Each name that its training rows have gone by."""
    sources: tuple[str, ...]
    level: Level
    classes: tuple[str, ...]
    """For a keypoint model, the points that its training rows show."""
    keypoint_schema: KeypointSchema | None = None
    rows: int
    follows: tuple[str, ...] = ()
    """The runs whose results it started from."""
    state: Literal["unfinished", "done", "failed"] = "unfinished"
    error: str | None = None
    device: str | None = None
    seconds: float | None = None
    tests: tuple[str, ...] = ()
    """What `train` and `evaluate` scored it on, for the report to show."""

    @property
    def classifier(self) -> Config:
        """Its config, where it is known to be a classifier's."""
        assert isinstance(self.config, Config)
        return self.config

    def of_its_classes(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows that it can be right on, as it sees them."""
        known = rows["label"].isin(self.classes)
        if self.level == "source":  # One source's class `001` is not another's.
            known &= rows["source"].isin(self.sources)
        return seen(rows[known], self.classifier.crop)


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    def of(cls, workspace: Workspace, config: AnyConfig, part: Part) -> "Run":
        if isinstance(config, KeypointConfig):
            content = part.points_digest if part.header.keypoint_schema else ""
        else:
            content = part.training_digest(config.crop, config.curriculum == "incremental")
            if config.head == "guided" and config.guide in workspace.manifest_names():
                guide = Parts(workspace)[config.guide]
                content += (
                    cls.of(workspace, GUIDE, guide).id if guide.header.keypoint_schema else ""
                )
        return cls(workspace.runs / digests.of_values(config.identity, content)[:12])

    @classmethod
    def named(cls, workspace: Workspace, name: str) -> "Run":
        """The run whose id is `name`, or starts with it."""
        runs = every_run(workspace)
        matches = [run for run in runs if run.id.startswith(name)]
        if len(matches) != 1:
            advice = did_you_mean(name, [run.id for run in matches or runs])
            raise MotorpoolError(f"{name!r} is not the id of one run. {advice}")
        return matches[0]

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def weights_file(self) -> Path:
        return self.folder / "weights.safetensors"

    @property
    def checkpoint_file(self) -> Path:
        return self.folder / "checkpoint.pt"

    @property
    def predictions_file(self) -> Path:
        return self.folder / "predictions.parquet"

    @property
    def state(self) -> str:
        """A record's state, or `not trained`."""
        whole = all((self.folder / name).exists() for name in ("config.json", "trained.parquet"))
        return self.record().state if whole else "not trained"

    def locked(self) -> AbstractContextManager[None]:
        return locked(self.folder.parent / ".locks" / self.id)

    def record(self) -> Record:
        return read_record(self.folder / "config.json", Record)

    def save(self, record: Record, **changes: Any) -> None:
        text = record.model_copy(update=changes).model_dump_json(indent=2)
        write_text(self.folder / "config.json", text + "\n")

    def current_names(self, parts: Parts) -> list[str]:
        """The parts whose training rows are still those it trained on. With none it is stale."""
        record = self.record()
        names = [name for name in record.trained_on if parts.has(name)]
        return [n for n in names if Run.of(parts.workspace, record.config, parts[n]) == self]

    def unpredicted(self, tests: Iterable[Part]) -> pd.DataFrame:
        """The test rows of its classes that it has no prediction for."""
        rows = self.record().of_its_classes(pd.concat([test.test for test in tests]))
        rows = rows[rows["pixels"].notna()]
        missing = find_predictions(self.predictions(), rows).is_null()
        return rows[missing.to_numpy(zero_copy_only=False)].drop_duplicates(["id", "pixels"])

    def save_trained(self, rows: pd.DataFrame) -> None:
        parquet.write(self.folder / "trained.parquet", parquet.to_table(rows, TRAINED))

    def trained(self) -> pd.DataFrame:
        return parquet.to_frame(parquet.read(self.folder / "trained.parquet", TRAINED))

    def save_history(self, history: list[dict[str, Any]]) -> None:
        parquet.write(self.folder / "history.parquet", pa.Table.from_pylist(history))

    def predictions(self, columns: pa.Schema = PREDICTIONS) -> pa.Table:
        return read_rows(self.predictions_file, columns)

    def add_predictions(
        self, rows: pd.DataFrame, best: np.ndarray, confidences: np.ndarray
    ) -> None:
        """Save each row's likeliest classes, which `best` gives as positions in the class list."""
        ends = np.arange(len(rows) + 1, dtype=np.int32) * best.shape[1]
        labels = pa.array(self.record().classes, TEXT).take(best.ravel())
        ranked = [
            pa.ListArray.from_arrays(ends, v) for v in (labels, pa.array(confidences.ravel()))
        ]
        new = pa.table(
            [pa.array(rows["id"]), pa.array(rows["pixels"]), *ranked], schema=PREDICTIONS
        )
        add_rows(self.predictions_file, new)


def read_rows(path: Path, columns: pa.Schema) -> pa.Table:
    return parquet.read(path, columns) if path.exists() else columns.empty_table()


def add_rows(path: Path, new: pa.Table) -> None:
    """Add to a file of one row for each `id` and `pixels`, the newest of an id first.

    Two manifests may show one id differently: with an edited box, or if one was restored.
    """
    old = read_rows(path, new.schema)
    old = old.filter(pc.invert(pc.is_in(_keys(old), _keys(new))))
    parquet.write(path, pa.concat_tables([new, old]).sort_by("id"))


def every_run(workspace: Workspace) -> list[Run]:
    return [Run(path.parent) for path in sorted(workspace.runs.glob("*/config.json"))]


def find_predictions(predictions: pa.Table, rows: pd.DataFrame) -> pa.Array:
    """For each row, its place in `predictions`; null if it has none, or its picture has changed."""
    asked = pa.table({name: pa.array(rows[name], TEXT) for name in ("id", "pixels")})
    return pc.index_in(_keys(asked), _keys(predictions), skip_nulls=True).combine_chunks()


def _keys(table: pa.Table) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(table["id"], table["pixels"], pa.scalar(" ", TEXT))
