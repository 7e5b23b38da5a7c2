"""VMMRdb's adverts, where its file names show them.

A name holds the advert's title and the photo's own id, but no id of the advert. Many sellers type
just "2014 Nissan Altima", so only a title that says more than its folder is taken for one advert.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

MOST_PHOTOS = 8
_NAME = re.compile(r"(?P<folder>.*)/(?P<title>[^/]+)_0[0-9A-Za-z]{4}_[0-9A-Za-z]+_\d+x\d+\.\w+")
_WORD = re.compile(r"\dx\d|[a-z]+|\d+(?:\.\d+)?")
_NICKNAMES = {"vw"}


def adverts(paths: Sequence[str]) -> list[str | None]:
    """For each of a download's paths, a key that the photos of its advert share, or None."""
    keys = []
    for path in paths:
        name = _NAME.fullmatch(path)
        telling = name and _says_more(name["title"], name["folder"])
        keys.append(f"{name['folder']}/{name['title']}" if name and telling else None)
    photos = Counter(keys)
    return [key if photos[key] <= MOST_PHOTOS else None for key in keys]


@lru_cache(maxsize=4096)
def _says_more(title: str, folder: str) -> bool:
    """Whether the title has a word or an engine size, such as "SLT" or "2.5", of its own."""
    known = _WORD.findall(folder.lower())
    stems = {word[:4] for word in known} | _NICKNAMES  # "Chevy" adds nothing to "chevrolet".
    return any(
        not (word.isdigit() or word[:4] in stems or (len(word) > 2 and word in "".join(known)))
        for word in _WORD.findall(title.lower())
        if len(word) > 1  # A trim such as "S" is too common.
    )
