"""The commands from manifests to the report."""

from pathlib import Path
from typing import Any

import click

import motorpool
from motorpool.commands.cluster import cluster_options, where
from motorpool.commands.options import PATH, model, model_options, prints
from motorpool.words import scores
from motorpool.words import studies as words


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
@click.option(
    "--predictions",
    type=PATH,
    metavar="FILE",
    help="Score another model: a CSV of `id` and `label`, or for keypoints COCO results.",
)
@click.option("--trained-on", metavar="MANIFEST", help="Of that model, to check for leaks.")
@click.option("--against", metavar="ID", help="A run to compare with, class by class.")
@click.option("--threshold", type=float, help="Also score just the answers this confident.")
@click.option("--alpha", type=float, help="For keypoints: the tolerance, as a share of the box.")
@prints(scores.evaluated)
def evaluate(workspace: Path | None, manifest: str, **options: Any) -> object:
    """Score a run, or a file of predictions, on a manifest's test rows."""
    return motorpool.evaluate(manifest, workspace=workspace, **options)


@click.command()
@click.argument("study", default="default")
@click.option(
    "--on",
    multiple=True,
    metavar="[OLD=]NEW",
    help="Use the manifest NEW in place of OLD, or of all that the study trains on.",
)
@click.option("--only", multiple=True, metavar="VARIANT", help="Run just these variants.")
@click.option("--seeds", type=int, metavar="N", help="Train each N times, for a mean and spread.")
@click.option("--dry-run", is_flag=True, help="List the runs and estimate their time.")
@cluster_options
@model_options
@prints(words.matrix_or_plan)
def matrix(workspace: Path | None, study: str, **options: Any) -> object:
    """Train and cross-test a study's models.

    STUDY is one that `motorpool studies` lists, or a TOML file.
    """
    how = {key: options.pop(key) for key in ("on", "only", "seeds", "dry_run")} | where(options)
    return motorpool.matrix(study, workspace=workspace, **model(options) | how)


@click.command()
@prints(words.listed)
def studies(workspace: Path | None) -> object:
    """List the studies that `matrix` can run."""
    return motorpool.studies(workspace=workspace)


@click.command()
@prints(lambda report: str(report.path))
def report(workspace: Path | None) -> object:
    """Write the HTML report, and its tables as CSV and LaTeX."""
    return motorpool.report(workspace=workspace)


COMMANDS = [train, evaluate, matrix, studies, report]
