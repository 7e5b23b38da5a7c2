"""Which of a user's own videos may show the same cars, and so belong on one side of a split.

A dash cam cuts a trip into files, and a car that stays ahead gets a new track in each of them and
in each camera. Only dates in their paths show that two files are not of one trip.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from curation.recipes.recipe import SplitRule

_STAMP = re.compile(r"(?<!\d)(20\d\d)[-_./]?(\d\d)[-_./]?(\d\d)(?:[-_ T]*([01]\d|2[0-3]))?")
_REST = timedelta(hours=2)
"""A trip goes on past midnight unless it stops for longer than this."""


def of(rows: pd.DataFrame, kinds: Mapping[str, str]) -> pd.Series:
    """The day on which each row's trip began, "" if it has no date, and null for other sources."""
    own = rows["source"].isin([source for source, kind in kinds.items() if kind == "mot"])
    drives = rows.loc[own, "drive"].dropna()
    starts = {drive: start for drive in drives.unique() if (start := _start(drive))}
    days, day, last = {}, "", datetime.min
    for drive, start in sorted(starts.items(), key=lambda each: each[1]):
        if start.date() != last.date() and start - last > _REST:
            day = start.date().isoformat()
        days[drive], last = day, start
    return drives.map(lambda drive: days.get(drive, "")).astype("str").reindex(rows.index)


def always_trained(
    trips: pd.Series, sources: pd.Series, unit: np.ndarray, rule: SplitRule
) -> np.ndarray:
    """The rows whose `unit` holds a source's earliest trip. That with no date comes before all.

    Trips are few, so a draw could leave a source nothing to train on.
    """
    at = np.flatnonzero(trips.notna())
    if rule.by != "group" or rule.test == 1 or not len(at):
        return np.zeros(len(unit), bool)
    own = trips.iloc[at]
    first = own == own.groupby(sources.iloc[at]).transform("min")
    return np.isin(unit, unit[at[first]])


def _start(drive: str) -> datetime | None:
    """To the hour, by the last date in its path."""
    for year, month, day, hour in reversed(_STAMP.findall(drive)):
        with suppress(ValueError):
            return datetime(int(year), int(month), int(day), int(hour or 0))
    return None
