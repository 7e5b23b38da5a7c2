"""Reading a clip's boxes. A line that does not fit is named and left out, never guessed at."""

from array import array
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from curation.video.clips import Misfit, TrackFile, WrongLayout

MAX_LINE = 1_000_000
MAX_IN_FRAME = 1000
NO_TRACK = -1
_NAMED = 20
"""So many of a file's misfits are named one by one."""
_OVERHANG = 0.25
"""The share of a box that must be in the frame."""


@dataclass(frozen=True)
class Boxes:
    """A row for each box."""

    frame: np.ndarray
    track: np.ndarray
    """An index into `names` and `categories`."""
    corners: np.ndarray
    """Left, top, right and bottom, inside the frame."""
    names: list[str]
    categories: list[str | None]


@dataclass
class Misfits:
    """The lines of a file that were left out."""

    count: int = 0
    first: list[tuple[int, str]] = field(default_factory=list)

    def add(self, line: int, cause: str) -> None:
        self.count += 1
        if len(self.first) < _NAMED:
            self.first.append((line, cause))

    def reasons(self) -> list[str]:
        named = [f"line {line}: {cause}" for line, cause in sorted(self.first)]
        more = self.count - len(named)
        return [*named, f"{more:,} more lines do not fit"] if more else named


def read(root: Path, files: tuple[TrackFile, ...], size: tuple[int, int]) -> tuple[Boxes, dict]:
    """The boxes of all `files`, and by path the reasons for what was left out of each."""
    parts, reasons = [np.empty((0, 6))], {}
    names: list[str] = []
    categories: list[str | None] = []
    for file in files:
        misfits = Misfits()
        try:
            rows, words = _parsed(root / file.path, file, misfits)
            _refuse_corners(rows, size)
            rows = _tracked(_in_frame(rows, size, misfits), misfits)
        except (WrongLayout, OSError) as error:
            reasons[file.path] = [f"not read: {getattr(error, 'strerror', error)}"]
            continue
        reasons[file.path] = misfits.reasons()
        ids, track = np.unique(rows[:, 1].astype(int), return_inverse=True)
        votes = np.zeros((len(ids), max(len(words), 1)), int)
        np.add.at(votes, (track, rows[:, 6].astype(int)), 1)
        parts.append(np.column_stack([rows[:, 0], track + len(names), rows[:, 2:6]]))
        names += [f"{file.mark}{number}" for number in ids.tolist()]
        categories += [words[commonest] for commonest in votes.argmax(axis=1).tolist()]
    every = np.concatenate(parts)
    frame, track = every[:, :2].astype(int).T
    return Boxes(frame, track, every[:, 2:].round(2), names, categories), reasons


def _parsed(path: Path, file: TrackFile, misfits: Misfits) -> tuple[np.ndarray, list[str | None]]:
    """Rows of frame, id, x, y, width, height, category and line; and the categories' names."""
    values, parse = array("d"), file.parse
    words: dict[str | None, int] = {}
    if not path.is_file():
        raise WrongLayout("it is not a file")
    with path.open(encoding="utf-8-sig", errors="replace") as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
            try:
                if len(line) == MAX_LINE:
                    raise WrongLayout(f"it is over the limit of {MAX_LINE:,} characters")
                if line.strip() and (seen := parse(line)):
                    category = words.setdefault(seen.category, len(words))
                    values.extend((*seen[:6], category, number, seen.columns))
            except WrongLayout as error:
                raise WrongLayout(f"line {number}: {error}") from error
            except Misfit as error:
                misfits.add(number, str(error))
            except ValueError:
                misfits.add(number, "it has text where a number belongs")
    rows = np.frombuffer(values).reshape(-1, 9)
    counts = np.bincount(rows[:, 8].astype(int), minlength=1)
    usual = len(counts) - 1 - counts[::-1].argmax()  # In a tie, the shorter lines lost a column.
    for number, columns in rows[rows[:, 8] != usual, 7:].astype(int).tolist():
        misfits.add(number, f"it has {columns} columns, and most lines have {usual}")
    rows = rows[rows[:, 8] == usual, :8]
    if misfits.count > len(rows):  # Those that do fit may do so by chance.
        raise WrongLayout(f"{misfits.reasons()[0]}, and most lines do not fit")
    return rows, list(words)


def _refuse_corners(rows: np.ndarray, size: tuple[int, int]) -> None:
    """Right and bottom in place of width and height give boxes that mostly pass for true ones."""
    starts, sides = rows[:, 2:4], rows[:, 4:6]
    if (sides > starts).all():
        beyond = rows[(sides > np.multiply(size, 1.05) - starts).any(axis=1)]
        if len(beyond) > max(5, len(rows) / 10) and (sides < np.multiply(size, 1.25)).all():
            raise WrongLayout(
                f"line {beyond[0, 7]:.0f}: its box runs out of the frame, and every line seems to "
                "give a box's right and bottom where its width and height belong"
            )


def _in_frame(rows: np.ndarray, size: tuple[int, int], misfits: Misfits) -> np.ndarray:
    """The rows with corners in place of their boxes, clipped to the frame."""
    with np.errstate(invalid="ignore", over="ignore"):
        corners = np.column_stack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]]).clip(0, size * 2)
        sides = corners[:, 2:] - corners[:, :2]
        fits = (sides >= 2).all(axis=1) & (sides.prod(1) >= _OVERHANG * rows[:, 4:6].prod(1))
    fits &= rows[:, 0] >= 0

    def cause(row: np.ndarray) -> str:
        box = "x {:g}, y {:g}, width {:g} and height {:g}".format(*row[2:6])
        inside = f"a box of {box} is not in a frame of {size[0]}x{size[1]}"
        return inside if row[0] >= 0 else "its frame is before the first"

    bad = rows[~fits]
    if len(bad) > max(5, len(rows) / 10) or len(bad) > len(rows) / 2:
        raise WrongLayout(
            f"line {bad[0, 7]:.0f}: {cause(bad[0])}, and {len(bad):,} of its {len(rows):,} boxes "
            "do not fit. They may be in other units, or from a video of another size"
        )
    for row in bad:
        misfits.add(int(row[7]), cause(row))
    rows[:, 2:6] = corners
    return rows[fits]


def _tracked(rows: np.ndarray, misfits: Misfits) -> np.ndarray:
    """The rows whose id stands for one box in their frame."""
    for line in rows[rows[:, 1] == NO_TRACK, 7].tolist():
        misfits.add(int(line), f"the id {NO_TRACK} marks a box that is in no track")
    rows = rows[rows[:, 1] != NO_TRACK]
    rows = rows[np.lexsort(rows[:, 5::-1].T)]
    rows = rows[np.diff(rows[:, :6], axis=0, prepend=np.nan).any(axis=1)]  # A line written twice.
    again = ~np.diff(rows[:, :2], axis=0, prepend=np.nan).any(axis=1)
    twice = again | np.roll(again, -1)
    for track, line in rows[twice][:, [1, 7]].astype(int).tolist():
        misfits.add(line, f"the id {track} has another box in the same frame")
    for frame, count in Counter(rows[:, 0].tolist()).most_common(1):
        if count > MAX_IN_FRAME:
            line = rows[rows[:, 0] == frame, 7].min()
            raise WrongLayout(f"line {line:.0f}: its frame is over the limit of 1,000 boxes")
    return rows[~twice]
