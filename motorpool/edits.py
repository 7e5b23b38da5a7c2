"""`motorpool.edits`: the `edits` commands as functions. Each first pulls the fixes in FiftyOne."""

import builtins
from pathlib import Path

from curation.edits import importing, listing, undoing
from motorpool.api.opening import Place, pull, pulled

__all__ = ["import_", "list", "pull", "undo"]


def list(
    *ids: str, who: str | None = None, disputed: bool = False, workspace: Place | None = None
) -> builtins.list[listing.Entry]:
    """The lines of the log, or those of some rows, of one person or in dispute."""
    return listing.entries(pulled(workspace), ids, who, disputed)


def undo(
    *keys: str, who: str | None = None, workspace: Place | None = None
) -> builtins.list[listing.Entry]:
    """Take back edits by key, or a row's last by its id; by default the last pull or import."""
    return [listing.entry(edit, "undone") for edit in undoing.undo(pulled(workspace), keys, who)]


def import_(
    path: Place, *, who: str | None = None, settle: bool = False, workspace: Place | None = None
) -> importing.Imported:
    """Add the edits in a CSV file, class folders, a CVAT export or another `edits.jsonl`.

    A bad row stops them all. With `settle` they overrule other people's, and make no dispute.
    """
    return importing.import_edits(pulled(workspace), Path(path), who, settle)
