"""What `review` and `edits pull` print."""

import socket
from typing import Any

from motorpool.words import layout


def opened(app: Any) -> str:
    forward = f"ssh -N -L {app.port}:127.0.0.1:{app.port} {socket.gethostname()}"
    queues = [(queue.title, queue.rows, queue.address) for queue in app.queues]
    return layout.paragraphs(
        layout.lines(
            f"{app.rows:,} rows of {app.manifest}, for {app.who}: {app.address}",
            f"From another machine, first run: {forward}",
        ),
        layout.table(["queue", "rows", "address"], queues),
        "Press Ctrl-C here when you are done.",
    )


def pulled(result: Any) -> str:
    saved = "There were no new fixes."
    if result.edits:
        saved = (
            f"Added {result.edits:,} edit{'s' * (result.edits > 1)} to edits.jsonl. "
            "`motorpool run` brings the manifests and scores up to date."
        )
    kept = "These could not be saved, and wait in the queue Not saved of your next review:"
    return layout.paragraphs(saved, layout.lines(kept, *result.unsaved) if result.unsaved else "")
