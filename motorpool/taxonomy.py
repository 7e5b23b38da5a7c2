"""`motorpool.taxonomy`: the `taxonomy` commands as functions."""

import os

from curation import taxonomy
from manifests.workspace import Workspace


def resolve(
    *labels: str, workspace: str | os.PathLike[str] | None = None
) -> list[taxonomy.Resolution]:
    """Each label's make, model and year. Uses the workspace's aliases, if there is a workspace."""
    names = taxonomy.load(Workspace.open(workspace, create=True).taxonomy_file)
    return [names.resolve(label) for label in labels]


def check(*, workspace: str | os.PathLike[str] | None = None) -> list[taxonomy.UnknownLabel]:
    """The sources' labels whose make or model the taxonomy lacks, with suggestions."""
    return taxonomy.check(Workspace.open(workspace))


def show(*, workspace: str | os.PathLike[str] | None = None) -> list[taxonomy.Coverage]:
    """How much of each source the taxonomy names."""
    return taxonomy.show(Workspace.open(workspace))
