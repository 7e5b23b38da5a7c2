"""`edits.jsonl`: every decision that a person has made about a row, one to a line.

What needs only the log is exported here. `writing` and `importing` also need the rows.
"""

from curation.edits.history import REPLACED, holding, idle, not_the_same, withdraw
from curation.edits.lines import Crop, Edit, Fields, Point, read

__all__ = [
    "REPLACED",
    "Crop",
    "Edit",
    "Fields",
    "Point",
    "holding",
    "idle",
    "not_the_same",
    "read",
    "withdraw",
]
