"""A study's figures: their mean and spread over seeds, and the published ones beside them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from benchmarks.metrics.cells import Cell, Measure
from benchmarks.studies import tasks
from benchmarks.studies.plan import Grid
from benchmarks.studies.study import Request


@dataclass(frozen=True)
class Figure:
    """One measure of one cell. Shares are fractions, the published ones too."""

    variant: str
    train: str
    test: str
    measure: str
    title: str
    share: bool
    published: float | None
    ours: float | None
    """The mean over seeds. On a published form it includes the leaks, as a paper's does."""
    without_leaks: float | None = None
    """Only where `ours` includes any."""
    spread: float | None = None
    """The sample standard deviation over seeds."""
    runs: int = 0
    quoted: bool = False
    """Another method's, which is not run here."""


@dataclass(frozen=True)
class Summary:
    paper: str | None
    figures: tuple[Figure, ...]
    differences: tuple[str, ...]
    """How the data or the schedule differ from the paper's."""


def summary(request: Request, grids: Sequence[Grid], cells: Sequence[Cell]) -> Summary | None:
    """None where it would only repeat the matrix."""
    study = request.study
    seeds: dict[tuple[str, str, str], list[Cell]] = defaultdict(list)
    for cell in cells:
        seeds[cell.variant, cell.train or "", cell.test].append(cell)
    published = any(variant.published for variant in request.variants) or study.quoted
    if not published and all(len(each) == 1 for each in seeds.values()):
        return None

    figures = []
    for variant in request.variants:
        kind = tasks.named(variant.task or study.task).cell
        places = set()
        for theirs in variant.published:
            place = variant.name, *(request.pointed(n or "") for n in (theirs.train, theirs.test))
            places.add(place)
            for key, value in (theirs.model_extra or {}).items():
                figures.append(_figure(place, key, kind.MEASURES[key], value, seeds.get(place, [])))
        figures += [
            _figure(place, *kind.headline(), None, found)
            for place, found in seeds.items()
            if place[0] == variant.name and place not in places
        ]
    for name, theirs in study.quotations:
        measures = tasks.named(study.task).cell.MEASURES
        place = name, *(request.pointed(n or "") for n in (theirs.train, theirs.test))
        figures += [
            _figure(place, key, measures[key], value, [], quoted=True)
            for key, value in (theirs.model_extra or {}).items()
        ]
    paper = study.paper.title if study.paper else None
    return Summary(paper, tuple(figures), differences(request, grids) if published else ())


def _figure(
    place: tuple[str, ...],
    key: str,
    measure: Measure,
    published: float | None,
    seeds: list[Cell],
    quoted: bool = False,
) -> Figure:
    known = [cell for cell in seeds if key in cell.figures()]
    clean = [cell.figures()[key] for cell in known]
    ours = [(cell.figures() | cell.figures(with_leaks=True))[key] for cell in known]
    leaky = any(cell.leaked and key in cell.figures(with_leaks=True) for cell in known)
    variant, train, test = place
    return Figure(
        variant=variant,
        train=train,
        test=test,
        measure=key,
        title=measure.title,
        share=measure.share,
        published=round(published / 100, 10) if published and measure.share else published,
        ours=fmean(ours) if ours else None,
        without_leaks=fmean(clean) if leaky else None,
        spread=stdev(ours) if len(ours) > 1 else None,
        runs=len(ours),
        quoted=quoted,
    )


def differences(request: Request, grids: Sequence[Grid]) -> tuple[str, ...]:
    """A sentence for each way in which this is not the paper's experiment."""
    said = [f"The data differ: {new} stands in for {old}." for old, new in request.on.items()]
    rows = [row for grid in grids for row in grid.rows]
    headers = {part.header.name: part.header for row in rows for part in (row.part, *row.tests)}
    for name, header in headers.items():
        if header.partial:
            said.append(f"The data differ: {name} is partial. {' '.join(header.partial)}")
        elif counts := [
            count for count in header.published_counts if count.ours != count.published
        ]:
            each = (f"{c.what} {c.ours:,} here and {c.published:,} published" for c in counts)
            said.append(f"The data differ: {name} has {'; '.join(each)}.")
    credits = {name: c for header in headers.values() for name, c in header.credits.items()}
    if synthetic := [name for name, credit in credits.items() if credit.synthetic]:
        said.append(f"The data differ: the cars of {', '.join(synthetic)} are synthetic.")
    if changes := _changes(request):
        said.append(f"The model or schedule differs: {'; '.join(changes)}.")
    return (*said, *(request.study.paper.notes if request.study.paper else ()))


def _changes(request: Request) -> list[str]:
    alike = {"seed", "weights_digest"} | ({"weights"} - request.overrides.keys())
    was: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for name, model in request.models.items():
        ours, theirs = model.model_dump(), request.written[name].model_dump()
        for key, value in ours.items():
            if key in theirs and value != theirs[key] and key not in alike:
                was[key.replace("_", " "), str(value)][str(theirs[key])] = None
    return [f"{key} {value} in place of {' or '.join(old)}" for (key, value), old in was.items()]
