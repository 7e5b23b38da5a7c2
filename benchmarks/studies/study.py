"""Finding a study, applying a command's options to it, and remembering that it was run."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from benchmarks.studies import tasks
from benchmarks.studies.form import MOST_SEEDS, Study, Variant
from benchmarks.training.config import FINETUNE_ONLY
from benchmarks.training.runs import AnyConfig
from manifests import digests
from manifests.documents import did_you_mean, parse, read_record, read_toml, toml_files
from manifests.errors import MotorpoolError
from manifests.files import write_text
from manifests.workspace import Workspace

_BUILT_IN = (Path(__file__).parent, Path(__file__).parent / "papers")
_OPTIONS = (
    "recipe",
    "backbone",
    "weights",
    "size",
    "epochs",
    "batch_size",
    "learning_rate",
    "seed",
)
"""The keys of a model that have an option of their own."""


class Request(BaseModel):
    """A study as it was asked for."""

    model_config = ConfigDict(frozen=True)

    name: str
    """A study's name, or its file's absolute path."""
    overrides: dict[str, Any]
    on: dict[str, str] = {}
    """What stands in for each of the study's manifests or parts."""
    only: tuple[str, ...] = ()
    seeds: int | None = None
    study: Study
    models: dict[str, AnyConfig] = {}
    """By variant, for those that are run."""
    written: dict[str, AnyConfig] = {}
    """The same, without `overrides`."""
    unsuited: dict[str, str] = {}
    """Why the variants of another task cannot take `overrides`."""

    @property
    def variants(self) -> list[Variant]:
        return [variant for variant in self.study.variants if variant.name in self.models]

    def pointed(self, name: str) -> str:
        manifest, colon, source = name.partition(":")
        return self.on.get(name) or self.on.get(manifest, manifest) + colon + source

    @property
    def command(self) -> str:
        words = ["motorpool", "matrix", self.name]
        words += [f"--on={old}={new}" for old, new in self.on.items()]
        words += [f"--only={name}" for name in self.only]
        words += [f"--seeds={self.seeds}"] if self.seeds else []
        for key, value in self.overrides.items():
            text = ",".join(map(str, value)) if isinstance(value, list | tuple) else value
            option = f"--{key.replace('_', '-')}" if key in _OPTIONS else f"--set={key}"
            words.append(f"--{value}" if key == "method" else f"{option}={text}")
        return shlex.join(words)


def files(workspace: Workspace | None) -> dict[str, Path]:
    """By name, the built-in studies and then the workspace's, which may replace them."""

    def in_order(path: Path) -> list[str]:
        return [piece.zfill(9) for piece in re.split(r"(\d+)", path.stem)]

    folders = (*_BUILT_IN, *([workspace.studies] if workspace else []))
    return {path.stem: path for each in folders for path in sorted(toml_files(each), key=in_order)}


def read(path: Path) -> Study:
    return parse(Study, read_toml(path) | {"name": path.stem}, path)


def load(
    workspace: Workspace,
    name: str,
    overrides: dict[str, Any],
    on: Sequence[str] = (),
    only: Sequence[str] = (),
    seeds: int | None = None,
) -> Request:
    """A built-in study, one in the workspace, or a TOML file, with `overrides` to its models."""
    known = files(workspace)
    if name.lower().endswith(".toml") and Path(name).is_file():
        name = str(Path(name).resolve())
        known[name] = Path(name)
    if name not in known:
        advice = did_you_mean(name, [*known])
        raise MotorpoolError(
            f"There is no study {name!r}. {advice}\n`motorpool studies` lists them."
        )
    if seeds is not None and not 1 <= seeds <= MOST_SEEDS:
        raise MotorpoolError(f"A study is run with 1 to {MOST_SEEDS} seeds, not {seeds}.")
    path, study = known[name], read(known[name])
    variants = _chosen(study, only)
    if "recipe" in overrides:
        overrides = {"method": "finetune"} | overrides
    unused = FINETUNE_ONLY if overrides.get("method") == "probe" else ()
    models, written, unsuited = {}, {}, {}
    for variant in variants:
        form = tasks.named(variant.task or study.task).config
        written[variant.name] = _model(form, variant, path)
        own = {key: value for key, value in variant.model.items() if key not in unused}
        try:
            model = parse(form, own | overrides, "The model's options")
        except MotorpoolError as error:
            if variant.task == variants[0].task:
                raise
            unsuited[variant.name] = str(error)
        else:
            models[variant.name] = model.pinned(Path() if "weights" in overrides else path.parent)
    first = next(iter(models.values())).model_dump(mode="json")
    return Request(
        name=name,
        overrides={key: first[key] for key in sorted(overrides)},
        on=_pointers(study, variants, on),
        only=tuple(variant.name for variant in variants) if only else (),
        seeds=seeds,
        study=study,
        models=models,
        written=written,
        unsuited=unsuited,
    )


