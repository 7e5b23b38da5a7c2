"""Turning people's decisions into lines of the log."""

import getpass
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, cast

from curation.edits import history, lines, outcome
from curation.edits.history import same_person
from curation.edits.lines import Crop, Edit, Fields, How
from curation.edits.outcome import SHARED, Judge, Row
from curation.recipes.pool import Pool
from manifests.errors import MotorpoolError
from manifests.progress import log
from manifests.workspace import Workspace

_PICTURE_DIGITS = 8
_NAMED = 20
_NAME = ("make", "model")


@dataclass(frozen=True, slots=True)
class Change:
    id: str
    to: Mapping[str, Any]
    before: Mapping[str, Any] = field(default_factory=dict)
    """What the person was shown. It is only a record."""
    how: How = "set"
    queue: str | None = None
    run: str | None = None
    seen: str | None = None
    """The row's `seen` when it was shown. Other people's edits are replaced only if it has them."""
    only_seen: bool = False
    """The same goes for its author's own, but for a video's, where a labeller has one answer."""
    digest: str | None = None
    """Of the picture that was shown. If the row now has another, the edit is withdrawn."""
    settles: bool = False
    """It rules on the labellers' answers in `seen`, and is not one more of them."""
    who: str | None = None
    """Its author, if that is not who appends it."""
    where: str | None = None
    """What a refusal calls it, if not by its id."""


@dataclass(frozen=True)
class Appended:
    edits: tuple[Edit, ...]
    refused: dict[int, str]
    """By position among the changes, why it cannot be an edit."""


def author(who: str | None) -> str:
    name = " ".join((getpass.getuser() if who is None else who).split())
    if not name or name == history.PROGRAM:
        raise MotorpoolError(f"{name!r} cannot sign edits. Give your name with `--as NAME`.")
    return name


def append(
    workspace: Workspace,
    who: str | None,
    changes: Iterable[Change],
    *,
    keep_going: bool = False,
    pool: Pool | None = None,
) -> Appended:
    """Add the changes that say something new. One bad change stops all, unless `keep_going`."""
    who, changes, now = author(who), list(changes), datetime.now(UTC)
    if not changes:
        return Appended((), {})
    with workspace.writing():
        pool = pool or Pool(workspace)
        by_copy = outcome.touched(pool.named, [change.id for change in changes])
        rows = {row.id: row for copies in by_copy.values() for row in copies}
        judge, crops = pool.judge, _crops(pool, rows.values())
        people = {name.casefold(): name for name in sorted({e.who for e in lines.read(workspace)})}
        added: dict[str, list[Edit]] = {}
        refused, outdated = {}, []
        for at, change in enumerate(changes):
            row = rows.get(change.id)
            copies = by_copy[row.copy_at] if row else []
            try:
                signed = author(change.who) if change.who else who
                signed = people.setdefault(signed.casefold(), signed)
                to = _spelt(change, signed, row, copies, judge)
            except MotorpoolError as error:
                refused[at] = f"{change.where or change.id}: {error}"
                continue
            edit = Edit(
                id=change.id,
                who=signed,
                when=now,
                before=dict(change.before),
                to=to,
                how=change.how,
                queue=change.queue,
                run=change.run,
                # A video's crops are made here, so their bytes may differ between machines.
                picture=row.digest[:_PICTURE_DIGITS] if row and row.frame is None else None,
                crop=crops.get(change.id),
                settles=change.settles and outcome.is_video(copies),
            )
            if to and _place(edit, change, copies, judge, added.get(change.id, [])):
                added.setdefault(change.id, []).append(lines.named(edit))
                if row and change.digest not in (None, row.digest):
                    outdated.append(edit)
        if refused and not keep_going:
            raise refusal([*refused.values()])
        edits = tuple(edit for own in added.values() for edit in own)
        ends = [history.withdrawal([edit], history.REPLACED, now) for edit in outdated]
        lines.add(workspace, map(lines.as_line, [*edits, *ends]))
    if ends:
        log.warning(
            "%d fixes are to pictures that were replaced after they were shown, such as %s. "
            "%s now ends by withdrawing them; undo those lines if they hold for the new pictures.",
            *(len(ends), ends[0].id, workspace.edits_file),
        )
    return Appended(edits, refused)


