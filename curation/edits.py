"""`edits.jsonl`: every decision that a person has made about a row, one to a line."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, Field, StringConstraints

from manifests.documents import Document, parse, read_text
from manifests.errors import MotorpoolError
from manifests.schema import Box, View
from manifests.workspace import Workspace

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Moment = Annotated[datetime, AfterValidator(lambda when: when.replace(tzinfo=when.tzinfo or UTC))]


class Fields(Document):
    """What an edit sets. A field that is absent is left alone, and null clears one."""

    make: Text | None = None
    model: Text | None = None
    year: int | None = Field(default=None, gt=1900, lt=2100)
    view: View | None = None
    box: Box | None = None
    excluded: Text | None = None
    """Why the row is to be left out."""
    not_the_same_as: tuple[Text, ...] | None = None
    """The ids of rows that were wrongly taken for its duplicates."""


class Edit(Document):
    id: Text
    who: Text
    when: Moment
    before: Fields = Field(default=Fields(), alias="from")
    to: Fields


def read(workspace: Workspace) -> list[Edit]:
    """The log, oldest first, so that two logs joined in either order read the same."""
    path = workspace.edits_file
    edits = []
    for number, line in enumerate(read_text(path).split("\n") if path.exists() else [], 1):
        if line.strip():
            where = f"{path}, line {number}"
            try:
                edits.append(parse(Edit, json.loads(line), where))
            except (json.JSONDecodeError, RecursionError) as error:
                cause = getattr(error, "msg", "nested too deeply")
                raise MotorpoolError(f"{where} is not JSON: {cause}. Mend that line.") from error
    return sorted(edits, key=lambda edit: (edit.when, edit.who))


def decisions(edits: Iterable[Edit]) -> dict[str, dict[str, Any]]:
    """By row id, the latest value of each field that was set.

    With a model comes `model_is_of`: the make that edits had given the row by then, if any.
    """
    latest: dict[str, dict[str, Any]] = {}
    for edit in edits:
        fields = latest.setdefault(edit.id, {})
        changes = edit.to.model_dump(exclude_unset=True)
        if "model" in changes:
            fields["model_is_of"] = changes.get("make", fields.get("make"))
        if changes.get("not_the_same_as"):
            changes["not_the_same_as"] += fields.get("not_the_same_as") or ()
        fields.update(changes)
    return latest


def not_the_same(workspace: Workspace) -> list[tuple[str, str]]:
    """The pairs of ids that a person said are not duplicates."""
    pairs = {
        (min(row, other), max(row, other))
        for row, fields in decisions(read(workspace)).items()
        for other in fields.get("not_the_same_as") or ()
    }
    return sorted(pairs)
