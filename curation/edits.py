"""`edits.jsonl`: every decision that a person has made about a row, one to a line."""

import json
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from manifests.documents import Document, parse, read_text
from manifests.errors import MotorpoolError
from manifests.files import write_text
from manifests.schema import Box, View
from manifests.workspace import Workspace

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Moment = Annotated[datetime, AfterValidator(lambda when: when.replace(tzinfo=when.tzinfo or UTC))]
_MOMENT = timedelta(seconds=1)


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
    to: Fields = Fields()
    withdraws: Text | None = None
    """Why the row's earlier edits no longer hold."""


def read(workspace: Workspace) -> list[Edit]:
    """The edits that hold, oldest first, so that two logs joined in either order read the same."""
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
    edits.sort(key=lambda edit: (edit.when, edit.who))
    fresh_start = {edit.id: at for at, edit in enumerate(edits) if edit.withdraws}
    return [
        e for at, e in enumerate(edits) if at >= fresh_start.get(e.id, 0) and e.to.model_fields_set
    ]


def idle(workspace: Workspace) -> list[str]:
    """A sentence on the edits whose rows are in no source, if there are any."""
    ids = {edit.id for edit in read(workspace)}
    if ids:
        rows = workspace.vehicles(["id"])["id"]
        ids -= set(rows[rows.isin(ids)])
    if not ids:
        return []
    return [
        f"{workspace.edits_file} has edits to {len(ids):,} rows that are in no source, such as "
        f"{min(ids)}. They are kept, and have no effect."
    ]


def withdraw(workspace: Workspace, ids: Collection[str], why: str) -> int:
    """Add a line that ends the edits so far to each of `ids`. Returns how many had any."""
    latest = {edit.id: edit.when for edit in read(workspace) if edit.id in ids}
    lines = [
        Edit(id=row, who="motorpool", when=max(datetime.now(UTC), when + _MOMENT), withdraws=why)
        for row, when in latest.items()
    ]
    if lines:
        log = [read_text(workspace.edits_file).rstrip("\n")]
        log += [line.model_dump_json(exclude_unset=True) for line in lines]
        write_text(workspace.edits_file, "\n".join(log) + "\n")
    return len(lines)


def not_the_same(workspace: Workspace) -> list[tuple[str, str]]:
    """The pairs of ids that a person said are not duplicates."""
    others: dict[str, tuple[str, ...]] = {}
    for edit in read(workspace):
        if "not_the_same_as" in edit.to.model_fields_set:
            said = edit.to.not_the_same_as
            others[edit.id] = (*others.get(edit.id, ()), *said) if said else ()
    return sorted({(min(a, b), max(a, b)) for a, ids in others.items() for b in ids})
