"""Studies: their list, their plans and their results."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from motorpool.words.layout import joined, lines, paragraphs, partial, table
from motorpool.words.scores import against

if TYPE_CHECKING:
    from benchmarks.metrics.cells import Cell
    from benchmarks.studies.listing import Listed
    from benchmarks.studies.matrix import DryRun, Matrix
    from benchmarks.studies.summary import Figure, Summary


def listed(results: Sequence[Listed]) -> str:
    def words(study: Listed) -> str:
        return lines(
            f"{study.name}: {study.error or study.description}",
            f"  variants: {'; '.join(study.variants)}" * bool(study.variants),
            f"  needs: {', '.join(study.missing)}" * bool(study.missing),
        )

    advice = "Run one with `motorpool matrix NAME`. `--on MANIFEST` points it at other data."
    return paragraphs(lines(*map(words, results)), advice)


def matrix_or_plan(result: Matrix | DryRun) -> str:
    from benchmarks.studies.matrix import DryRun

    return plan(result) if isinstance(result, DryRun) else matrix(result)


def plan(result: DryRun) -> str:
    rows = [
        (
            run.run,
            joined(": ", (run.variant, "" if run.tests else "first stage")),
            run.train,
            run.rows,
            len(run.tests),
            run.state,
            _duration(run.seconds) if run.seconds else "",
        )
        for run in result.runs
    ]
    left = sum(run.state != "done" for run in result.runs)
    total = f"{left} of {len(rows)} runs are left to train"
    if left:
        total += f", in about {_duration(result.seconds)} here, plus the time to read the pictures"
    return paragraphs(
        table(("run", "variant", "trains on", "rows", "test sets", "state", "about"), rows),
        lines(*dict.fromkeys(run.model for run in result.runs)),
        lines(*result.differences, *result.notes, f"{total}."),
    )


def _duration(seconds: float) -> str:
    units = ((86_400, "days"), (3_600, "hours"), (60, "minutes"))
    size, unit = next((each for each in units if seconds >= 2 * each[0]), (1, "seconds"))
    return f"{max(2, round(seconds / size)):,} {unit}"


def matrix(result: Matrix) -> str:
    grids = [grid.cells for grid in result.tables if grid.cells]
    titles = dict.fromkeys(cells[0].headline()[1].title for cells in grids)
    key = lines(
        f"Scores ({', '.join(titles)}) of:"
        + ("\n" if "\n" in result.model else " ")
        + result.model,
        "In brackets: the pictures scored and, if not all, the classes that the model knows.",
    )
    compared = [
        f"{_name(c)}, on {c.test}. {against(found)}"
        for cells in grids
        for c in cells
        if (found := getattr(c, "against", None))
    ]
    runs = len({c.run for cells in grids for c in cells} | {*result.trained})
    count = f"Trained {len(result.trained)} of {runs} runs now." if runs else ""
    return paragraphs(
        key if grids else "",
        *map(_grid, grids),
        lines(*compared),
        _summary(result.summary) if result.summary else "",
        lines(count, *result.notes, *result.failures),
    )


def _name(c: Cell) -> str:
    return joined(", ", (c.variant, "" if c.seed is None else f"seed {c.seed}"))


def _grid(cells: Sequence[Cell]) -> str:
    tests = list(dict.fromkeys(c.test for c in cells))
    found = {(_name(c), c.train or "", c.test): _score(c) for c in cells}
    models = list(dict.fromkeys((name, train) for name, train, _ in found))
    if len({name for name, _ in models}) > 1:
        rows = [(*model, *(found.get((*model, test), "") for test in tests)) for model in models]
        return table(("", "trained on \\ tested on", *_short(tests)), rows)
    # Turned on its side from the report's, since a terminal has more lines than columns.
    rows = [(test, *(found.get((*model, test), "") for model in models)) for test in tests]
    return table(("tested on \\ trained on", *_short([train for _, train in models])), rows)


def _short(names: list[str]) -> list[str]:
    return [
        name[name.index(":") :] if name.split(":")[0] in names[:at] else name
        for at, name in enumerate(names)
    ]


def _score(c: Cell) -> str:
    measure, score, leaky = c.headline()[1], c.score(), c.score(with_leaks=True)
    if score is None:
        return "-" if c.state.startswith("no shared") else c.state
    shared, classes = getattr(c, "shared_classes", None), getattr(c, "test_classes", None)
    remarks = (
        f"{c.scored:,}",
        f"{shared}/{classes}" if shared != classes else "",
        f"{c.leaked:,} leaked" if c.leaked else "",
        f"{measure.text(leaky)} with them" if c.leaked and leaky is not None else "",
        f"{c.edits.prompted:,} edited at a model's prompting"
        if c.edits and c.edits.prompted
        else "",
        partial(c.partial),
    )
    return f"{measure.text(score)} ({joined(', ', remarks)})"


def _summary(result: Summary) -> str:
    from benchmarks.studies.summary import told_apart

    def number(figure: Figure, value: float | None) -> str:
        return "" if value is None else f"{value * (100 if figure.share else 1):.2f}"

    heading = ("", "trained on", "tested on", "measure", "ours", "without leaks", "published")
    rows = [
        (
            *(f.variant, f.train, f.test, f.title),
            joined(" ± ", (number(f, f.ours), number(f, f.spread))) or "-",
            number(f, f.without_leaks),
            number(f, f.published),
        )
        for f in told_apart(result.figures)
    ]
    used = [at for at in range(len(heading)) if any(row[at] for row in rows)]
    return lines(
        f"Beside {result.paper}:" if result.paper else "Summary:",
        table([heading[at] for at in used], [[row[at] for at in used] for row in rows]),
        *result.differences,
    )
