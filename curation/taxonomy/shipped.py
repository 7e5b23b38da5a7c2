"""The tables that come with motorpool. `docs/taxonomy.md` explains their columns."""

import csv
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from curation.taxonomy.spelling import key_of

TABLES = Path(__file__).with_name("tables")

Row = dict[str, str]


@dataclass(frozen=True)
class Meaning:
    """What a name stands for, perhaps only in one market or in some years."""

    make: str
    model: str | None
    market: str | None = None
    years: range | None = None
    final: bool = field(default=False, compare=False)
    """The user's own word, which none of their other rows renames."""

    def holds(self, market: str | None, year: int | None) -> bool:
        in_years = self.years is None or (year is not None and year in self.years)
        return in_years and self.market in (None, market)


Meanings = tuple[Meaning, ...]
"""The first that holds is the one."""


@cache
def rows(table: str) -> list[Row]:
    with (TABLES / f"{table}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, restval=""))


def names(cell: str) -> list[str]:
    return cell.split("|") if cell else []


def make_names(column: str) -> dict[str, str]:
    """The make for the key of each name in one column of the makes table."""
    return {key_of(name): row["make"] for row in rows("makes") for name in names(row[column])}


def model_rows(make: str) -> list[Row]:
    return _by_make("models").get(make, [])


@cache
def model_spellings(make: str) -> dict[str, str]:
    """A make's canonical models, by key."""
    return {key_of(row["model"]): row["model"] for row in model_rows(make)}


@cache
def model_names(make: str) -> dict[str, Meanings]:
    """The meanings of every name of a make's models, by key."""
    found: dict[str, Meanings] = {}
    for row in model_rows(make):
        for name in [row["model"], *names(row["labels"])]:
            found[key_of(name)] = (Meaning(make, row["model"]),)
    for row in reversed(_by_make("equivalences").get(make, [])):
        meaning = Meaning(
            row["other_make"] or make, row["model"] or None, row["market"] or None, _years(row)
        )
        for key in map(key_of, names(row["labels"])):
            found[key] = (meaning, *found.get(key, ()))
    return found


@cache
def badges(make: str) -> tuple[re.Pattern[str], list[str]]:
    """One pattern for a make's engine badges, with a group for each of these model keys."""
    found = _by_make("badges").get(make, [])
    pattern = "|".join(f"({row['pattern'].replace('(', '(?:')})" for row in found)
    return re.compile(pattern), [key_of(row["model"]) for row in found]


def meanings(make: str, key: str) -> Meanings | None:
    """What one whole name or badge stands for under a make."""
    known = model_names(make)
    if key in known:
        return known[key]
    pattern, models = badges(make)
    match = pattern.fullmatch(key)
    return known[models[match.lastindex - 1]] if match and match.lastindex else None


@cache
def _by_make(table: str) -> dict[str, list[Row]]:
    grouped = defaultdict(list)
    for row in rows(table):
        grouped[row["make"]].append(row)
    return dict(grouped)


def _years(row: Row) -> range | None:
    if not row["years"]:
        return None
    first, last = row["years"].split("..")
    return range(int(first or 0), int(last or 9999) + 1)
