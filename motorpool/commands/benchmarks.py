"""The commands from manifests to the report."""

from pathlib import Path
from typing import Any

import click

import motorpool
from motorpool.commands.options import model, model_options, prints
from motorpool.words import scores


@click.command()
@click.argument("manifest")
@model_options
@prints(scores.trained)
def train(workspace: Path | None, manifest: str, **options: Any) -> object:
    """Fine-tune, or probe, one model.

    MANIFEST may be MANIFEST:SOURCE, for one source's rows of it.
    """
    return motorpool.train(manifest, workspace=workspace, **model(options))


@click.command()
@click.argument("manifest")
@click.option("--run", metavar="ID", help="By default, the one run trained on MANIFEST.")
@prints(scores.cell)
def evaluate(workspace: Path | None, manifest: str, run: str | None) -> object:
    """Score one run on a manifest's test rows."""
    return motorpool.evaluate(manifest, run, workspace=workspace)


@click.command()
@click.argument("study", default="default")
@model_options
@prints(scores.matrix)
def matrix(workspace: Path | None, study: str, **options: Any) -> object:
    """Train and cross-test a study's models.

    STUDY is `default`, `all`, the name of a file in the workspace's studies/, or a TOML file.
    """
    return motorpool.matrix(study, workspace=workspace, **model(options))


@click.command()
@prints(lambda report: str(report.path))
def report(workspace: Path | None) -> object:
    """Write the HTML report and its CSV tables."""
    return motorpool.report(workspace=workspace)


COMMANDS = [train, evaluate, matrix, report]
