"""A study's figures: their mean and spread over seeds, and the published ones beside them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev

from benchmarks.metrics.cells import Cell, Measure
from benchmarks.studies import tasks
from benchmarks.studies.form import Published
from benchmarks.studies.plan import Grid
from benchmarks.studies.study import Request

_NO_RUN = {"failed": "failed", "unfinished": "did not finish", "not trained": "must be trained"}


@dataclass(frozen=True)
class Figure:
    """One measure of one cell. Shares are fractions, the published ones too."""

    variant: str
    train: str
    test: str
    measure: str
    title: str
    share: bool
    ours: float | None
    """The mean over seeds. On a published form it includes the leaks, as a paper's does."""
    without_leaks: float | None = None
    """Only where `ours` includes any."""
    spread: float | None = None
    """The sample standard deviation over seeds."""
    runs: int = 0
    published: float | None = None
    paper_train: str | None = None
    paper_test: str | None = None
    """With `paper_train`, the manifests that the published figure is about."""
    quoted: bool = False
    """Another method's, which is not run here."""


@dataclass(frozen=True)
class Summary:
    paper: str | None
    figures: tuple[Figure, ...]
    differences: tuple[str, ...]
    """Which runs are left out, and how the data or the schedule differ from the paper's."""


def summary(request: Request, grids: Sequence[Grid], cells: Sequence[Cell]) -> Summary | None:
    """None where it would only repeat the matrix."""
    study = request.study
    seeds: dict[tuple[str, str, str], list[Cell]] = defaultdict(list)
    for cell in cells:
        seeds[cell.variant, cell.train or "", cell.test].append(cell)
    published = any(variant.published for variant in request.variants) or study.quoted
    if not published and all(len(each) == 1 for each in seeds.values()):
        return None

    def beside(name: str, theirs: Published, task: tasks.Name, quoted: bool) -> list[Figure]:
        place = name, request.pointed(theirs.train or ""), request.pointed(theirs.test or "")
        return [
            replace(
                _figure(place, key, measure, [] if quoted else seeds.get(place, [])),
                published=round(value / 100, 10) if measure.share else value,
                paper_train=theirs.train,
                paper_test=theirs.test,
                quoted=quoted,
            )
            for key, value in (theirs.model_extra or {}).items()
            for measure in [tasks.named(task).cell.MEASURES[key]]
        ]

    figures = []
    for variant in request.variants:
        task = variant.task or study.task
        own = [f for theirs in variant.published for f in beside(variant.name, theirs, task, False)]
        places = {(f.variant, f.train, f.test) for f in own}
        figures += own + [
            _figure(place, *found[0].headline(), found)
            for place, found in seeds.items()
            if place[0] == variant.name and place not in places
        ]
    for name, theirs in study.quotations:
        figures += beside(name, theirs, study.task, True)
    tested = {cell.test for cell in cells}
    untested = dict.fromkeys(f.test for f in figures if not f.quoted and f.test not in tested)
    said = differences(request, grids) if published else ()
    if untested:
        said = (f"Nothing here was tested on {', '.join(untested)}.", *said)
    said = (*_without_scores(cells), *said)
    return Summary(study.paper.title if study.paper else None, tuple(figures), said)


def _without_scores(cells: Sequence[Cell]) -> list[str]:
    """Or a mean over the seeds that survived would pass for a mean over all."""
    runs: dict[tuple[str, str], dict[str | None, str]] = defaultdict(dict)
    for cell in cells:
        runs[cell.variant, cell.train or ""][cell.run] = cell.state
    said = []
    for (variant, train), states in runs.items():
        for state, words in _NO_RUN.items():
            if count := [*states.values()].count(state):
                whose = f"{variant} on {train}" if variant else train
                which = f"{count} of {len(states)} seeds" if len(states) > 1 else "the run"
                said.append(f"The figures leave out {which} of {whose}, which {words}.")
    return said


def _figure(place: tuple[str, str, str], key: str, measure: Measure, seeds: list[Cell]) -> Figure:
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
        ours=fmean(ours) if ours else None,
        without_leaks=fmean(clean) if leaky else None,
        spread=stdev(ours) if len(ours) > 1 else None,
        runs=len(ours),
    )


def told_apart(figures: Sequence[Figure]) -> list[Figure]:
    """For showing: where one manifest stands in for several of the paper's, it says for which."""
    stands_for: dict[tuple[str, ...], list[Figure]] = defaultdict(list)
    for f in figures:
        stands_for[f.variant, f.train, f.test, f.measure].append(f)
    shown = []
    for f in figures:
        alike = stands_for[f.variant, f.train, f.test, f.measure]
        if len({each.paper_train for each in alike}) > 1:
            f = replace(f, train=f"{f.train} (for {f.paper_train})")
        if len({each.paper_test for each in alike}) > 1:
            f = replace(f, test=f"{f.test} (for {f.paper_test})")
        shown.append(f)
    return shown


def differences(request: Request, grids: Sequence[Grid]) -> tuple[str, ...]:
    """A sentence for each way in which this is not the paper's experiment."""
    replaced = defaultdict(list)
    for old, new in request.on.items():
        replaced[new].append(old)
    said = [f"The data differ: {n} stands in for {', '.join(old)}." for n, old in replaced.items()]
    rows = [row for grid in grids for row in grid.rows]
    headers = {part.header.name: part.header for row in rows for part in (row.part, *row.tests)}
    theirs = request.study.paper.classes if request.study.paper else {}
    for name, header in headers.items():
        if header.partial:
            said.append(f"The data differ: {name} is partial. {' '.join(header.partial)}")
        elif counts := [
            count for count in header.published_counts if count.ours != count.published
        ]:
            each = (f"{c.what} {c.ours:,} here and {c.published:,} published" for c in counts)
            said.append(f"The data differ: {name} has {'; '.join(each)}.")
        elif (count := theirs.get(name)) and count != len(header.classes):
            ours = len(header.classes)
            said.append(f"The data differ: {name} has {ours:,} classes, and the paper's {count:,}.")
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
