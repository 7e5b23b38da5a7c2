"""The lines of an edit log: what they may say, and reading and adding them."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    with_config,
)
from typing_extensions import TypedDict

from manifests.documents import did_you_mean, read_text
from manifests.errors import MotorpoolError
from manifests.files import write_text
from manifests.keypoints import State
from manifests.schema import Box, View
from manifests.workspace import Workspace

MAX_BYTES = 2**30
KEY_DIGITS = 12

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Moment = Annotated[
    datetime, AfterValidator(lambda when: when if when.tzinfo else when.replace(tzinfo=UTC))
]
How = Literal["set", "confirmed", "suggestion", "imported"]

_CHECKED = ConfigDict(extra="forbid", allow_inf_nan=False, validate_by_name=True)
# Both sides of a conflict in git are wanted, so its marks are all that is in the way.
_GIT_MARKS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")


@with_config(_CHECKED)
class Point(TypedDict):
    x: NotRequired[float]
    y: NotRequired[float]
    state: NotRequired[State]
    origin: NotRequired[Literal["human", "model"]]


@with_config(_CHECKED)
class Fields(TypedDict, total=False):
    """What an edit sets. A field that is absent is left alone, and null clears one."""

    make: Text | None
    model: Text | None
    year: Annotated[int, Field(gt=1900, lt=2100)] | None
    view: View | None
    box: Box | None
    excluded: Text | None
    """Why the row is to be left out."""
    not_the_same_as: tuple[Text, ...] | None
    """The ids of rows that were wrongly taken for its duplicates."""
    keypoints: dict[Text, Point | None]
    """By name. Null goes back to the source's point."""


@with_config(_CHECKED)
@dataclass(frozen=True, slots=True)
class Crop:
    """What a video's row showed when it was edited. `ingest` cuts the same again."""

    path: str
    frame: Annotated[int, Field(ge=0)]
    frame_box: Box


@with_config(_CHECKED)
@dataclass(slots=True, kw_only=True, eq=False)
class Edit:
    key: str = ""
    """Its name in `after` and `undoes`. A line typed without one is named by its content."""
    id: Text
    who: Text
    when: Moment
    before: Annotated[dict[str, Any], Field(alias="from")] = field(default_factory=dict)
    to: Fields = field(default_factory=Fields)
    how: How = "set"
    queue: Text | None = None
    run: Text | None = None
    picture: Text | None = None
    """The start of the digest of the file that it was made on."""
    crop: Crop | None = None
    after: tuple[Text, ...] = ()
    """The edits that its author had seen, which it replaces in the fields that it sets."""
    settles: bool = False
    """Whether it also overrules the labellers' answers in `after`."""
    undoes: tuple[Text, ...] = ()
    withdraws: Text | None = None
    """Why the row's earlier edits no longer hold."""
    line: Annotated[int, Field(exclude=True)] = 0
    text: Annotated[str, Field(exclude=True)] = ""
    """As it is written in the file."""
    typed: Annotated[bool, Field(exclude=True)] = False
    """Whether it was written with no key, and so with no record of what its author had seen."""


_EDIT, _FIELDS = TypeAdapter(Edit), TypeAdapter(Fields)
_NOT_KEYS = ("before", "line", "text", "typed")
_KEYS = {
    "to": [*Fields.__annotations__],
    "": ["from", *(key for key in Edit.__annotations__ if key not in _NOT_KEYS)],
}


def read(workspace: Workspace) -> Sequence[Edit]:
    """Every line, once, in the file's order. That order never changes a result."""
    return read_file(workspace.edits_file) if workspace.edits_file.exists() else ()


def read_file(path: Path) -> Sequence[Edit]:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise MotorpoolError(f"{path} has {size:,} bytes, and a log's limit is {MAX_BYTES:,}.")
    return _parsed(read_text(path), path)


def add(workspace: Workspace, lines: Iterable[str]) -> None:
    """Put lines at the end of the log. The caller holds the workspace's lock."""
    if not (new := "".join(f"{line}\n" for line in lines)):
        return
    path = workspace.edits_file
    old = read_text(path) if path.exists() else ""
    if not (attributes := workspace.root / ".gitattributes").exists():
        write_text(attributes, f"{path.name} merge=union\n")
    write_text(path, old + ("\n" if old and not old.endswith("\n") else "") + new)


def as_line(edit: Edit) -> str:
    return _EDIT.dump_json(edit, by_alias=True, exclude_defaults=True).decode()


def named(edit: Edit) -> Edit:
    """`edit`, given its key."""
    content = json.dumps(
        _EDIT.dump_python(edit, mode="json", exclude_defaults=True), sort_keys=True
    )
    # The letter in front keeps a spreadsheet from reading it as a number.
    edit.key = "k" + hashlib.sha256(content.encode()).hexdigest()[:KEY_DIGITS]
    return edit


def checked(fields: Any) -> Fields:
    try:
        return _FIELDS.validate_python(fields)
    except ValidationError as error:
        raise MotorpoolError(_cause(error, _KEYS["to"])) from error


@lru_cache(maxsize=1)
def _parsed(text: str, path: Path) -> tuple[Edit, ...]:
    """Kept for the next call, since one build asks for the log several times."""
    edits: dict[str, Edit] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.startswith(_GIT_MARKS):
            continue
        try:
            edit = _EDIT.validate_json(line)
        except ValidationError as error:
            first = error.errors()[0]
            if first["type"] == "json_invalid":
                cause = f" is not JSON: {first['ctx']['error'].replace('line 1 ', '')}."
            else:
                cause = f": {_cause(error, _KEYS['to' if first['loc'][1:] else ''])}"
            raise MotorpoolError(f"{path}, line {number}{cause}\nMend that line.") from error
        edit.line, edit.text, edit.typed = number, line.strip(), not edit.key
        first_of_key = edits.setdefault(edit.key or named(edit).key, edit)
        if first_of_key is not edit and as_line(first_of_key) != as_line(edit):
            edits.setdefault(as_line(edit), edit)  # Changed by hand in one of two merged logs.
    return tuple(edits.values())


def _cause(error: ValidationError, keys: list[str]) -> str:
    first = error.errors()[0]
    place = [str(part) for part in first["loc"]]
    cause = first["msg"]
    if first["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        key = place.pop()
        known = [*Point.__annotations__] if "keypoints" in place else keys
        cause = f"unknown key {key!r}. {did_you_mean(key, known)}"
    return f"{'.'.join(place)}: {cause}" if place else cause
