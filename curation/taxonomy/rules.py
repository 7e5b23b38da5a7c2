"""How the words of a label lead to a make and a model. Nothing here is approximate."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from curation.taxonomy import shipped
from curation.taxonomy.shipped import Meaning, Meanings
from curation.taxonomy.spelling import Words, key_of, stable_name, words_of

LONGEST_NAME = 8
"""In words. It bounds the work on a label of any length."""

LONGEST_MAKE = 20
"""In letters."""

_YEAR = re.compile(r"(?:19|20)\d\d")
_DESCRIBING = {"body", "view", "colour"}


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
        for start, word in enumerate(words[:LONGEST_NAME]):
            if _roles().get("".join(words[start : start + 2])) == "body":  # `mini van` is no Mini
                break
            if reading := self._from_make(words[start:]):
                return reading._replace(spare=words[:start] + reading.spare) if start else reading
            if not (word.isdigit() or _roles().get(word) == "prefix"):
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
        makes = []
        for length, key in _starts(words):
            if key in self.borrowed and (found := self._listed(self.borrowed[key], words[length:])):
                return found
            if key in self.makes:
                makes.append((self.makes[key], words[length:]))
            elif key in self.implied:
                makes.append((self.implied[key], words))
        for make, rest in makes:
            if found := self._listed(make, rest):
                return found
        if makes:
            return self._unlisted(*makes[0])
        # A make with no space after it counts only before a listed model: `bmw3`, not `minivan`.
        for key, rest in _unglued(words):
            if key in self.makes and (found := self._listed(self.makes[key], rest)):
                return found
            if key in self.implied and (found := self._listed(self.implied[key], words)):
                return found
        return None

    def _listed(self, make: str, words: Words, skipped: Words = ()) -> Reading | None:
        """The model that the words name, if every word after its name is accounted for."""
        if not words or len(skipped) > LONGEST_NAME:
            return None
        # The make again comes first: `MINI MINI COUPE` is the Coupe, not a coupe of the Mini.
        again = self._repeated_make(make, words)
        if again and (found := self._listed(make, words[again:], (*skipped, make))):
            return found
        for length, key in _starts(words):
            if meanings := self.meanings(make, key):
                spare = self._spare(make, key, meanings, words[length:])
                if spare is not None:
                    return Reading(meanings, skipped + spare, True)
        if skip := _opening(words):
            return self._listed(make, words[skip:], skipped + words[:skip])
        for key, rest in _unglued(words):
            if self.makes.get(key) == make:
                return self._listed(make, rest, (*skipped, make))
        return None

    def _repeated_make(self, make: str, words: Words) -> int:
        """How many of the first words name the make again."""
        for length, key in _starts(words):
            if self.makes.get(key) == make or self.borrowed.get(key) == make:
                return length
        return 0

    def _spare(self, make: str, name: str, meanings: Meanings, words: Words) -> Words | None:
        """The words that only describe the model. None if any might name another car."""
        spare: Words = ()
        start = 0
        while start < len(words):
            rest = words[start : start + LONGEST_NAME]
            for length, key in _starts(rest):
                again = self.meanings(make, key)
                # A number is a year, a payload or an engine, unless it is a model: Peugeot's 3008.
                model = again and again[-1].model and not _YEAR.fullmatch(key)
                if _role(key) and not (key.isdigit() and (length > 1 or model)):
                    # Sport is a trim, but `Discovery 2.0 Sport` may be a Discovery Sport.
                    longer = self.meanings(make, name + key) if start else None
                    if longer and longer[-1] != meanings[-1]:
                        return None
                    spare += (key,)
                    break
                if again and again[-1] == meanings[-1]:
                    break
            else:
                return None
            start += length
        return spare

    def _unlisted(self, make: str, words: Words) -> Reading:
        """Trims stay in the name: in a model that we do not know, they may be part of it."""
        start, end = 0, len(words)
        while head := words[start : start + LONGEST_NAME]:
            if not (skip := self._repeated_make(make, head) or _opening(head)):
                break
            start += skip
        while start < end and (skip := _ending(words[max(start, end - LONGEST_NAME) : end])):
            end -= skip
        model = stable_name("".join(words[start:end]), shipped.model_spellings(make)) or None
        return Reading((Meaning(make, model),), words[:start] + words[end:], model is None)


def only_describes(name: str) -> bool:
    """Whether a name is only a body style, view or colour, and so says nothing of a make."""
    words = words_of(name)
    roles = {_role(word) for word in words}
    return _role("".join(words)) in _DESCRIBING or (bool(words) and roles <= _DESCRIBING)


def _starts(words: Words) -> list[tuple[int, str]]:
    """The length and key of each run of first words, longest first."""
    return list(enumerate(accumulate(words[:LONGEST_NAME]), 1))[::-1]


def _unglued(words: Words) -> Iterator[tuple[str, Words]]:
    """Each start of the first word, with what follows it.

    A last letter alone may be a plural, unless a number that is no year follows: `AudiA4`.
    """
    first, second = (*words, "")[:2]
    coded = second[:1].isdigit() and not _YEAR.fullmatch(second)
    longest = len(first) - (1 if coded or first[-1].isdigit() else 2)
    for cut in range(min(longest, LONGEST_MAKE), 1, -1):
        yield first[:cut], (first[cut:], *words[1:])


def _opening(words: Words) -> int:
    """How many of the first words give a year or say `new`."""
    for length, key in _starts(words):
        if _roles().get(key) == "prefix":
            return length
    return 1 if _YEAR.fullmatch(words[0]) else 0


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
