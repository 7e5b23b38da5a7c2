"""The user's rows, laid over the shipped tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from curation.taxonomy import shipped
from curation.taxonomy.rules import Reading, Rules
from curation.taxonomy.shipped import Meaning, Meanings
from curation.taxonomy.spelling import Words, key_of, words_of
from curation.taxonomy.user_rows import UserRow
from curation.taxonomy.years import valid_year
from manifests.errors import MotorpoolError

Claim = tuple[UserRow, Meaning]


@dataclass
class CorrectedRules:
    """The rules for one source. The order of the user's rows does not matter."""

    rules: Rules = field(default_factory=Rules)
    labels: dict[str, Meaning] = field(default_factory=dict)
    """By whole label."""
    renamed_makes: dict[str, str] = field(default_factory=dict)
    """Applied last, so that a renamed make keeps its models."""
    renamed_models: dict[Meaning, Meaning] = field(default_factory=dict)
    """Applied last, so that a model's other names follow it."""
    spellings: dict[tuple[str, str], str] = field(default_factory=dict)
    """The user's own models, by make and key."""

    def whole_label(self, label: str, words: Words) -> Reading | None:
        """The user's word on this very label, else on the label less its year."""
        if not self.labels:
            return None
        if meaning := self.labels.get(_label_key(label, words)):
            return Reading((meaning,), _years(words, meaning), True)
        years = _years(words)
        meaning = self.labels.get(_label_key(label, tuple(w for w in words if w not in years)))
        # A row for a make alone must not swallow the Peugeot 2008.
        return Reading((meaning,), years, True) if meaning and meaning.model else None

    def final_name(self, meaning: Meaning) -> tuple[str, str | None]:
        if self.renamed_models and not meaning.final:
            meaning = self.renamed_models.get(Meaning(meaning.make, meaning.model), meaning)
        return self.renamed_makes.get(meaning.make, meaning.make), meaning.model

    def add(self, rows: Sequence[UserRow]) -> None:
        """Add rows that must agree with each other, and that override those added before."""
        makes = self._add_makes(rows)
        self._add_models(rows, makes)
        meanings = [self._meaning(row, makes[row.make]) for row in rows]
        claims: dict[tuple[str | None, str], Claim] = {}
        for row, meaning in zip(rows, meanings, strict=True):
            words = words_of(row.label)
            make, rest = self._split(words)
            claim, whole = (row, meaning), _label_key(row.label, words)
            name_key = (make, _label_key(row.label, rest)) if rest else (None, whole)
            _refuse_contradiction(claims.setdefault(name_key, claim), claim)
            self.labels[whole] = meaning
            if make and rest and not _years(rest, meaning):
                self._own(make)["".join(rest)] = (meaning,)
                name = shipped.model_spellings(make).get("".join(rest))
                if name and not row.source:
                    self.renamed_models[Meaning(make, name)] = meaning
        for row, meaning in zip(rows, meanings, strict=True):
            if meaning.model:
                name_key = (meaning.make, _label_key(meaning.model, words_of(meaning.model)))
                _refuse_chain((row, meaning), claims.get(name_key))

    def _add_makes(self, rows: Sequence[UserRow]) -> dict[str, str]:
        """Learn new makes and new names of makes. Returns the make that each make cell means."""
        known = self.rules.makes
        naming = [row for row in rows if not row.model and self._could_be_make(row.label)]
        renaming = [row for row in naming if _is_own_name(row.label, known)]
        for row in sorted(renaming, key=lambda row: key_of(row.label)):
            known.setdefault(key_of(row.make), known[key_of(row.label)])
        for row in naming:
            if key_of(row.label) == key_of(row.make) and row not in renaming:
                known[key_of(row.make)] = row.make
        for name in sorted(row.make for row in rows):
            known.setdefault(key_of(name), name)
        makes = {row.make: known[key_of(row.make)] for row in rows}

        claims: dict[str, Claim] = {}
        for row in naming:
            key, make = key_of(row.label), makes[row.make]
            if row not in renaming:
                known[key] = make
            elif make != known[key]:
                self.renamed_makes[known[key]] = make
            elif row.make.casefold() != make.casefold():
                make = self.renamed_makes[known[key]] = row.make
            claim = (row, Meaning(make, None))
            _refuse_contradiction(claims.setdefault(key, claim), claim)
            self.rules.borrowed.pop(key, None)
        for row in renaming:
            if makes[row.make] != known[key_of(row.label)]:
                _refuse_chain(claims[key_of(row.label)], claims.get(key_of(makes[row.make])))
        return makes

    def _could_be_make(self, label: str) -> bool:
        make, rest = self.rules.split_make(words_of(label))
        return not rest if make else bool(key_of(label).strip("0123456789"))

    def _add_models(self, rows: Sequence[UserRow], makes: dict[str, str]) -> None:
        """Learn the models that the tables lack.

        Another name of a shipped model (Magotan) means that model (Passat), unless the row's label
        gives that model already. Such a row can only be there to split it off.
        """
        new = []
        for row in rows:
            make = makes[row.make]
            model = _model_cell(row, make)
            if model and key_of(model) not in shipped.model_spellings(make):
                other = shipped.meanings(make, key_of(model)) or ()
                now = self.rules.read(words_of(row.label))
                if not (other and other[-1].model) or (now and now.meanings[-1] == other[-1]):
                    new.append((make, model))
        for make, model in sorted(new):
            spelling = self.spellings.setdefault((make, key_of(model)), model)
            self._own(make)[key_of(model)] = (Meaning(make, spelling, final=True),)

    def _meaning(self, row: UserRow, make: str) -> Meaning:
        """The row's make and model, in the spelling that other labels get."""
        key = key_of(_model_cell(row, make))
        model = shipped.model_spellings(make).get(key) or self.spellings.get((make, key))
        if key and not model and (other := shipped.meanings(make, key)):
            make, model = other[-1].make, other[-1].model
        return Meaning(make, model, final=True)

    def _split(self, words: Words) -> tuple[str | None, Words]:
        make, rest = self.rules.split_make(words)
        again, model = self.rules.split_make(rest)
        return make, model if make and again == make and model else rest

    def _own(self, make: str) -> dict[str, Meanings]:
        return self.rules.own_models.setdefault(make, {})


