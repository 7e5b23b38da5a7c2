"""The `motorpool` command."""

import logging
from pathlib import Path
from typing import Any

import click

from benchmarks.cluster import ranks
from manifests.errors import MotorpoolError
from motorpool.commands import benchmarks, curation, edits, jobs, predictions, publishing, review


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # In the order of the job, not of the alphabet.

    def invoke(self, ctx: click.Context) -> Any:
        """Turn an expected failure into one message."""
        try:
            return super().invoke(ctx)
        except MotorpoolError as error:
            if ranks.follows():
                return None
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}") from error


class _Progress(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(self.format(record), err=True)


@click.group(
    cls=_Commands,
    commands=[
        jobs.run,
        jobs.status,
        *curation.COMMANDS,
        *review.COMMANDS,
        *edits.COMMANDS,
        *benchmarks.COMMANDS,
        *predictions.COMMANDS,
        *publishing.COMMANDS,
        jobs.demo,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option(
    "-w",
    "--workspace",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where results go: by default here if there is a motorpool.toml, else ./workspace.",
)
@click.version_option(package_name="motorpool")
@click.pass_context
def main(context: click.Context, workspace: Path | None) -> None:
    """Build vehicle datasets from raw downloads, and cross-test models on them.

    Start with `motorpool run DOWNLOADS`.
    """
    context.obj = workspace
    log, handler = logging.getLogger("motorpool"), _Progress()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    context.call_on_close(lambda: log.removeHandler(handler))
