"""The commands for the edit log."""

from pathlib import Path

import click

import motorpool
from motorpool.commands.options import PATH, prints
from motorpool.commands.review import pull
from motorpool.words import edits as words


@click.group()
def edits() -> None:
    """Pull, list, undo and import fixes to single rows."""


edits.add_command(pull)


@edits.command("list")
@click.argument("ids", nargs=-1)
@click.option("--by", "who", metavar="NAME", help="Only this person's.")
@click.option("--disputed", is_flag=True, help="Only those that another edit contradicts.")
@prints(words.listed)
def list_(workspace: Path | None, ids: tuple[str, ...], who: str | None, disputed: bool) -> object:
    """Show the edits, or those to the rows IDS."""
    return motorpool.edits.list(*ids, who=who, disputed=disputed, workspace=workspace)


@edits.command()
@click.argument("keys", nargs=-1)
@click.option("--as", "who", metavar="NAME", help="Who you are. The last edit is then your own.")
@prints(words.undone)
def undo(workspace: Path | None, keys: tuple[str, ...], who: str | None) -> object:
    """Take back the last pull or import.

    Or take back KEYS, from `edits list`. A row's id stands for its last edit.
    """
    return motorpool.edits.undo(*keys, who=who, workspace=workspace)


@edits.command("import")
@click.argument("file", type=PATH)
@click.option("--as", "who", metavar="NAME", help="Whose edits they are: by default, your login's.")
@click.option("--settle", is_flag=True, help="Overrule what other people said of these rows.")
@prints(words.imported)
def import_(workspace: Path | None, file: Path, who: str | None, settle: bool) -> object:
    """Add the edits in FILE: all of them, or none.

    FILE is a CSV file with `id`, or `source` and `path`, and then the fields to set. It may also
    be someone's edits.jsonl, a folder of crops sorted by class, or keypoints from CVAT.
    """
    return motorpool.edits.import_(file, who=who, settle=settle, workspace=workspace)


COMMANDS: list[click.Command] = [edits]
