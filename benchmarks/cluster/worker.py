"""The process that does a job for Slurm or for one of a machine's GPUs."""

import logging
import pickle
import sys
from pathlib import Path

from benchmarks.cluster import ranks
from benchmarks.cluster.jobs import Job, work
from manifests.errors import MotorpoolError
from manifests.progress import log


def attempt(job: Job) -> str | None:
    """Work, logging to standard error. An expected failure is returned in words."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        work(job)
    except (MotorpoolError, OSError) as error:
        log.exception("%s", error)
        return str(error)
    finally:
        log.removeHandler(handler)
    return None


@ranks.together
def _attempt_file(path: Path) -> bool:
    """Do the pickled job, and leave beside it why it failed."""
    if failure := attempt(pickle.loads(path.read_bytes())):
        path.with_suffix(".error").write_text(failure, encoding="utf-8")
    return not failure


if __name__ == "__main__":
    sys.exit(0 if _attempt_file(Path(sys.argv[1])) else 1)
