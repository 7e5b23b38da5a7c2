"""Asking Slurm how things stand. `sacct` is not used, since it needs accounting to be set up."""

import os
import shutil
import subprocess
import time
from dataclasses import dataclass

from manifests.errors import MotorpoolError
from manifests.progress import log

_ENDED = {
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL"),
    *("OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT", "FORGOTTEN"),
}
_PAUSES = (2, 10, 30, 60, 120)
"""Seconds before each new try: a busy controller drops questions."""


@dataclass(frozen=True)
class State:
    name: str = "FORGOTTEN"
    """Slurm's. It forgets a job minutes after its end, and at once an array's cancelled task."""
    reason: str = ""

    @property
    def ended(self) -> bool:
        return self.name in _ENDED


def require() -> None:
    for program in ("sbatch", "srun", "squeue", "sinfo"):
        if not shutil.which(program):
            raise MotorpoolError(
                f"`--slurm` needs {program}, which is not on this machine's PATH.\n"
                "Run it on the cluster's login node, or leave out `--slurm`."
            )


def states(name: str) -> dict[str, State]:
    """By id, the jobs of this name."""
    lines = _ask("squeue", "--all", "--array", "--states=all", f"--name={name}", "-o", "%i|%T|%r")
    return {job: State(*rest) for job, *rest in (line.split("|", 2) for line in lines)}


def has_gpus(partitions: object) -> bool:
    """Whether one of these partitions, or else the default one, has a node with a GPU."""
    for line in _ask("sinfo", "--all", "-o", "%P|%G"):
        name, _, gres = line.partition("|")
        meant = name.rstrip("*") in str(partitions).split(",") if partitions else name.endswith("*")
        if meant and "gpu" in gres:
            return True
    return False


def _ask(*command: str) -> list[str]:
    # People set these to filter their own listings.
    plain = {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SINFO_"))}
    for pause in (*_PAUSES, 0):
        answer = subprocess.run([*command, "--noheader"], capture_output=True, text=True, env=plain)
        if not answer.returncode:
            return answer.stdout.splitlines()
        if not pause or "fatal" in answer.stderr:
            break
        log.warning("%s\nAsking again in %d seconds", answer.stderr.strip(), pause)
        time.sleep(pause)
    raise MotorpoolError(
        f"{command[0]} failed: {answer.stderr.strip()}\n"
        "Any jobs that were sent go on. Run the same command again when Slurm answers."
    )
