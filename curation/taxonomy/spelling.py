"""Labels as words, free of case, accents and separators."""

import re
import unicodedata
from collections.abc import Mapping

Words = tuple[str, ...]

_HAN = "\u3400-\u9fff"
_LETTER = rf"[^\W\d_{_HAN}]"
_DROPPED = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\u2019\ufeff]")
_PLUS = re.compile(r"\+(?![a-z]|\d{3})")  # Ka+ and Qashqai+2, but not ford+ka+2012
# A word is an engine size, a Chinese character, a run of four letters, or a code such as 325i.
_WORD = re.compile(
    rf"\d[.,]\d(?!\d){_LETTER}*|[{_HAN}]|{_LETTER}{{4,}}|(?:\d+|{_LETTER}{{1,3}}(?!{_LETTER}))+"
)
_ASCII_WORD = re.compile(r"\d[.,]\d(?!\d)[a-z]*|[a-z]{4,}|(?:\d+|[a-z]{1,3}(?![a-z]))+")


def words_of(label: str) -> Words:
    pattern = _ASCII_WORD
    if not label.isascii():
        plain = _DROPPED.sub("", unicodedata.normalize("NFKD", label.casefold()))
        label, pattern = unicodedata.normalize("NFC", plain), _WORD
    text = label.lower().replace("&", " and ").replace("'", "")
    if "+" in text:
        text = _PLUS.sub(" plus ", text)
    return tuple(pattern.findall(text))


def key_of(name: str) -> str:
    """What every spelling of a name has in common: `CR-V`, `cr v` and `crv` give `crv`."""
    return "".join(words_of(name))


def stable_name(key: str, relatives: Mapping[str, str]) -> str:
    """A name for a model that no table spells.

    It depends on the key alone, so the only space is after a relative's name: `Silverado EV`.
    """
    stems = [stem for stem in relatives if len(stem) > 3 and key.startswith(stem)]
    stem = max((stem for stem in stems if stem.isalpha()), key=len, default="")
    runs = re.findall(r"\d+|\D+", key[len(stem) :])
    rest = "".join(run.upper() if len(run) <= 3 else run.capitalize() for run in runs)
    return f"{relatives.get(stem, '')} {rest}".strip()
