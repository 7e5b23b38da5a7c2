"""The command that opens FiftyOne."""

import click

COMMANDS: list[click.Command] = []
