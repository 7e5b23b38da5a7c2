"""FiftyOne's own server, as a script: `python -m curation.review.server PORT`.

It differs in one way. When the Annotate tab saves a sample, the queue that is open is noted on it,
and its skeleton follows its points.
"""

import sys
from datetime import datetime

from fiftyone.server.main import start_server
from fiftyone.server.routes import sample as route

from curation.review import actions, prompts, servers

_save = route.save_sample


def _save_sample(sample: route.fo.Sample, if_last_modified_at: datetime | None) -> str:
    if task := actions.task_of(sample.dataset):
        prompts.note_queue(sample)
        actions.redraw(sample, task)
    return _save(sample, if_last_modified_at)


if __name__ == "__main__":
    route.save_sample = _save_sample
    start_server(port=int(sys.argv[1]), address=servers.LOOPBACK)
