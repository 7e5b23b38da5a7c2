"""The commands from downloads to manifests."""

from pathlib import Path

import click

import motorpool
from motorpool.commands.options import PATH, prints
from motorpool.words import cards, curation, layout


@click.command()
@click.argument("paths", nargs=-1, type=PATH)
@click.option("--as", "kind", metavar="KIND", help="Read it as this kind, such as `folders`.")
@click.option("--name", help="The source's name: by default its dataset's, else its folder's.")
@prints(curation.ingested)
def ingest(
    workspace: Path | None, paths: tuple[Path, ...], kind: str | None, name: str | None
) -> object:
    """Read downloads, folders of downloads, or tables.

    With no PATHS, looks again at the sources that the workspace has.
    """
    return motorpool.ingest(*paths, kind=kind, name=name, workspace=workspace)


@click.group()
def taxonomy() -> None:
    """See how labels become makes and models."""


@taxonomy.command()
@click.argument("labels", nargs=-1, required=True)
@prints(layout.records)
def resolve(workspace: Path | None, labels: tuple[str, ...]) -> object:
    """Give the make, model and year of LABELS."""
    return motorpool.taxonomy.resolve(*labels, workspace=workspace)


@taxonomy.command()
@prints(lambda labels: layout.records(labels) or "The taxonomy knows every label.")
def check(workspace: Path | None) -> object:
    """List the labels that it lacks, with suggestions."""
    return motorpool.taxonomy.check(workspace=workspace)


@taxonomy.command()
@prints(layout.records)
def show(workspace: Path | None) -> object:
    """Show how much of each source it names."""
    return motorpool.taxonomy.show(workspace=workspace)


@click.command()
@prints(curation.duplicates)
def dedupe(workspace: Path | None) -> object:
    """Find duplicates within and across sources."""
    return motorpool.dedupe(workspace=workspace)


@click.command()
@click.argument("recipes", nargs=-1)
@prints(curation.built)
def build(workspace: Path | None, recipes: tuple[str, ...]) -> object:
    """Build manifests from the ingested sources."""
    return motorpool.build(*recipes, workspace=workspace)


@click.command()
@click.argument("manifest")
@prints(cards.card)
def audit(workspace: Path | None, manifest: str) -> object:
    """Check a manifest's balance, leaks, conflicts and keypoints."""
    return motorpool.audit(manifest, workspace=workspace)


@click.command()
@click.argument("manifest")
@click.argument("destination", type=PATH)
@click.option("--format", required=True, help="`imagefolder`, `csv`, `coco`, `yolo` or `cvat`.")
@prints(cards.exported)
def export(workspace: Path | None, manifest: str, destination: Path, format: str) -> object:
    """Write a manifest in a format that other tools read."""
    return motorpool.export(manifest, destination, format, workspace=workspace)


COMMANDS = [ingest, taxonomy, dedupe, build, audit, export]
