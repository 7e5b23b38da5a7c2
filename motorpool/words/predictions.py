"""What a model said of new pictures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from motorpool.words.layout import lines

if TYPE_CHECKING:
    from benchmarks.keypoints.predicting import Located, Pose
    from benchmarks.keypoints.proposing import Filled, Proposed
    from benchmarks.predicting.classes import Predicted, Prediction


def predicted(result: Predicted | Located | Proposed | Filled) -> str:
    # Imported late, since they load torch and `--help` imports this module.
    from benchmarks.keypoints.predicting import Located
    from benchmarks.keypoints.proposing import Filled, Proposed

    if isinstance(result, Proposed):
        return _proposed(result)
    if isinstance(result, Filled):
        return _filled(result)
    unread = [f"{file.path} was not read: {file.reason}" for file in result.unreadable]
    if isinstance(result, Located):
        return lines(*map(_pose, result.predictions), *unread, f"The points are in {result.coco}")
    return lines(*map(_line, result.predictions), *unread)


def _line(answer: Prediction) -> str:
    ranked = zip(answer.labels, answer.confidences, strict=True)
    drawn = f"; drawn in {drawing}" if (drawing := getattr(answer, "drawing", None)) else ""
    return f"{answer.path}: {', '.join(f'{name} {share:.1%}' for name, share in ranked)}{drawn}"


def _pose(pose: Pose) -> str:
    view = f", {pose.view} view" if pose.view else ""
    return f"{pose.path}: {len(pose.points)} points{view}; drawn in {pose.drawing}"


def _proposed(result: Proposed) -> str:
    if not result.unfinished:
        return f"{result.manifest} lacks none of the points that this model knows."
    return (
        f"Proposed {result.points:,} points on {result.vehicles:,} of the {result.unfinished:,} "
        f"unfinished vehicles of {result.manifest}.\n"
        f"None counts until it is accepted in `motorpool review {result.manifest}`."
    )


def _filled(result: Filled) -> str:
    if not result.lacking:
        return "Every row has a view already."
    counts = "".join(f"\n  {view}: {count:,}" for view, count in result.views.items())
    return (
        f"Told the view of {sum(result.views.values()):,} of the {result.lacking:,} rows that "
        f"lack one.{counts}\n`motorpool build` takes them up, marked in `view_run` as a model's. "
        f"To take them back, delete {result.file}"
    )
