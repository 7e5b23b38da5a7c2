"""The reviews whose fixes may not be in the edit log yet."""

from manifests.workspace import Workspace


def reviews(workspace: Workspace) -> list[str]:
    return []
