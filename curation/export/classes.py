"""Giving each class a number, and a folder name that is safe on Linux, macOS and Windows."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

_MAX_BYTES = 100
_PUNCTUATION = " -_.+&()"
_DEVICE = re.compile(r"(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]) *(\.|$)", re.IGNORECASE)


def number(labels: Iterable[str]) -> pd.DataFrame:
    """`class_id`, `label` and `folder`. Ids follow the sorted folders, as ImageFolder's do."""
    ordered = sorted((folder, label) for label, folder in folder_names(labels).items())
    rows = [(class_id, label, folder) for class_id, (folder, label) in enumerate(ordered)]
    return pd.DataFrame(rows, columns=["class_id", "label", "folder"])


def folder_names(labels: Iterable[str]) -> dict[str, str]:
    """By label. Those that a file system could take for one name end in `~1`, `~2` and so on."""
    alike = defaultdict(list)
    for label in sorted(set(labels)):
        alike[unicodedata.normalize("NFD", _safe(label).upper().casefold())].append(label)
    return {
        label: f"{_safe(label)}~{n}" if len(clashing) > 1 else _safe(label)
        for clashing in alike.values()
        for n, label in enumerate(clashing, 1)
    }


def _safe(label: str) -> str:
    name = "".join(
        letter if unicodedata.category(letter)[0] in "LMN" or letter in _PUNCTUATION else "_"
        for letter in unicodedata.normalize("NFC", label)
    )
    name = name.encode()[:_MAX_BYTES].decode(errors="ignore").rstrip(" .").lstrip(" .-+")
    return f"_{name}" if not name or _DEVICE.match(name) else name
