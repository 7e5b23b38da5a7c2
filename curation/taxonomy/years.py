"""The one rule for model years."""

import re

# 1900 is VMMRdb's placeholder. The end is fixed so that no manifest depends on the clock.
YEARS = range(1901, 2036)


def valid_year(value: object) -> int | None:
    """The year that a number or a text gives, or None if no vehicle can have it."""
    match = re.fullmatch(r"([0-9]{4})(?:[.,]0*)?", str(value).strip())
    return int(match[1]) if match and int(match[1]) in YEARS else None
