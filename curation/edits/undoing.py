"""`edits undo`: a line that takes others back. Nothing is ever deleted from the log."""

from collections.abc import Sequence
from datetime import UTC, datetime

from curation.edits import history, lines
from curation.edits.lines import Edit
from curation.edits.writing import author
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace


def undo(workspace: Workspace, targets: Sequence[str], who: str | None) -> list[Edit]:
    """Undo each key, or each row's last edit; with none, the last that were added together.

    With `who`, a last edit is that person's. Returns what was undone.
    """
    signed = author(who)
    with workspace.writing():
        log = lines.read(workspace)
        gone, by_key = history.undone(log), {edit.key: edit for edit in log}
        held = [e for e in log if e.to and e.key not in gone]
        held = [e for e in held if who is None or history.same_person(e.who, signed)]
        last, whose = {edit.id: edit for edit in held}, f" by {signed}" if who else ""
        chosen = []
        for target in targets:
            if not (edit := by_key.get(target) or last.get(target)):
                raise MotorpoolError(
                    f"{target!r} is neither an edit's key nor a row with an edit{whose} to undo.\n"
                    "`motorpool edits list` shows both."
                )
            chosen.append(edit)
        if not targets:
            if not held:
                raise MotorpoolError(f"There is no edit{whose} to undo.")
            chosen = [edit for edit in held if edit.when == held[-1].when]
            chosen = held[-1:] if held[-1].typed else chosen
        chosen = [edit for edit in dict.fromkeys(chosen) if edit.key not in gone]
        now = datetime.now(UTC)
        ends = (Edit(id=edit.id, who=signed, when=now, undoes=(edit.key,)) for edit in chosen)
        lines.add(workspace, [lines.as_line(lines.named(end)) for end in ends])
    return chosen
