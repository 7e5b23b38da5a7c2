"""The user's `taxonomy.csv`, laid over the shipped tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from curation.taxonomy import shipped
from curation.taxonomy.rules import Reading, Rules
from curation.taxonomy.shipped import Meaning
from curation.taxonomy.spelling import Words, key_of, words_of
from curation.taxonomy.years import valid_year
from manifests.errors import MotorpoolError


@dataclass(frozen=True)
class Correction:
    path: Path
    line: int
    label: str
    make: str
    model: str | None
    source: str | None


def read(path: Path) -> list[Correction]:
    from manifests import spreadsheets

    if path.is_file() and path.stat().st_size == 0:
        return []
    table = spreadsheets.read(path, ["label", "make", "model"], ["source"])
    for column in ("label", "model"):
        spreadsheets.refuse_dates(table, column, path)
    corrections = []
    for line, *cells in table.fillna("").itertuples():
        label, make, model, source = (" ".join(cell.split()) for cell in cells)
        if (label.casefold(), make.casefold()) == ("label", "make"):
            continue
        if not key_of(make):
            raise MotorpoolError(
                f"{path}, line {line}: the row has no make.\nFill it in, or delete the row."
            )
        if model and not key_of(model):
            raise MotorpoolError(
                f"{path}, line {line}: the model {model!r} has no letter or digit.\n"
                "Leave the cell empty if the label names only a make."
            )
        label = label or f"{make} {model}"
        corrections.append(Correction(path, line, label, make, model or None, source or None))
    return corrections


@dataclass
class CorrectedRules:
    """The rules for one source. The order of the user's rows does not matter."""

    rules: Rules = field(default_factory=Rules)
    labels: dict[str, Meaning] = field(default_factory=dict)
    """By whole label."""
    renamed: dict[tuple[str, str | None], Meaning] = field(default_factory=dict)
    """By shipped model, so that all its other names follow."""
    spellings: dict[tuple[str, str], str] = field(default_factory=dict)
    """The user's own models, by make and key."""

    def whole_label(self, label: str, words: Words) -> Reading | None:
        """The user's word on this very label, else on the label less its year."""
        if not self.labels:
            return None
        years = tuple(word for word in words if valid_year(word))
        if meaning := self.labels.get(_label_key(label, words)):
            named = words_of(meaning.model or "")
            return Reading((meaning,), tuple(year for year in years if year not in named), True)
        undated = tuple(word for word in words if word not in years)
        meaning = self.labels.get(_label_key(label, undated))
        # A row for a make alone must not swallow the Peugeot 2008.
        return Reading((meaning,), years, True) if meaning and meaning.model else None

    def add(self, corrections: Sequence[Correction]) -> None:
        """Add rows that must agree with each other, and that override those added before."""
        makes = self._add_makes(corrections)
        meanings = [self._meaning(row, makes[key_of(row.make)]) for row in corrections]
        for meaning in meanings:
            if meaning.model and not self._shipped_name(meaning.make, meaning.model):
                self._own(meaning.make)[key_of(meaning.model)] = (meaning,)
        claims: dict[tuple[str | None, str], tuple[Correction, Meaning]] = {}
        for row, meaning in zip(corrections, meanings, strict=True):
            words = words_of(row.label)
            make, rest = self._split(words)
            key = _label_key(row.label, rest)
            _refuse_contradiction(*claims.setdefault((make, key), (row, meaning)), row, meaning)
            self.labels[_label_key(row.label, words)] = meaning
            if make and rest:
                self._own(make)["".join(rest)] = (meaning,)
                if name := self._shipped_name(make, "".join(rest)):
                    self.renamed[make, name] = meaning
        for row, meaning in zip(corrections, meanings, strict=True):
            if meaning.model:
                name = (meaning.make, _label_key(meaning.model, words_of(meaning.model)))
                _refuse_chain(row, meaning, *claims.get(name, (row, meaning)))

    def _add_makes(self, corrections: Sequence[Correction]) -> dict[str, str]:
        """Learn new makes and new names of makes. Returns what each make cell stands for."""
        known = self.rules.makes
        for row in corrections:
            key = key_of(row.make)
            declared = key_of(row.label) == key and key_of(known.get(key, "")) != key
            if key not in known or (declared and not row.model):
                known[key] = row.make
        makes = {key_of(row.make): known[key_of(row.make)] for row in corrections}
        aliases = [
            row
            for row in corrections
            if not row.model and key_of(row.label) and self._could_be_make(words_of(row.label))
        ]
        claims: dict[str, tuple[Correction, Meaning]] = {}
        for row in aliases:
            key, meaning = key_of(row.label), Meaning(makes[key_of(row.make)], None)
            _refuse_contradiction(*claims.setdefault(key, (row, meaning)), row, meaning)
            replaced = known.get(key)
            if replaced and key_of(replaced) == key:
                for names in (known, self.rules.borrowed, self.rules.implied):
                    names.update({k: meaning.make for k, v in names.items() if v == replaced})
            known[key] = meaning.make
            self.rules.borrowed.pop(key, None)
        for row in corrections:
            meaning = Meaning(makes[key_of(row.make)], None)
            _refuse_chain(row, meaning, *claims.get(key_of(meaning.make), (row, meaning)))
        return makes

    def _could_be_make(self, words: Words) -> bool:
        make, rest = self.rules.split_make(words)
        return not rest if make else not "".join(words).isdigit()

    def _meaning(self, row: Correction, make: str) -> Meaning:
        """The row's make and model, in the spelling that other labels get."""
        if row.model is None:
            return Meaning(make, None)
        model = re.sub(rf"(?i)^(?:{re.escape(make)}|{re.escape(row.make)}) (?=\w)", "", row.model)
        if name := self._shipped_name(make, row.model) or self._shipped_name(make, model):
            return Meaning(make, name)
        # Another name of a shipped model means that model, unless the label gives that model
        # already: then the row can only be there to split it off.
        if other := shipped.meanings(make, key_of(model)):
            now = self.rules.read(words_of(row.label))
            if other[-1].model and not (now and set(now.meanings) & set(other)):
                return Meaning(other[-1].make, other[-1].model)
        return Meaning(make, self.spellings.setdefault((make, key_of(model)), model))

    def _split(self, words: Words) -> tuple[str | None, Words]:
        make, rest = self.rules.split_make(words)
        again, model = self.rules.split_make(rest)
        return make, model if make and again == make and model else rest

    def _own(self, make: str) -> dict[str, shipped.Meanings]:
        return self.rules.own_models.setdefault(make, {})

    @staticmethod
    def _shipped_name(make: str, model: str) -> str | None:
        return shipped.model_spellings(make).get(key_of(model))


def _label_key(label: str, words: Words) -> str:
    """Like any key, but class `1_12` is not class `11_2`, and `?` is not `-`."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words)) if key_of(label) else label.strip()


def _named(meaning: Meaning) -> str:
    return f"{meaning.make} {meaning.model}" if meaning.model else meaning.make


def _refuse_contradiction(first: Correction, was: Meaning, row: Correction, now: Meaning) -> None:
    if was != now:
        raise MotorpoolError(
            f"{row.path}, line {row.line}: {row.label!r} is {_named(now)} here, but line "
            f"{first.line} makes {first.label!r} {_named(was)}.\n"
            "Delete one of the rows, or give each its source."
        )


def _refuse_chain(row: Correction, target: Meaning, other: Correction, moved: Meaning) -> None:
    if target != moved:
        raise MotorpoolError(
            f"{row.path}, line {row.line}: {row.label!r} becomes {_named(target)}, which line "
            f"{other.line} turns into {_named(moved)}.\nGive both rows the final name."
        )
