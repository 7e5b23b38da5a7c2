"""A study: what to train on, what to test on, and with which model."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from benchmarks.training.config import FINETUNE_ONLY, Config
from manifests import digests
from manifests.documents import Document, did_you_mean, parse, read_record, read_toml, toml_files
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


class Request(BaseModel):
    """A study as it was asked for."""

    model_config = ConfigDict(frozen=True)

    name: str
    """A study's name, or its file's absolute path."""
    overrides: dict[str, Any]
    study: Study

    @property
    def command(self) -> str:
        options = [
            f"--{value}" if key == "method" else f"--{key.replace('_', '-')}={value}"
            for key, value in self.overrides.items()
        ]
        return shlex.join(["motorpool", "matrix", self.name, *options])


def load(workspace: Workspace, name: str, overrides: dict[str, Any]) -> Request:
    """A built-in study, one in the workspace, or a TOML file, with `overrides` to its model."""
    folders = (Path(__file__).parent, workspace.studies)
    files = {path.stem: path for folder in folders for path in toml_files(folder)}
    if name.lower().endswith(".toml") and Path(name).is_file():
        name = str(Path(name).resolve())
        files[name] = Path(name)
    if name not in files:
        raise MotorpoolError(f"There is no study {name!r}. {did_you_mean(name, [*files])}")
    path = files[name]
    values: dict[str, Any] = {"model": {}} | read_toml(path) | {"name": path.stem}
    study = parse(Study, values, path)
    unused = FINETUNE_ONLY if overrides.get("method") == "probe" else ()
    own = {key: value for key, value in values["model"].items() if key not in unused}
    model = parse(Config, own | overrides, "The model's options")
    model = model.pinned(Path() if "weights" in overrides else path.parent)
    overrides = {key: getattr(model, key) for key in sorted(overrides)}
    return Request(name=name, overrides=overrides, study=study.model_copy(update={"model": model}))


def remember(workspace: Workspace, request: Request) -> None:
    """Note that a study was run, for `report` and `status`."""
    key = digests.of_values(request.study.name, request.study.model.identity)[:12]
    path = workspace.runs / "studies" / f"{key}.json"
    if not path.exists() or read_record(path, Request) != request:
        write_text(path, request.model_dump_json(indent=2) + "\n")


def remembered(workspace: Workspace) -> list[Request]:
    """The studies that have been run, the newest first, as their files define them today."""
    requests: dict[str, Request] = {}
    for path in sorted(workspace.runs.glob("studies/*.json"), key=lambda p: -p.stat().st_mtime_ns):
        request = read_record(path, Request)
        with suppress(MotorpoolError):  # If its file or its weights are gone, it stands as it ran.
            request = load(workspace, request.name, request.overrides)
        requests.setdefault(request.study.model_dump_json(), request)
    return list(requests.values())
