"""`edits list`: the lines of the log, each with what became of it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from curation.edits import lines
from curation.edits.agreement import DISAGREE, Agreement
from curation.edits.history import same_person
from curation.edits.lines import Edit
from curation.edits.outcome import Row
from curation.recipes.pool import Pool
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace

State = Literal["stands", "disputed", "replaced", "undone", "idle", "invalid"]


@dataclass(frozen=True, slots=True)
class Entry:
    key: str
    id: str
    who: str
    when: str
    before: dict[str, Any]
    to: dict[str, Any]
    how: str
    """`set`, `confirmed`, `suggestion`, `imported`, `undo` or `withdrawal`."""
    queue: str | None
    run: str | None
    undoes: tuple[str, ...]
    state: State


def entries(
    workspace: Workspace, ids: Collection[str] = (), who: str | None = None, disputed: bool = False
) -> list[Entry]:
    """In the log's order. `ids`, `who` and `disputed` each narrow it."""
    if not (log := lines.read(workspace)):
        return []
    pool, ids = Pool(workspace), set(ids)
    pool = pool.about(ids) if ids else pool
    states: dict[Edit, State] = {}
    for copies in pool.touched.values():
        states |= _states(pool, copies)
    states |= {edit: "stands" for edit in log if not edit.to}
    states |= {edit: "undone" for edit in log if edit.key in pool.judge.gone}
    return [
        entry(edit, states.get(edit, "idle"))
        for edit in log
        if (not ids or edit.id in ids)
        and (who is None or same_person(who, edit.who))
        and (not disputed or states.get(edit) == "disputed")
    ]


def entry(edit: Edit, state: State) -> Entry:
    how = "withdrawal" if edit.withdraws else "undo" if edit.undoes else edit.how
    return Entry(
        key=edit.key,
        id=edit.id,
        who=edit.who,
        when=edit.when.isoformat(timespec="seconds"),
        before=edit.before,
        to=dict(edit.to),
        how=how,
        queue=edit.queue,
        run=edit.run,
        undoes=edit.undoes,
        state=state,
    )


def _states(pool: Pool, copies: list[Row]) -> dict[Edit, State]:
    held = pool.judge.holding(copies)
    try:
        verdicts = [verdict for _, verdict in pool.judge.verdicts(copies)]
    except MotorpoolError:
        return dict.fromkeys(held, "invalid")  # The list is how one finds the key to undo.
    states: dict[Edit, State] = {
        edit: "stands" if "not_the_same_as" in edit.to else "replaced" for edit in held
    }

    def mark(edits: Iterable[Edit], disputed: bool) -> None:
        for edit in edits:
            states[edit] = "disputed" if disputed or states[edit] == "disputed" else "stands"

    for verdict in verdicts:
        for name, edits in verdict.edits.items():
            mark(edits, name in verdict.disputed)
        if ballot := verdict.ballot:
            mark((vote.edit for vote in ballot.votes()), ballot.count(Agreement())[2] == DISAGREE)
    return states
