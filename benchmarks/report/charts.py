"""Where the marks of a classifier's small charts go. `templates/chart.html` draws them."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from benchmarks.metrics.classes import MARGIN, ClassScore, Difference
from benchmarks.metrics.confidence import Covered

LEFT, RIGHT, TOP, BOTTOM = 44, 330, 10, 170
_BLUE, _AMBER, _GREEN, _RED, _GREY = "#14569e", "#d97a00", "#1b7f3b", "#b3261e", "#8a94a3"

Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    title: str
    place: Callable[[float], float]
    ticks: dict[str, float]
    """Each label's place."""


@dataclass(frozen=True)
class Marks:
    name: str
    colour: str
    path: str
    width: int = 7


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    marks: tuple[Marks, ...]
    band: Point | None = None
    """The top and the bottom of a shaded stripe."""


def class_sizes(classes: Sequence[ClassScore]) -> Chart | None:
    """Precision and recall against training rows, as in Figure 5.14 of the thesis."""
    sized = [(c.training_rows, c) for c in classes if c.rows and c.training_rows]
    if len(sized) < 2:
        return None
    x, y = _counts([size for size, _ in sized]), _shares("score", 0, 1, BOTTOM, TOP)
    precision = _dots(x, y, ((size, c.precision or 0) for size, c in sized))
    recall = _dots(x, y, ((size, c.recall or 0) for size, c in sized))
    return Chart(
        x, y, (Marks("precision", _AMBER, precision, 9), Marks("recall", _BLUE, recall, 5))
    )


def differences(difference: Difference) -> Chart | None:
    """Each class's gain in recall against its training rows, as in Figure 5.11 of the thesis."""
    points = [(c.training_rows, c.difference) for c in difference.classes if c.training_rows]
    if not points:
        return None
    reach = max(0.1, math.ceil(10 * max(abs(gap) for _, gap in points)) / 10)
    x = _counts([size for size, _ in points])
    y = _shares("gain in recall", -reach, reach, BOTTOM, TOP)
    marks = (
        Marks("better", _GREEN, _dots(x, y, (p for p in points if p[1] > MARGIN))),
        Marks("alike", _GREY, _dots(x, y, (p for p in points if abs(p[1]) <= MARGIN))),
        Marks("worse", _RED, _dots(x, y, (p for p in points if p[1] < -MARGIN))),
    )
    return Chart(x, y, marks, (y.place(MARGIN), y.place(-MARGIN)))


def coverage(steps: Sequence[Covered]) -> Chart | None:
    points = [(step.coverage, step.top1) for step in steps if step.top1 is not None]
    if len(set(points)) < 2:
        return None
    least = min(0.8, math.floor(5 * min(top1 for _, top1 in points)) / 5)
    x = _shares("pictures answered", 0, 1, LEFT, RIGHT)
    y = _shares("top-1 on them", least, 1, BOTTOM, TOP)
    line = "M" + "L".join(f"{x.place(a):.0f} {y.place(b):.0f}" for a, b in points)
    return Chart(x, y, (Marks("", _BLUE, line, 2), Marks("", _BLUE, _dots(x, y, points))))


def _dots(x: Axis, y: Axis, points: Iterable[Point]) -> str:
    """Lines of no length, whose round ends are the dots. Those on one pixel are drawn once."""
    return "".join(dict.fromkeys(f"M{x.place(a):.0f} {y.place(b):.0f}h0" for a, b in points))


def _shares(title: str, least: float, most: float, start: int, end: int) -> Axis:
    def place(value: float) -> float:
        return round(start + (end - start) * (value - least) / (most - least), 1)

    values = (least + (most - least) * step / 4 for step in range(5))
    return Axis(title, place, {f"{round(100 * value)}%": place(value) for value in values})


def _counts(values: Sequence[int]) -> Axis:
    """On a logarithmic scale."""
    least, most = min(values) / 1.1, max(values) * 1.1

    def place(value: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * math.log(value / least) / math.log(most / least), 1)

    steps = (1,) if most / least > 100 else (1, 2, 5)
    ticks = (step * 10**power for power in range(8) for step in steps)
    shown = {f"{tick:,}": place(tick) for tick in ticks if least <= tick <= most}
    if len(shown) < 2:
        shown = {f"{value:,}": place(value) for value in (min(values), max(values))}
    return Axis("training pictures in the class", place, shown)
