"""A study's figures, laid out as a paper's table is: a row for each model."""

from collections import defaultdict
from dataclasses import dataclass

from benchmarks.metrics.cells import Measure
from benchmarks.studies.summary import Figure, Summary, told_apart

OWN = "its own test rows"


@dataclass(frozen=True)
class Line:
    variant: str
    train: str
    quoted: bool
    figures: tuple[Figure | None, ...]


@dataclass(frozen=True)
class Layout:
    columns: dict[str, list[str]]
    """For each test set, the titles of its measures."""
    lines: tuple[Line, ...]


def layout(summary: Summary) -> Layout:
    """Test sets that only their own manifest's models are scored on share one column."""
    figures = told_apart(summary.figures)
    trains: dict[str, set[str]] = defaultdict(set)
    for figure in figures:
        trains[figure.test].add(figure.train)
    own = {test for test, names in trains.items() if names == {test}}
    columns: dict[str, dict[str, None]] = defaultdict(dict)
    lines: dict[tuple[str, str, bool], dict[tuple[str, str], Figure]] = defaultdict(dict)
    for figure in figures:
        test = OWN if len(own) > 1 and figure.test in own else figure.test
        columns[test][figure.title] = None
        lines[figure.variant, figure.train, figure.quoted][test, figure.title] = figure
    places = [(test, title) for test, titles in columns.items() for title in titles]
    return Layout(
        {test: list(titles) for test, titles in columns.items()},
        tuple(Line(*name, tuple(map(found.get, places))) for name, found in lines.items()),
    )


def number(figure: Figure, field: str) -> str:
    """With two decimals, as the papers have them, and no percent sign."""
    return Measure(figure.title, figure.share).number(getattr(figure, field))
