"""What the commands share: `--json`, and the options that describe a model."""

import dataclasses
import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from benchmarks.cluster import ranks

PATH = click.Path(path_type=Path)


def prints(describe: Callable[[Any], str]) -> Callable[[Callable[..., Any]], Callable[..., None]]:
    """Give a command the workspace, and print its result in words or, with `--json`, as JSON."""

    def decorate(call: Callable[..., Any]) -> Callable[..., None]:
        @click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
        @click.pass_obj
        @functools.wraps(call)
        def command(workspace: Path | None, /, as_json: bool, **options: Any) -> None:
            result = call(workspace, **options)
            if ranks.follows():
                return
            click.echo(
                json.dumps(result, default=_plain, indent=2) if as_json else describe(result)
            )
            if getattr(getattr(result, "matrix", result), "failures", None):
                raise click.exceptions.Exit(1)

        return command

    return decorate


def model_options(command: Callable[..., Any]) -> Callable[..., Any]:
    options = [
        click.option(
            "--probe/--finetune",
            default=None,
            help="Fit a linear layer on frozen features, or train the whole backbone.",
        ),
        click.option("--recipe", metavar="NAME", help="Fine-tune as `plain`, `fast`, `thesis`..."),
        click.option("--backbone", metavar="NAME", help="Any timm model."),
        click.option("--weights", metavar="FILE", help="A local file, `pretrained` or `random`."),
        click.option("--size", type=int, help="Side of the model's input, in pixels."),
        click.option("--epochs", type=int, help="For fine-tuning."),
        click.option("--batch-size", type=int, help="For fine-tuning."),
        click.option("--learning-rate", type=float, help="For fine-tuning."),
        click.option("--seed", type=int, help="Of training. The split's is in motorpool.toml."),
        click.option(
            "--set",
            multiple=True,
            metavar="KEY=VALUE",
            callback=_settings,
            help="Any other key of a study's [model], such as head=cooc.",
        ),
    ]
    return functools.reduce(lambda inner, option: option(inner), reversed(options), command)


def model(options: dict[str, Any]) -> dict[str, Any]:
    """The `model_options` that were given, as a study's `[model]` table has them."""
    given = {key: value for key, value in options.items() if value is not None}
    given = given.pop("set", {}) | given
    if "recipe" in given:
        given.setdefault("method", "finetune")
    if "probe" in given:
        given["method"] = "probe" if given.pop("probe") else "finetune"
    return given


def _settings(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict:
    for pair in pairs:
        if "=" not in pair:
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE.")
    split = (pair.split("=", 1) for pair in pairs)
    return {key.strip().replace("-", "_"): value.strip() for key, value in split}


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return str(value) if isinstance(value, Path) else value.item()
