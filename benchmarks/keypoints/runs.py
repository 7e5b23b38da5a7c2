"""Training a keypoint run and saving its predictions, unless that has been done."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.data.parts import Part
from benchmarks.keypoints import sharing
from benchmarks.keypoints.accuracy import Judged
from benchmarks.keypoints.config import KeypointConfig
from benchmarks.training.runs import Record, Run, add_rows, find_predictions, read_rows
from benchmarks.training.train import once, refuse_non_numbers
from manifests.errors import MotorpoolError
from manifests.keypoint_arrays import Points, boxes
from manifests.keypoints import KeypointSchema
from manifests.schema import TEXT
from manifests.workspace import Workspace

PREDICTIONS = pa.schema([("id", TEXT), ("pixels", TEXT), ("points", pa.list_(pa.float32()))])
"""`points` is x, y and confidence for each point of the run's schema, as in COCO."""
HEAT = pa.schema([("id", TEXT), ("pixels", TEXT), ("across", pa.int32()), ("maps", pa.binary())])
"""The heat maps of a few rows, kept so that the report needs no model."""


def untrainable(part: Part) -> str | None:
    if not part.header.keypoint_schema:
        return f"{part.name} holds classes, and has no points for a keypoint model to learn."
    if part.header.job:
        return f"{part.name} is an annotation job. Its finished vehicles join keypoints-19."
    if not learned(part):
        return f"{part.name} has no training rows with a visible point."
    return None


def learned(part: Part) -> tuple[str, ...]:
    """The points that a run can learn here."""
    shown = part.training_points.visible[(part.training["split"] == "train").to_numpy()]
    return tuple(np.compress(shown.any(axis=0), part.keypoint_schema.points).tolist())


def train(workspace: Workspace, config: KeypointConfig, part: Part) -> tuple[Run, bool]:
    """The finished run, and whether it was trained now."""
    if reason := untrainable(part):
        raise MotorpoolError(reason)

    def fit(run: Run) -> None:
        from benchmarks.keypoints import fitting

        (run.folder / "heat.parquet").unlink(missing_ok=True)
        fitting.fit(workspace, run, config, part)

    fields = {"classes": learned(part), "keypoint_schema": part.keypoint_schema}
    return once(workspace, config, part, lambda: fields, fit)


def schema_of(record: Record) -> KeypointSchema:
    assert record.keypoint_schema
    return record.keypoint_schema


def shared_with(record: Record, test: Part) -> sharing.Shared:
    return sharing.between(schema_of(record), record.classes, test.keypoint_schema)


def unpredicted(run: Run, tests: Iterable[Part]) -> pd.DataFrame:
    """The test rows that it has no prediction for, where it knows any of their points."""
    record = run.record()
    wanted = [test.test for test in tests if shared_with(record, test).schema]
    if not wanted:
        return pd.DataFrame()
    rows = pd.concat(wanted).drop_duplicates(["id", "pixels"])
    missing = find_predictions(run.predictions(PREDICTIONS), rows).is_null()
    return rows[missing.to_numpy(zero_copy_only=False)]


def found(run: Run, rows: pd.DataFrame) -> np.ndarray | None:
    """N x K x 3 saved answers in the run's schema, or None unless every row has them."""
    saved = run.predictions(PREDICTIONS)
    if (at := find_predictions(saved, rows)).null_count:
        return None
    values = saved["points"].take(at).combine_chunks().flatten().to_numpy()
    return values.reshape(len(rows), len(schema_of(run.record()).points), 3)


def judged(found: np.ndarray, shared: sharing.Shared, test: Part, alpha: float) -> Judged:
    truth = Points.of(test.test["keypoints"], test.keypoint_schema)
    return Judged(shared.answers(found), shared.truth(truth), boxes(test.test), alpha)


def predict(workspace: Workspace, run: Run, tests: list[Part]) -> None:
    """Save predictions for the test rows that have none, and a few rows' heat maps."""
    with run.locked():
        rows = unpredicted(run, tests)
        if rows.empty:
            return
        from benchmarks.keypoints import fitting
        from benchmarks.training import weights

        network = fitting.trained(weights.load(run.weights_file))
        points = fitting.locate(workspace, network, rows)
        refuse_non_numbers(run, points)
        save(run, rows, points)
        shown = pd.concat([_examples(run, test) for test in tests]).drop_duplicates("id")
        maps = fitting.heat(workspace, network, shown)
        drawn = [[maps.shape[3]] * len(maps), [each.tobytes() for each in maps]]
        keys = [pa.array(shown[name]) for name in ("id", "pixels")]
        add_rows(run.folder / "heat.parquet", pa.table([*keys, *drawn], schema=HEAT))


def save(run: Run, rows: pd.DataFrame, points: np.ndarray) -> None:
    ends = np.arange(len(rows) + 1, dtype=np.int32) * points[0].size
    lists = pa.ListArray.from_arrays(ends, pa.array(points.ravel()))
    keys = [pa.array(rows[name]) for name in ("id", "pixels")]
    add_rows(run.predictions_file, pa.table([*keys, lists], schema=PREDICTIONS))


def heat(run: Run, rows: pd.DataFrame) -> dict[int, np.ndarray]:
    """By position, the K maps of those of `rows` whose maps were kept."""
    kept, count = read_rows(run.folder / "heat.parquet", HEAT), len(schema_of(run.record()).points)
    places = find_predictions(kept, rows)
    at = np.flatnonzero(places.is_valid().to_numpy(zero_copy_only=False))
    return {
        int(row): np.frombuffer(each["maps"], np.uint8).reshape(count, -1, each["across"])
        for row, each in zip(at, kept.take(places.drop_null()).to_pylist(), strict=True)
    }


def _examples(run: Run, test: Part) -> pd.DataFrame:
    """Its first row, and the one on which the model missed most points."""
    shared = shared_with(run.record(), test)
    if test.test.empty or not shared.schema or (points := found(run, test.test)) is None:
        return test.test[:0]
    answers = judged(points, shared, test, Judged.alpha)
    return test.test.iloc[[0, int(answers.missed.sum(axis=1).argmax())]]
