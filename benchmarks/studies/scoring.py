"""Scoring a grid's runs, for the command and for the report."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.data.parts import Parts
from benchmarks.metrics.cells import Scored
from benchmarks.studies.plan import Grid, Planned


def scored(grid: Grid, parts: Parts) -> Iterator[tuple[Planned, list[Scored]]]:
    """Row by row, each with its cells in the order of its tests."""
    task, baselines = grid.task, {row.variant.against for row in grid.rows}
    kept: dict[tuple[str | None, str, int | None, str], Scored] = {}
    for row in grid.rows:
        scorer, found = task.scorer(row.run, row.part, parts), []
        for test in row.tests:
            result, place = scorer(test), (row.part.name, row.seed, test.name)
            if row.variant.name in baselines:
                kept[row.variant.name, *place] = result
            cell = result.cell
            if task.against and (other := kept.get((row.variant.against, *place))):
                cell = task.against(result, other, row.variant.against or "")
            found.append(
                Scored(replace(cell, variant=row.variant.name, seed=row.seed), result.rows)
            )
        yield row, found
