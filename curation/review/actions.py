"""What the plugin's buttons do to a sample. Each says whether it had anything to do."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import fiftyone as fo

from curation.review import layout, queues, samples
from curation.review.pending import Task


def task_of(dataset: fo.Dataset | None) -> Task | None:
    """None for a dataset that is not a review."""
    text = None if dataset is None else dataset.info.get(layout.INFO_KEY)
    return _task(text) if isinstance(text, str) else None


@lru_cache(maxsize=4)
def _task(text: str) -> Task:
    return Task.model_validate_json(text)


def set_name(sample: fo.Sample, make: str | None, model: str | None) -> bool:
    for field, label in (("make", make), ("model", model and f"{make} {model}")):
        sample[field] = fo.Classification(label=label) if label else None
    _note(sample, "make", "model")
    return confirm(sample)


def set_make(sample: fo.Sample, make: str) -> bool:
    """A model of that make stays."""
    model = sample["model"] and sample["model"].label
    if (
        sample["make"]
        and sample["make"].label == make
        and (not model or model.startswith(f"{make} "))
    ):
        return confirm(sample)
    return set_name(sample, make, None)


def set_view(sample: fo.Sample, view: str | None) -> bool:
    sample["view"] = fo.Classification(label=view) if view else None
    return _note(sample, "view")


def confirm(sample: fo.Sample) -> bool:
    sample["confirmed"] = True
    return _note(sample, "confirmed")


def complete(sample: fo.Sample) -> bool:
    sample["complete"] = True
    return _note(sample, "complete")


def exclude(sample: fo.Sample, reason: str | None) -> bool:
    sample["excluded"] = reason
    return _note(sample, "excluded")


def set_apart(sample: fo.Sample, twins: list[str]) -> bool:
    others = set(twins) - {sample["vehicle"]}
    sample["not_the_same_as"] = sorted({*(sample["not_the_same_as"] or ()), *others})
    return bool(others) and _note(sample, "not_the_same_as")


def _note(sample: fo.Sample, *fields: str) -> bool:
    """So that a pull sees a decision that left these fields as they were."""
    sample["pressed"] = [*(sample["pressed"] or ()), *fields]
    return True


def accept(sample: fo.Sample, task: Task, queue: str | None) -> bool:
    """In a run's mistakes, take that run's class; elsewhere the probe's."""
    offers = (
        ["prediction", "suggestion"] if queue == queues.MISTAKES else ["suggestion", "prediction"]
    )
    label = next((sample[field].label for field in offers if sample[field]), None)
    if label and (label, None) in task.names:
        return set_make(sample, label)
    name = task.models().get(label or "")
    return name is not None and set_name(sample, *name)


def accept_points(sample: fo.Sample, task: Task) -> bool:
    """Take the proposed points that are not placed yet."""
    placed = sample["points"].polylines if sample["points"] else []
    names = {dot.label for dot in placed}
    proposed = sample["proposal"].polylines if sample["proposal"] else []
    new = [dot.copy() for dot in proposed if dot.label not in names]
    sample["points"] = fo.Polylines(polylines=[*placed, *new])
    redraw(sample, task)
    return bool(new)


def place_points(sample: fo.Sample, task: Task, points: Mapping[str, Sequence | None]) -> None:
    """Each is x and y, as fractions of the picture, and its state. None removes it."""
    dots = sample["points"].polylines if sample["points"] else []
    dots = [dot for dot in dots if dot.label not in points]
    for name, point in points.items():
        if point:
            x, y, state = point
            dots.append(fo.Polyline.from_dict(samples.dot(name, (x, y), state or "visible")))
    sample["points"] = fo.Polylines(polylines=dots)
    redraw(sample, task)


def swap_sides(sample: fo.Sample, task: Task) -> bool:
    schema = task.keypoint_schema
    assert schema
    other = {
        name: schema.points[at] for name, at in zip(schema.points, schema.flip_order, strict=True)
    }
    dots = sample["points"].polylines if sample["points"] else []
    for dot in dots:
        dot.label = other.get(dot.label, dot.label)
    redraw(sample, task)
    return bool(dots)


def redraw(sample: fo.Sample, task: Task) -> None:
    if task.keypoint_schema:
        dots = sample["points"].to_dict()["polylines"] if sample["points"] else []
        sample["skeleton"] = fo.Polylines.from_dict(samples.skeleton(dots, task.keypoint_schema))
