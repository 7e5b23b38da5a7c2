"""A recipe: which rows a manifest holds, what their classes are, and how they are split."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import Field, model_validator

from curation.edits.agreement import Agreement
from manifests.documents import Document
from manifests.schema import Level, View

PREVENTION = "prevention"


def never_trained(kinds: Mapping[str, str]) -> list[str]:
    """Of the sources with these kinds, those of the PREVENTION test set."""
    return [name for name, kind in kinds.items() if PREVENTION in (name.lower(), kind)]


class Filter(Document):
    """A row whose view or year is unknown does not pass a filter on it."""

    views: tuple[View, ...] | None = None
    min_year: int | None = None
    max_year: int | None = None
    min_size: int = Field(default=0, ge=0)
    """Pixels on the shorter side of the box, or of the picture where there is none."""
    min_per_class: int = Field(default=1, ge=1)
    """With `classes = "shared"`, this many in each source."""
    max_per_class: int | None = Field(default=None, ge=1)
    one_per_vehicle: bool = True
    """Whether a camera's several tracks of one vehicle give one row, and not one each."""


class SplitRule(Document):
    by: Literal["group", "drive", "camera"] = "group"
    test: float = Field(default=0.3, ge=0, le=1, strict=True)
    val: float = Field(default=0.1, ge=0, lt=1, strict=True)
    """A fraction of what `test` leaves."""


class Recipe(Document):
    sources: tuple[str, ...] = ()
    test_only: tuple[str, ...] = ()
    """More sources, all of whose rows are test rows."""
    level: Level
    classes: Literal["all", "shared"] = "all"
    filter: Filter = Filter()
    split: SplitRule = SplitRule()
    agreement: Agreement = Agreement()

    @property
    def every_source(self) -> list[str]:
        return sorted({*self.sources, *self.test_only})

    @model_validator(mode="after")
    def _names_a_source(self) -> Self:
        if not self.every_source:
            raise ValueError("name at least one source in `sources` or `test_only`")
        return self


class PublishedForm(Document):
    """A dataset as its authors define it: every row, their split, no edits and no aliases."""

    form: Literal["official", "thesis"]
    name: str
    sources: tuple[str, ...]
    level: Level

    @property
    def every_source(self) -> list[str]:
        return sorted(self.sources)
