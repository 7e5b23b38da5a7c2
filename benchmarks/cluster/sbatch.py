"""What each job asks of Slurm."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass

from benchmarks.cluster import squeue
from manifests.errors import MotorpoolError

_MINUTES, _CPUS_A_GPU, _GIGABYTES_A_GPU = 240, 4, 16
_FEWEST_MINUTES = 5
"""A job is warned up to two minutes before its limit, and must have saved something by then."""
_OTHER_NAMES = {"cpus": "cpus-per-task", "memory": "mem"}
_FROM_ENVIRONMENT = ("account", "partition", "qos", "reservation")
_OURS = {
    "gpus": ("gpus-per-node", "gpus-per-task"),
    "workers": ("array",),
    "": (
        *("clusters", "dependency", "error", "job-name", "nodes", "ntasks", "ntasks-per-node"),
        *("output", "parsable", "quiet", "signal", "test-only", "wait", "wrap"),
    ),
}
"""sbatch's options that would break the jobs, by the option to use in their place."""


@dataclass(frozen=True)
class Resources:
    minutes: int
    gpus: int
    options: dict[str, str | bool]
    """By sbatch's long names. True is a flag."""

    def describe(self) -> str:
        words = (key if value is True else f"{key}={value}" for key, value in self.options.items())
        return " ".join(f"--{word}" for word in (f"time={self.minutes}", *words))


def resources(asked: Mapping[str, object]) -> Resources:
    """`asked` has sbatch's long options, and may say `cpus` and `memory` for short."""
    inherited = {key: os.environ.get(f"SBATCH_{key.upper()}") for key in _FROM_ENVIRONMENT}
    options = _checked(inherited) | _checked(asked)
    limit = minutes(str(options.pop("time", _MINUTES)))
    named = re.search(r"\bgpu(?::[a-zA-Z][^:,]*)?(?::(\d+))?(?:,|$)", str(options.get("gres")))
    if named and "gpus" in options:
        raise MotorpoolError("Ask for GPUs with `--gpus` or with gres, not both.")
    if named:
        gpus = int(named[1] or 1)
    else:
        wanted = str(options.pop("gpus", "") or int(squeue.has_gpus(options.get("partition"))))
        if not re.fullmatch(r"([\w.-]+:)?\d+", wanted):
            raise MotorpoolError(f"`--gpus {wanted}` is neither a number nor TYPE:NUMBER.")
        if gpus := int(wanted.rpartition(":")[2]):
            options["gres"] = f"gpu:{wanted},{options.get('gres', '')}".rstrip(",")
    if "cpus-per-gpu" not in options:
        options.setdefault("cpus-per-task", str(_CPUS_A_GPU * max(1, gpus)))
    if not options.keys() & {"mem-per-cpu", "mem-per-gpu"}:
        memory = str(options.get("mem", _GIGABYTES_A_GPU * max(1, gpus)))
        if memory.isdigit() and int(memory) > 1024:
            raise MotorpoolError(f"Give the memory a unit, such as {memory}M or 32G.")
        options["mem"] = f"{memory}G" if memory.isdigit() else memory  # Slurm would read megabytes.
    return Resources(limit, gpus, options)


def minutes(time: str) -> int:
    """Of a time limit in any of sbatch's forms."""
    if not (match := re.fullmatch(r"(?:(\d+)-)?(\d+(?::\d+){0,2})", time)):
        raise MotorpoolError(f"`--time {time}` is not a time. Write 90 (minutes), 4:00:00 or 2-0.")
    fields = [int(field) for field in match[2].split(":")]
    units = (3600, 60, 1) if match[1] or len(fields) == 3 else (60, 1)
    seconds = sum(field * unit for field, unit in zip(fields, units, strict=False))
    if (found := int(match[1] or 0) * 1440 + math.ceil(seconds / 60)) < _FEWEST_MINUTES:
        raise MotorpoolError(
            f"`--time {time}` is {found} minutes to Slurm, and a job needs {_FEWEST_MINUTES} or "
            "more. Four hours is 4:00:00."
        )
    return found


def _checked(asked: Mapping[str, object]) -> dict[str, str | bool]:
    options: dict[str, str | bool] = {}
    for name, value in asked.items():
        key = name.strip().removeprefix("--").replace("_", "-")
        if value is None or value is False:
            continue
        # They go into a shell script as comments, which a line break would end.
        if not re.fullmatch(r"[a-z][a-z0-9-]+", key) or not str(value).isprintable():
            raise MotorpoolError(
                f"{name!r} must be one of sbatch's long options, with a value on one line, "
                "such as `--sbatch account=vision`."
            )
        for instead, keys in _OURS.items():
            if key in keys:
                advice = f"Use `--{instead}`." if instead else "Leave it out."
                raise MotorpoolError(f"sbatch's --{key} does not suit a study's jobs. {advice}")
        options[_OTHER_NAMES.get(key, key)] = value is True or str(value)
    return options
