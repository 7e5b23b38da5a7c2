"""Canonical makes and models for the sources' own labels."""

from curation.taxonomy.coverage import Coverage, UnknownLabel, check, name_vehicles, show
from curation.taxonomy.resolution import Resolution, Taxonomy, load
from curation.taxonomy.rules import only_describes
from curation.taxonomy.years import valid_year

__all__ = [
    "Coverage",
    "Resolution",
    "Taxonomy",
    "UnknownLabel",
    "check",
    "load",
    "name_vehicles",
    "only_describes",
    "show",
    "valid_year",
]