def _is_own_name(label: str, makes: dict[str, str]) -> bool:
    return key_of(makes.get(key_of(label), "")) == key_of(label)


def _model_cell(row: UserRow, make: str) -> str:
    """The model, less the make if it is repeated."""
    return re.sub(rf"(?i)^(?:{re.escape(make)}|{re.escape(row.make)}) (?=\w)", "", row.model or "")


def _years(words: Words, meaning: Meaning | None = None) -> Words:
    """The words that are years, and no part of the model's name."""
    name = key_of(meaning.model or "") if meaning else ""
    return tuple(word for word in words if valid_year(word) and word not in name)


def _label_key(label: str, words: Words) -> str:
    """Like any key, but class `1_12` is not class `11_2`, and `?` is not `-`."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words)) if key_of(label) else label.strip()


def _named(meaning: Meaning) -> str:
    return f"{meaning.make} {meaning.model}" if meaning.model else meaning.make


def _refuse_contradiction(earlier: Claim, claim: Claim) -> None:
    (first, was), (row, now) = earlier, claim
    if was != now:
        raise MotorpoolError(
            f"{row.path}, line {row.line}: {row.label!r} is {_named(now)} here, but line "
            f"{first.line} makes {first.label!r} {_named(was)}.\n"
            "Delete one of the rows, or give each its source."
        )


def _refuse_chain(claim: Claim, onward: Claim | None) -> None:
    (row, target), (other, moved) = claim, onward or claim
    if target != moved:
        raise MotorpoolError(
            f"{row.path}, line {row.line}: {row.label!r} becomes {_named(target)}, which line "
            f"{other.line} turns into {_named(moved)}.\nGive both rows the final name."
        )
