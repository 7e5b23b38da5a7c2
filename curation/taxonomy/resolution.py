"""From a source's label to a canonical make, model and year."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from curation.taxonomy import shipped, user_rows
from curation.taxonomy.corrections import CorrectedRules
from curation.taxonomy.rules import Reading
from curation.taxonomy.shipped import Meaning
from curation.taxonomy.spelling import key_of, words_of
from curation.taxonomy.user_rows import UserRow, source_key
from curation.taxonomy.years import YEARS

_YEARS = {str(year): year for year in YEARS}
_CHINESE = re.compile("[\u3400-\u9fff]")


@dataclass(frozen=True)
class Resolution:
    label: str
    make: str | None
    model: str | None
    """Without the make. None if the label names no one model."""
    year: int | None
    listed: bool
    """False if the make is unknown, or the model is in no table."""


class Taxonomy:
    """The shipped tables with the user's corrections on top."""

    def __init__(self, rows: Sequence[UserRow] = ()) -> None:
        self.user_rows = tuple(rows)
        self._markets = {row["kind"]: row["market"] for row in shipped.rows("markets")}
        self._verbatim = {
            row["label"]: Reading((Meaning(row["make"], row["model"] or None),), (), True)
            for row in shipped.rows("verbatim")
        }
        self._scopes: dict[str | None, CorrectedRules] = {}
        for source in dict.fromkeys([None, *(row.source for row in rows)]):
            scope = self._scopes[source] = CorrectedRules()
            for layer in dict.fromkeys([None, source]):
                scope.add([row for row in rows if row.source == layer])

    def resolve(
        self,
        label: str,
        source: str | None = None,
        kind: str | None = None,
        year: int | None = None,
    ) -> Resolution:
        """Name a label.

        `source` brings in the user's rows for that source. `kind`, the source's reader, and
        `year`, if the source gives it apart from the label, tell cars of the same name apart.
        """
        return self.resolve_years(label, source, kind, [year])[0]

    def resolve_years(
        self, label: str, source: str | None, kind: str | None, years: Sequence[int | None]
    ) -> list[Resolution]:
        """`resolve` for each of several years, reading the label once."""
        scope = self._scopes.get(source_key(source)) or self._scopes[None]
        words = words_of(label)
        reading = scope.whole_label(label, words)
        if reading is None and kind is None:
            reading = self._verbatim.get(" ".join(label.replace("/", " ").split()))
        reading = reading or scope.rules.read(words)
        if reading and not reading.listed and label.count("/") > 1:
            reading = self._nested(label, scope) or reading
        if reading is None:
            return [Resolution(label, None, None, year, False) for year in years]

        named = {_YEARS[word] for word in reading.spare if word in _YEARS}
        own_year = named.pop() if len(named) == 1 else None
        market = None
        if len(reading.meanings) > 1 and not reading.from_abroad:
            market = "china" if _CHINESE.search(label) else self._markets.get(kind or "")
        resolutions = []
        for given in years:
            year = given or own_year
            meaning = next(each for each in reading.meanings if each.holds(market, year))
            make, model = scope.final_name(meaning)
            resolutions.append(Resolution(label, make, model, year, reading.listed))
        return resolutions

    def is_make(self, name: str) -> bool:
        """Whether the name is a make and nothing more."""
        return key_of(name) in self._scopes[None].rules.makes

    def classes(self) -> dict[str, list[str]]:
        """Every listed make, with its listed models."""
        scope = self._scopes[None]
        classes: dict[str, set[str]] = {}
        for make in set(scope.rules.makes.values()):
            own = [meanings[-1] for meanings in scope.rules.own_models.get(make, {}).values()]
            listed = [Meaning(make, model) for model in shipped.model_spellings(make).values()]
            for final, model in map(scope.final_name, [Meaning(make, None), *listed, *own]):
                classes.setdefault(final, set()).update([model] if model else [])
        return {make: sorted(models) for make, models in sorted(classes.items())}

    @staticmethod
    def _nested(label: str, scope: CorrectedRules) -> Reading | None:
        """In `Make/Model/more`, the further folders are passed over, unless one is a model."""
        folders = label.split("/", 8)
        if not (make := scope.rules.makes.get(key_of(folders[0]))):
            return None
        found = None
        for depth in range(len(folders) - 1, 1, -1):
            last = key_of(folders[depth])
            if not last.isdigit() and scope.rules.meanings(make, last):
                break
            reading = scope.rules.read(words_of("/".join(folders[:depth])))
            if reading and reading.meanings[-1].model:
                dated = tuple(folder for folder in folders[depth:] if folder in _YEARS)
                found = reading._replace(spare=reading.spare + dated)
                if found.listed:
                    break
        return found


def load(user_table: Path | None = None) -> Taxonomy:
    """The taxonomy, with the user's table on top if that file exists."""
    if user_table is None or not user_table.exists():
        return Taxonomy()
    return Taxonomy(user_rows.read(user_table))
