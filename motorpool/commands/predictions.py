"""The commands that run a trained model on new pictures."""

from pathlib import Path
from typing import Any

import click

import motorpool
from motorpool.commands.options import PATH, prints
from motorpool.words.predictions import predicted


@click.command()
@click.argument("model")
@click.argument("pictures", nargs=-1, type=PATH)
@click.option("--top", default=5, help="How many classes to give for each picture.")
@click.option("--to", type=PATH, help="The folder for keypoints' COCO file and overlays.")
@click.option("--manifest", metavar="NAME", help="Write COCO results for its test rows.")
@click.option("--propose", metavar="MANIFEST", help="Propose its missing points, for review.")
@click.option("--fill-views", is_flag=True, help="Give a view to every row that lacks one.")
@prints(predicted)
def predict(workspace: Path | None, model: str, pictures: tuple[Path, ...], **more: Any) -> object:
    """Run a trained model on files and folders.

    MODEL is a run's id, or its weights.safetensors. A keypoint model takes each picture to be one
    vehicle, and has --manifest, --propose and --fill-views for the workspace's own rows.
    """
    return motorpool.predict(model, *pictures, workspace=workspace, **more)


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
