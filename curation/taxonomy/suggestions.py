"""Listed names that an unknown label resembles. They are shown to the user and never applied."""

from curation.taxonomy.resolution import Resolution, Taxonomy
from curation.taxonomy.spelling import key_of, words_of
from curation.taxonomy.years import valid_year

MOST = 3
CUTOFF = 72
"""Of rapidfuzz's ratio, which runs to 100."""


class Suggester:
    def __init__(self, taxonomy: Taxonomy) -> None:
        self._by_make: dict[str | None, list[tuple[str, str]]] = {None: []}
        for make, models in taxonomy.classes().items():
            own = [(key_of(model), f"{make} {model}") for model in models]
            self._by_make[make] = own
            full = [(key_of(make) + key, name) for key, name in own]
            bare = [(key, name) for key, name in own if not key.isdigit()]
            self._by_make[None] += [(key_of(make), make), *full, *bare]
        self._keys = {make: [key for key, _ in pairs] for make, pairs in self._by_make.items()}

    def suggest(self, found: Resolution) -> tuple[str, ...]:
        """Class names, the likeliest first; of the label's make, if that is known."""
        from rapidfuzz import fuzz, process

        words = [word for word in words_of(found.model or found.label) if not valid_year(word)]
        text = "".join(words)
        candidates = self._by_make.get(found.make, [])
        keys = self._keys.get(found.make, [])
        near = process.extract(text, keys, scorer=fuzz.ratio, limit=MOST, score_cutoff=CUTOFF)
        names = [candidates[place][1] for _, _, place in near]
        if found.make:
            stems = sorted((-len(key), name) for key, name in candidates if text.startswith(key))
            names = [name for length, name in stems if length < -1] + names
        elif words and not names:
            near = process.extract(words[0], keys, scorer=fuzz.ratio, limit=1, score_cutoff=CUTOFF)
            names = [candidates[place][1] for _, _, place in near]
        return tuple(dict.fromkeys(names))[:MOST]
