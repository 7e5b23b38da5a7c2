"""The taxonomy applied to a workspace's vehicles, and what it leaves unnamed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from curation.taxonomy.resolution import Taxonomy, load
from curation.taxonomy.suggestions import Suggester
from curation.taxonomy.user_rows import source_key
from curation.taxonomy.years import YEARS

if TYPE_CHECKING:
    import pandas as pd

    from manifests.workspace import Workspace


@dataclass(frozen=True)
class UnknownLabel:
    """A label whose make is unknown, or whose model is in no table."""

    source: str
    label: str
    rows: int
    make: str | None
    model: str | None
    suggestions: tuple[str, ...]


@dataclass(frozen=True)
class Coverage:
    """`with_make` and `with_model` count rows; `labels`, `makes` and `models` distinct names."""

    source: str
    rows: int
    labels: int
    with_make: int
    with_model: int
    makes: int
    models: int


def name_vehicles(
    vehicles: pd.DataFrame, taxonomy: Taxonomy, kinds: Mapping[str, str]
) -> pd.DataFrame:
    """The vehicles with `make`, `model` and `year`, from `source`, `raw_label` and `year`."""
    import pandas as pd

    _warn_of_idle_rows(taxonomy, kinds)
    given = vehicles["year"].astype("Int64")
    keys = vehicles[["source", "raw_label"]].assign(
        year=given.where(given.between(YEARS[0], YEARS[-1]).fillna(False), 0)
    )
    codes = keys.groupby(list(keys), sort=False, dropna=False, observed=True).ngroup()
    distinct = keys[~codes.duplicated().to_numpy()]

    triples = list(zip(*(distinct[column].tolist() for column in distinct), strict=True))
    years: dict[tuple[str, str], list[int | None]] = {}
    for source, label, year in triples:
        if isinstance(label, str):
            years.setdefault((source, label), []).append(year or None)
    names = {}
    for (source, label), dates in years.items():
        resolutions = taxonomy.resolve_years(label, source, kinds.get(source), dates)
        for year, found in zip(dates, resolutions, strict=True):
            names[source, label, year or 0] = (found.make, found.model, found.year)

    rows = [names.get(triple, (None, None, triple[2] or None)) for triple in triples]
    columns = {
        name: pd.array([row[place] for row in rows], dtype=dtype).take(codes.to_numpy())
        for place, (name, dtype) in enumerate(
            [("make", "str"), ("model", "str"), ("year", "Int16")]
        )
    }
    return vehicles.assign(**columns)


def check(workspace: Workspace) -> list[UnknownLabel]:
    """The labels that need a row in `taxonomy.csv`, by source, the most frequent first."""
    taxonomy, kinds = _open(workspace)
    _warn_of_idle_rows(taxonomy, kinds)
    suggester = Suggester(taxonomy)
    counts = workspace.vehicles(["source", "raw_label"]).value_counts()
    unknown = []
    for (source, label), rows in counts.items():
        found = taxonomy.resolve(label, source, kinds[source])
        if not found.listed:
            near = suggester.suggest(found)
            unknown.append(UnknownLabel(source, label, int(rows), found.make, found.model, near))
    return sorted(unknown, key=lambda each: (each.source, -each.rows, each.label))


def show(workspace: Workspace) -> list[Coverage]:
    """How much of each source the taxonomy names."""
    taxonomy, kinds = _open(workspace)
    named = name_vehicles(workspace.vehicles(["source", "raw_label", "year"]), taxonomy, kinds)
    return [_coverage(source, named[named["source"] == source]) for source in kinds]


def _coverage(source: str, rows: pd.DataFrame) -> Coverage:
    return Coverage(
        source=source,
        rows=len(rows),
        labels=int(rows["raw_label"].nunique()),
        with_make=int(rows["make"].count()),
        with_model=int(rows["model"].count()),
        makes=int(rows["make"].nunique()),
        models=len(rows[["make", "model"]].dropna().drop_duplicates()),
    )


def _open(workspace: Workspace) -> tuple[Taxonomy, dict[str, str]]:
    kinds = {name: source.kind for name, source in sorted(workspace.settings().sources.items())}
    return load(workspace.taxonomy_file), kinds


def _warn_of_idle_rows(taxonomy: Taxonomy, kinds: Mapping[str, str]) -> None:
    from manifests.progress import log

    for row in taxonomy.user_rows:
        if row.source and row.source not in map(source_key, kinds):
            message = "%s, line %d, has no effect: the workspace has no source named %r."
            log.warning(message, row.path, row.line, row.source)
