"""Noting which queue led someone to a change. Runs in the App's own process."""

import fiftyone as fo
from fiftyone.server.events import get_state

from curation.review import queues


def open_queue() -> str | None:
    return queues.named(getattr(get_state().view, "name", None))


def note_queue(sample: fo.Sample) -> None:
    """A run's mistake stays the cause, whichever queue the row is seen in later."""
    if (opened := open_queue()) and sample["queue"] != queues.MISTAKES:
        sample["queue"] = opened
