"""Reading many files on every core, and saving the readings as they come."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from curation.scan.cache import Cache
from curation.scan.reading import Job, Reading, read_all
from manifests.progress import bar

BATCH = 64
PART = 2048
PROCESSES_FROM = 5000
"""Files. Threads start at once but share the interpreter; a process takes a second to start."""


def read_into(cache: Cache, source: str, root: Path, jobs: Sequence[Job]) -> Iterator[Reading]:
    """The reading of each job, in order. Whatever stops this, those read so far are cached."""
    if not jobs:
        return
    # joblib's processes are not forks, and do not run the user's script again.
    from joblib import Parallel, cpu_count, delayed

    cores = cpu_count()
    size = min(BATCH, -(-len(jobs) // cores))
    workers = Parallel(
        n_jobs=cores,
        backend="loky" if len(jobs) >= PROCESSES_FROM else "threading",
        batch_size=1,
        return_as="generator",
    )
    batches = (delayed(read_all)(root, jobs[at : at + size]) for at in range(0, len(jobs), size))
    results = workers(batches)
    unsaved: list[Reading] = []
    try:
        with bar(f"Reading {source}", len(jobs)) as progress:
            for readings in results:
                unsaved += readings
                if len(unsaved) >= PART:
                    cache.add(unsaved)
                    unsaved = []
                progress.update(len(readings))
                yield from readings
    finally:
        cache.add(unsaved)
        with warnings.catch_warnings(action="ignore"):  # joblib warns of the batches left undone.
            results.close()
