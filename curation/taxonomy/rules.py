"""How the words of a label lead to a make and a model. Nothing here is approximate."""

import re
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from curation.taxonomy import shipped
from curation.taxonomy.shipped import Meaning, Meanings
from curation.taxonomy.spelling import Words, key_of, stable_name

LONGEST_NAME = 8
"""In words. It bounds the work on a label of any length."""

_YEAR = re.compile(r"(?:19|20)\d\d")


class Reading(NamedTuple):
    meanings: Meanings
    spare: Words
    """The words that name neither make nor model; the year is among them."""
    listed: bool

    @property
    def from_abroad(self) -> bool:
        """Whether the label says that this is not the car of the source's own market."""
        return any(_roles().get(word) == "market" for word in self.spare)


@dataclass
class Rules:
    """The shipped names, with room for the user's."""

    makes: dict[str, str] = field(
        default_factory=lambda: shipped.make_names("aliases") | shipped.make_names("make")
    )
    borrowed: dict[str, str] = field(default_factory=lambda: shipped.make_names("borrowed"))
    implied: dict[str, str] = field(default_factory=lambda: shipped.make_names("implied_by"))
    own_models: dict[str, dict[str, Meanings]] = field(default_factory=dict)

    def read(self, words: Words) -> Reading | None:
        """None if the words do not start with a make, after a year or a class number."""
        start = 0
        while start < len(words):
            if reading := self._from_make(words[start:]):
                if start:
                    return reading._replace(spare=words[:start] + reading.spare)
                return reading
            if not (words[start].isdigit() or _roles().get(words[start]) == "prefix"):
                break
            start += 1
            if start > LONGEST_NAME:
                break
        return None

    def split_make(self, words: Words) -> tuple[str | None, Words]:
        """The make that the words start with, and the words after it."""
        for length, key in _starts(words):
            if key in self.makes:
                return self.makes[key], words[length:]
        return None, words

    def meanings(self, make: str, key: str) -> Meanings | None:
        """What one whole name stands for under a make."""
        if make in self.own_models and key in self.own_models[make]:
            return self.own_models[make][key]
        return shipped.meanings(make, key)

    def _from_make(self, words: Words) -> Reading | None:
        for length, key in _starts(words):
            if key in self.borrowed and (found := self._listed(self.borrowed[key], words[length:])):
                return found
            if key in self.makes:
                make, rest = self.makes[key], words[length:]
                return self._listed(make, rest) or self._unlisted(make, rest)
            if key in self.implied:
                make = self.implied[key]
                return self._listed(make, words) or self._unlisted(make, words)
        # A make with no space after it counts only before a listed model: `bmw3`, not `minivan`.
        first = words[0]
        for cut in range(min(len(first) - 1, 16), 1, -1):
            glued = self.makes.get(first[:cut])
            if glued and (found := self._listed(glued, (first[cut:], *words[1:]))):
                return found
        return None

    def _listed(self, make: str, words: Words) -> Reading | None:
        """The model that the words name, if every word after its name is accounted for."""
        skipped: Words = ()
        while words and len(skipped) <= LONGEST_NAME:
            for length, key in _starts(words):
                if meanings := self.meanings(make, key):
                    spare = self._spare(make, meanings, words[length:])
                    if spare is not None:
                        return Reading(meanings, skipped + spare, True)
                    # A shorter name would be another car: Range Rover for Range Rover Sport.
                    break
            if not (skip := self._preamble(make, words)):
                break
            skipped, words = skipped + words[:skip], words[skip:]
        return None

    def _preamble(self, make: str, words: Words) -> int:
        """How many of the first words repeat the make, give a year or say `new`."""
        for length, key in _starts(words):
            if make in (self.makes.get(key), self.borrowed.get(key)):
                return length
            if _roles().get(key) == "prefix":
                return length
        return 1 if _YEAR.fullmatch(words[0]) else 0

    def _spare(self, make: str, meanings: Meanings, words: Words) -> Words | None:
        """The words that only describe the model. None if any might name another car."""
        spare: Words = ()
        start = 0
        while start < len(words):
            rest = words[start : start + LONGEST_NAME]
            for length, key in _starts(rest):
                if _role(key) and (length == 1 or not key.isdigit()):
                    spare += (key,)
                    break
                again = self.meanings(make, key)
                if again and again[-1] == meanings[-1]:
                    break
            else:
                return None
            start += length
        return spare

    def _unlisted(self, make: str, words: Words) -> Reading:
        """Trims stay in the name: in a model that we do not know, they may be part of it."""
        start, end = 0, len(words)
        while start < end and (skip := self._preamble(make, words[start : start + LONGEST_NAME])):
            start += skip
        while start < end and (skip := _ending(words[max(start, end - LONGEST_NAME) : end])):
            end -= skip
        model = stable_name(words[start:end]) or None
        return Reading((Meaning(make, model),), words[:start] + words[end:], model is None)


def _starts(words: Words) -> list[tuple[int, str]]:
    """The length and key of each run of first words, longest first."""
    return list(enumerate(accumulate(words[:LONGEST_NAME]), 1))[::-1]


def _ending(words: Words) -> int:
    """How many of the last words give a year, a body style, a generation or the like."""
    for length in range(len(words), 0, -1):
        if _role("".join(words[-length:])) not in (None, "trim"):
            return length
    return 1 if _YEAR.fullmatch(words[-1]) else 0


def _role(key: str) -> str | None:
    if key in _roles():
        return _roles()[key]
    match = _role_patterns().fullmatch(key)
    return match.lastgroup if match else None


@cache
def _roles() -> dict[str, str]:
    rows = shipped.rows("words")
    return {key_of(word): row["role"] for row in rows for word in shipped.names(row["words"])}


@cache
def _role_patterns() -> re.Pattern[str]:
    rows = [row for row in shipped.rows("words") if row["pattern"]]
    return re.compile("|".join(f"(?P<{row['role']}>{row['pattern']})" for row in rows))
