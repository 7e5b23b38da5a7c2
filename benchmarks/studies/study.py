"""A study: what to train on, what to test on, and with which model."""

import json
from pathlib import Path
from typing import Any

from pydantic import Field

from benchmarks.training.config import Config
from manifests import digests
from manifests.documents import Document, did_you_mean, parse, read_text, read_toml, toml_files
from manifests.errors import MotorpoolError
from manifests.files import write_text
from manifests.workspace import Workspace


class Study(Document):
    """`train` and `test` hold `MANIFEST` or `MANIFEST:SOURCE`, in which `*` matches anything."""

    name: str
    description: str = ""
    train: tuple[str, ...] = Field(min_length=1)
    otherwise: tuple[str, ...] = ()
    """What to train on at a level where `train` finds nothing."""
    test: tuple[str, ...] | None = None
    """By default, what is trained on."""
    outside: bool = False
    """Whether to test also on each source that no run trains on."""
    model: Config


def load(workspace: Workspace, name: str, overrides: dict[str, Any]) -> Study:
    """A built-in study, one in the workspace, or a TOML file, with `overrides` to its model."""
    folders = (Path(__file__).parent, workspace.studies)
    files = {path.stem: path for folder in folders for path in toml_files(folder)}
    path = Path(name) if name.endswith(".toml") and Path(name).is_file() else files.get(name)
    if path is None:
        raise MotorpoolError(f"There is no study {name!r}. {did_you_mean(name, [*files])}")
    values: dict[str, Any] = {"model": {}} | read_toml(path) | {"name": path.stem}
    study = parse(Study, values, path)
    model = parse(Config, values["model"] | overrides, "The model's options")
    folder = Path() if "weights" in overrides else path.parent
    return study.model_copy(update={"model": model.pinned(folder)})


def remember(workspace: Workspace, study: Study) -> None:
    """Keep the study as it was run, for `report` and `status`."""
    key = digests.of_values(study.name, study.model.identity)[:12]
    write_text(workspace.runs / "studies" / f"{key}.json", study.model_dump_json(indent=2) + "\n")


def remembered(workspace: Workspace) -> list[Study]:
    """The studies that have been run, the latest first."""
    files = sorted(workspace.runs.glob("studies/*.json"), key=lambda path: -path.stat().st_mtime_ns)
    return [parse(Study, json.loads(read_text(path)), path) for path in files]
