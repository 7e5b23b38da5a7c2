"""The commands that share a manifest, and the one that frees space."""

from pathlib import Path

import click

import motorpool
from motorpool.commands.options import PATH, prints
from motorpool.words import cleaning, publishing


@click.command()
@click.argument("manifest")
@click.option("--to", type=PATH, help="A file or a folder. By default ./MANIFEST.motorpool.")
@prints(publishing.published)
def publish(workspace: Path | None, manifest: str, to: Path | None) -> object:
    """Write a manifest as one small file, without its pictures."""
    return motorpool.publish(manifest, to, workspace=workspace)


@click.command()
@click.argument("bundle", type=PATH)
@click.argument("downloads", nargs=-1, required=True, type=PATH)
@click.option("--name", help="The manifest's name here: by default its published one.")
@prints(publishing.restored)
def restore(
    workspace: Path | None, bundle: Path, downloads: tuple[Path, ...], name: str | None
) -> object:
    """Rebuild a published manifest from your own DOWNLOADS.

    Pictures are found by their content, however they are named and arranged.
    """
    return motorpool.restore(bundle, *downloads, name=name, workspace=workspace)


@click.command()
@click.option("--dry-run", is_flag=True, help="List what would go, and remove nothing.")
@prints(cleaning.cleaned)
def clean(workspace: Path | None, dry_run: bool) -> object:
    """Remove stale runs, unused cache entries and leftover drafts."""
    return motorpool.clean(dry_run=dry_run, workspace=workspace)


COMMANDS = [publish, restore, clean]
