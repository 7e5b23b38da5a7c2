"""The commands that run a trained model on new pictures."""

import click

COMMANDS: list[click.Command] = []
