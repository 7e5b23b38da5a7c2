"""What each table says about itself, in its Parquet metadata.

`inputs` is a digest of all that a table was made from: while it stays the same, the table is up
to date. `digest` is of the table's own content.
"""

from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.dataclasses import dataclass

from manifests.keypoints import KeypointSchema
from manifests.schema import Level


class Header(BaseModel):
    model_config = ConfigDict(frozen=True)

    inputs: str
    digest: str


class Credit(BaseModel):
    """Whose dataset a source is, and what may be done with it."""

    model_config = ConfigDict(frozen=True)

    title: str
    terms: str
    citation: str | None = None
    synthetic: bool = False


class SourceHeader(Header):
    name: str
    kind: str
    credit: Credit
    rows: int
    rejects: int
    metadata_files: int
    official: tuple[str, ...] = ()
    """The names of its published splits."""
    notes: tuple[str, ...] = ()
    table_digest: str | None = None
    """Of the file that a `table` source was read from."""
    keypoint_schema: KeypointSchema | None = None
    """Of its own points, if it has any."""


class DuplicatesHeader(Header):
    pass


class PublishedCount(BaseModel):
    """A figure from a paper, beside the same figure in this manifest."""

    model_config = ConfigDict(frozen=True)

    what: str
    published: int
    ours: int


@dataclass(frozen=True)
class Labelling:
    """How the vehicles of a manifest's video sources were labelled."""

    rule: str
    labellers: tuple[str, ...]
    answered: int
    """By anyone."""
    compared: int
    """By two or more."""
    same_make: int
    """Of those compared, before any was settled. "Can't tell" is an answer."""
    same_model: int
    alone: int
    """Rows of the manifest that rest on one person."""
    settled: int
    """Rows of the manifest whose disagreement someone settled."""


class ManifestHeader(Header):
    name: str
    level: Level
    recipe: dict[str, Any]
    classes: tuple[str, ...]
    credits: dict[str, Credit]
    """By source, for each one that has rows here."""
    splits: dict[str, int]
    left_out: dict[str, int]
    """Rows of its sources that it does not hold, by reason."""
    published: bool = False
    """A paper's own form, with its duplicates and leaks."""
    partial: tuple[str, ...] = ()
    """Why it holds less than its recipe names."""
    published_counts: tuple[PublishedCount, ...] = ()
    keypoint_schema: KeypointSchema | None = None
    labelling: Labelling | None = None
    suggestions: int = 0
    """Rows whose class is a model's suggestion that a person accepted."""
    job: bool = False
    """Vehicles drawn to be annotated, which may have no points yet. Nothing trains on it."""