def _model(form: type[AnyConfig], variant: Variant, path: Path) -> AnyConfig:
    """So that an error names the key as `model.KEY`, and its variant."""
    try:
        return parse(form, variant.model, "")
    except MotorpoolError as error:
        cause = str(error).removeprefix(": ")
        where = f"{path}, variant {variant.name!r}" if variant.name else path
        joint = "." if re.match(r"[\w.]+: ", cause) else ": "
        raise MotorpoolError(f"{where}: model{joint}{cause}") from error


def _chosen(study: Study, only: Sequence[str]) -> list[Variant]:
    names = [variant.name for variant in study.variant]
    for name in only:
        if name.casefold() not in map(str.casefold, names):
            advice = f"Choose from: {'; '.join(names)}." if names else "Leave out `--only`."
            raise MotorpoolError(f"The study {study.name} has no variant {name!r}. {advice}")
    wanted = {name.casefold() for name in only}
    return [each for each in study.variants if not only or each.name.casefold() in wanted]


def _pointers(study: Study, variants: list[Variant], on: Sequence[str]) -> dict[str, str]:
    """Each of `on` is `OLD=NEW`, or `NEW` for every manifest that the study trains on."""
    trained = [name.partition(":")[0] for variant in variants for name in variant.train]
    tested = [name.partition(":")[0] for variant in variants for name in variant.test or ()]
    tested += [(c.test or "").partition(":")[0] for each in variants for c in each.published]
    pointers: dict[str, str] = {}
    for each in on:
        old, equals, new = (piece.strip() for piece in each.rpartition("="))
        if not new or (equals and not old):
            raise MotorpoolError(f"`--on {each}` is neither MANIFEST nor OLD=NEW.")
        if equals and old.partition(":")[0] not in (named := [*dict.fromkeys(trained + tested)]):
            advice = did_you_mean(old, named)
            raise MotorpoolError(f"The study {study.name} does not use {old!r}. {advice}")
        if not equals and sum("=" not in other for other in on) > 1:
            raise MotorpoolError("Give `--on MANIFEST` once, or each as `--on OLD=NEW`.")
        pointers = pointers | {old: new} if equals else dict.fromkeys(trained, new) | pointers
    return dict(sorted(pointers.items()))


def remember(workspace: Workspace, request: Request) -> None:
    """Note that a study was run, for `report` and `status`."""
    path = workspace.runs / "studies" / f"{key(request)}.json"
    text = request.model_dump_json(indent=2) + "\n"
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        write_text(path, text)


def key(request: Request) -> str:
    """The same for the same study, models and manifests, with any number of seeds."""
    models = {name: model.identity for name, model in request.models.items()}
    return digests.of_values(request.study.name, models, request.on)[:12]


def remembered(workspace: Workspace) -> list[Request]:
    """The studies that have been run, the newest first, as their files define them today."""
    requests: dict[str, Request] = {}
    for path in sorted(workspace.runs.glob("studies/*.json"), key=lambda p: -p.stat().st_mtime_ns):
        asked = read_record(path, Request)
        on = [f"{old}={new}" for old, new in asked.on.items()]
        with suppress(MotorpoolError):  # If its file or its weights are gone, it stands as it ran.
            asked = load(workspace, asked.name, asked.overrides, on, asked.only, asked.seeds)
        requests.setdefault(key(asked), asked)
    return list(requests.values())