def refusal(causes: Sequence[str]) -> MotorpoolError:
    more = [f"There are {len(causes) - _NAMED:,} more."] if len(causes) > _NAMED else []
    return MotorpoolError("\n".join([*causes[:_NAMED], *more, "No edit was added."]))


def _crops(pool: Pool, rows: Iterable[Row]) -> dict[str, Crop]:
    filmed = [row for row in rows if row.frame is not None]
    boxes = pool.named["frame_box"].take([row.at for row in filmed]).tolist()
    return {
        row.id: Crop(row.path, row.frame or 0, (box[0], box[1], box[2], box[3]))
        for row, box in zip(filmed, boxes, strict=True)
        if isinstance(box, list)
    }


def _spelt(change: Change, who: str, row: Row | None, copies: list[Row], judge: Judge) -> Fields:
    """The fields as they will be applied. A model is written with its make."""
    to = lines.checked(change.to)
    if row is None:
        return to  # Kept for when its source is back.
    if "make" in to or "model" in to:
        make = to["make"] if "make" in to else _make_shown(change, who, row, copies, judge)
        to["make"], model = judge.values.name(make, to.get("model"), to.get("year", row.year))
        if "model" in to:
            to["model"] = model
    if "box" in to:
        to["box"] = judge.in_pixels("box", to["box"], row)
    for name, point in to.get("keypoints", {}).items():
        to["keypoints"][name] = judge.in_pixels(history.POINT + name, point, row)
    return to


def _make_shown(change: Change, who: str, row: Row, copies: list[Row], judge: Judge) -> str | None:
    if "make" in change.before:
        return cast("str | None", change.before["make"])
    naming = [edit for edit in judge.holding(copies) if "make" in edit.to]
    if outcome.is_video(copies):
        naming = [edit for edit in naming if same_person(edit.who, who)]
    makes = {make for make, _ in judge.names(naming, copies)["make"].values()} or {row.make}
    return makes.pop() if len(makes) == 1 else None


def _place(edit: Edit, change: Change, copies: list[Row], judge: Judge, batch: list[Edit]) -> bool:
    """Record which edits `edit` comes after. Returns whether it says anything new."""
    known = [e for id in [row.id for row in copies] or [edit.id] for e in judge.lines.get(id, ())]
    if not (known := [*known, *batch]):
        return True
    seen, says = set((change.seen or "").split()), history.said(edit.to)
    held = {*(judge.holding(copies) if copies else known), *batch}
    blind = outcome.is_video(copies) and not edit.settles
    knows = set(seen)
    if outcome.is_video(copies) or not change.only_seen:
        knows |= {e.key for e in known if same_person(e.who, edit.who)}
    news, after = False, set()
    for name, value in says.items():
        rivals = [e for e in known if name in history.said(e.to)]
        rivals = [e for e in rivals if name in SHARED or e.id == edit.id]
        if name == "make":
            after |= {e.key for e in known if "model" in e.to} & knows
        after |= {e.key for e in rivals} & knows
        rivals = [e for e in rivals if e in held and e.key not in judge.gone]
        own = [e for e in rivals if same_person(e.who, edit.who) and e.settles == edit.settles]
        if name == "not_the_same_as" and value:
            pairs = history.apart(edit.id, rivals)
            news |= not all((min(edit.id, b), max(edit.id, b)) in pairs for b in value)
            continue
        repeats = [e for e in history.standing(own) if e.id == edit.id and _says(e, name, value)]
        if edit.settles:
            news |= any(e.key in seen and not _after_any(repeats, e) for e in rivals)
        elif not (blind and name in _NAME):
            shown = [e for e in history.standing(rivals) if e.key in seen]
            news |= not all(_says(e, name, value) for e in shown)
        if edit.how == "confirmed" and name.startswith(history.POINT):
            # The audit may doubt a point that its own author placed.
            repeats = [e for e in repeats if e.how == "confirmed"]
        news |= not repeats
    edit.after = tuple(sorted(after))
    return news


def _after_any(edits: list[Edit], other: Edit) -> bool:
    return any(edit is other or history.follows(edit, other) for edit in edits)


def _says(edit: Edit, name: str, value: Any) -> bool:
    return outcome.same(name, history.said(edit.to)[name], value)
