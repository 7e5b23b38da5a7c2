"""Reading the TOML and JSON that people write into checked models."""

import difflib
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from manifests.errors import MotorpoolError


class Document(BaseModel):
    """A frozen model that refuses a misspelt key, and suggests the right one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key in values if isinstance(values, dict) else ():
            if key not in keys:
                raise ValueError(f"unknown key {key!r}. {did_you_mean(key, keys)}")
        return values


D = TypeVar("D", bound=BaseModel)


def did_you_mean(word: str, choices: list[str]) -> str:
    folded = {choice.lower(): choice for choice in choices}
    if close := difflib.get_close_matches(word.lower(), folded, n=1):
        return f"Did you mean {folded[close[0]]!r}?"
    return f"Choose from: {', '.join(choices)}." if choices else "There are none yet."


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise MotorpoolError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def toml_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() == ".toml")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise MotorpoolError(f"{path} is not valid TOML: {error}") from error


def read_record(path: Path, model: type[D]) -> D:
    """A JSON file that motorpool wrote itself."""
    try:
        return model.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise MotorpoolError(f"{path} is damaged. Delete it, and run the command again.") from error


def parse(model: type[D], values: Any, where: object) -> D:
    """`values` as a `model`, or an error that names `where` and the key at fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(str(part) for part in first["loc"])
        cause = first["msg"].removeprefix("Value error, ")
        raise MotorpoolError(f"{where}: {key}: {cause}" if key else f"{where}: {cause}") from error
