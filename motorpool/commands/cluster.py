"""The options that say where a study's runs are trained."""

import functools
from collections.abc import Callable
from typing import Any

import click

_OF_A_JOB = {
    "partition": ("NAME", "With --slurm: where to queue."),
    "time": ("LIMIT", "Of each job, 4:00:00 by default. A longer run is queued again."),
    "gpus": ("[TYPE:]N", "Of each job. By default one, if the partition has any."),
    "cpus": ("N", "Of each job. By default 4 for each GPU."),
    "memory": ("SIZE", "Of each job. By default 16G for each GPU."),
}


def cluster_options(command: Callable[..., Any]) -> Callable[..., Any]:
    options = [
        click.option(
            "--workers",
            type=int,
            metavar="N",
            help="Runs at once. By default one for each GPU, or on Slurm all.",
        ),
        click.option("--slurm", is_flag=True, help="Send the runs to Slurm, and wait for them."),
        *(
            click.option(f"--{key}", metavar=form, help=why)
            for key, (form, why) in _OF_A_JOB.items()
        ),
        click.option(
            "--sbatch",
            multiple=True,
            metavar="KEY[=VALUE]",
            help="Any other long option of sbatch, such as account=vision.",
        ),
    ]
    return functools.reduce(lambda inner, option: option(inner), reversed(options), command)


def where(options: dict[str, Any]) -> dict[str, Any]:
    """Take the `cluster_options` out of `options`, as keywords of `motorpool.matrix`."""
    pairs = (pair.partition("=") for pair in options.pop("sbatch"))
    asked = {key: value if equals else True for key, equals, value in pairs}
    asked |= {key: value for key in _OF_A_JOB if (value := options.pop(key)) is not None}
    slurm = options.pop("slurm")
    if asked and not slurm:
        key = next(iter(asked))
        raise click.UsageError(f"`--{key if key in _OF_A_JOB else 'sbatch'}` goes with `--slurm`.")
    return {"slurm": slurm and asked, "workers": options.pop("workers")}
