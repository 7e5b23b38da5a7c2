"""The commands that span the whole job."""

from pathlib import Path
from typing import Any

import click

import motorpool
from motorpool.commands.options import PATH, model, model_options, prints
from motorpool.words import jobs
from motorpool.words.demo import demo as demo_words


@click.command()
@click.argument("downloads", nargs=-1, type=PATH)
@click.option("--study", default="default", metavar="NAME", help="`default`, `all`, or your own.")
@model_options
@prints(jobs.job)
def run(workspace: Path | None, downloads: tuple[Path, ...], study: str, **options: Any) -> object:
    """Do the whole job, from DOWNLOADS to the report.

    Skips what is up to date. With no DOWNLOADS, uses the sources that the workspace has.
    """
    return motorpool.run(*downloads, study=study, workspace=workspace, **model(options))


@click.command()
@prints(jobs.status)
def status(workspace: Path | None) -> object:
    """Show what exists, what is stale and what to do next."""
    return motorpool.status(workspace=workspace)


@click.command()
@click.argument("folder", default="demo", type=PATH)
@model_options
@prints(demo_words)
def demo(workspace: Path | None, folder: Path, **options: Any) -> object:
    """Draw synthetic cars and a drive in FOLDER, and run the job on them."""
    if workspace:
        raise click.UsageError("The demo makes its own workspace, in FOLDER. Leave out `-w`.")
    return motorpool.demo(folder, **model(options))
