"""The commands for the edit log."""

import click

COMMANDS: list[click.Command] = []
