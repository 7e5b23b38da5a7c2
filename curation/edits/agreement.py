"""The labellers' answers on a video's vehicle, and the label that they add up to."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from curation.edits.lines import Edit
from curation.edits.values import Name
from manifests.documents import Document


class Agreement(Document):
    rule: Literal["all", "majority"] = "all"
    """How many of those who answered for a vehicle must give one answer."""
    min_labellers: int = Field(default=1, ge=1)
    """How many must have given it, unless it was settled."""


@dataclass(slots=True)
class Answer:
    """None is "can't tell", which is an answer like any other."""

    who: str
    name: Name
    edit: Edit
    ruling: "Answer | None" = None
    """The settlement that saw it, and speaks in its place."""


def people(answers: Iterable[Answer]) -> int:
    return len({answer.who.casefold() for answer in answers})


@dataclass(slots=True)
class Ballot:
    answers: list[Answer]
    """Given without sight of the others."""
    rulings: list[Answer]

    def votes(self) -> list[Answer]:
        return [*(answer.ruling or answer for answer in self.answers), *self.rulings]

    def count(self, agreement: Agreement) -> tuple[Name, str | None, str | None]:
        """What is accepted; and if a make or a model is not, which of them and why."""
        votes = self.votes()
        names = [vote.name for vote in votes]
        needed = len(names) if agreement.rule == "all" else len(names) // 2 + 1
        least = 1 if self.rulings else agreement.min_labellers
        accepted: Name = (None, None)
        for level, width in (("make", 1), ("model", 2)):
            best, most = Counter(name[:width] for name in names).most_common(1)[0]
            if most < needed or len({ruling.name[:width] for ruling in self.rulings}) > 1:
                return accepted, level, DISAGREE
            if best[-1] is None:
                return accepted, level, CANNOT_TELL
            if people(vote for vote in votes if vote.name[:width] == best) < least:
                return accepted, level, TOO_FEW
            accepted = (best[0], best[1] if width > 1 else None)
        return accepted, None, None


DISAGREE = "labellers disagree"
CANNOT_TELL = "labellers cannot tell"
TOO_FEW = "too few labellers"
