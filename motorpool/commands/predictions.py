"""The commands that run a trained model on new pictures."""

from pathlib import Path

import click

import motorpool
from motorpool.commands.options import PATH, prints
from motorpool.words.predictions import predicted


@click.command()
@click.argument("model")
@click.argument("pictures", nargs=-1, required=True, type=PATH)
@click.option("--top", default=5, help="How many classes to give for each picture.")
@prints(predicted)
def predict(workspace: Path | None, model: str, pictures: tuple[Path, ...], top: int) -> object:
    """Run a trained model on files and folders.

    MODEL is a run's id, or its weights.safetensors.
    """
    return motorpool.predict(model, *pictures, top=top, workspace=workspace)


@click.command()
@click.argument("model")
@click.argument("pictures", nargs=-1, required=True, type=PATH)
@click.option("--to", default="explained", type=PATH, help="The folder for the drawings.")
@prints(predicted)
def explain(workspace: Path | None, model: str, pictures: tuple[Path, ...], to: Path) -> object:
    """Draw where a trained model looks.

    MODEL is a run's id, or its weights.safetensors.
    """
    return motorpool.explain(model, *pictures, to=to, workspace=workspace)


COMMANDS = [predict, explain]
