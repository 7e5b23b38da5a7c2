"""The commands that open FiftyOne, and bring its fixes back."""

import sys
from pathlib import Path
from typing import Any

import click

import motorpool
from motorpool.commands.options import prints
from motorpool.words import review as words


@click.command()
@click.argument("manifest")
@click.option("--as", "who", metavar="NAME", help="Who the edits are by: by default your login.")
@click.option("--part", default="1/1", metavar="N/M", help="Only your share, such as 1/3.")
@click.option("--settle", is_flag=True, help="Show every labeller's answer, and rule on them.")
@click.option(
    "--suggestions/--no-suggestions",
    default=None,
    help="What models say, and their queues: by default on, except for video.",
)
@click.option("--run", metavar="ID", help="Whose mistakes to queue: by default the latest run.")
@click.option("--port", type=click.IntRange(1, 65535), help="By default 5151, or any free one.")
@click.option("--browser/--no-browser", default=None, help="By default, only from a terminal.")
@click.option("--backbone", metavar="NAME", help="Of the probe: any timm model.")
@click.option("--weights", metavar="FILE", help="A local file, `pretrained` or `random`.")
@click.option("--size", type=int, help="Side of the probe's input, in pixels.")
@prints(words.pulled)
def review(workspace: Path | None, manifest: str, browser: bool | None, **options: Any) -> object:
    """Browse and fix a manifest's labels in FiftyOne.

    Ctrl-C ends it, and adds the fixes to edits.jsonl.
    """
    as_json = click.get_current_context().params["as_json"]

    def opened(app: Any) -> None:
        click.echo(words.opened(app), err=as_json)
        if sys.stdout.isatty() if browser is None else browser:
            click.launch(app.address)

    given = {key: value for key, value in options.items() if value is not None}
    return motorpool.review(manifest, opened=opened, workspace=workspace, **given)


@click.command()
@prints(words.pulled)
def pull(workspace: Path | None) -> object:
    """Add the fixes made in FiftyOne so far."""
    from motorpool.api import opening

    return opening.pull(workspace=workspace)


COMMANDS: list[click.Command] = [review]
