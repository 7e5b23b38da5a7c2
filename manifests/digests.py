"""Digests of content, which are the same on every machine and however a file was encoded."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def of_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def of_values(*values: object) -> str:
    """The digest of anything that JSON can hold."""
    return of_bytes(json.dumps(values, sort_keys=True).encode())


def of_files(paths: Iterable[Path]) -> str:
    """The digest of small files' contents. An absent file counts as an empty one."""
    return of_values([of_bytes(path.read_bytes() if path.exists() else b"") for path in paths])


def of_code(folder: Path) -> str:
    """The digest of a package's code and tables, so that an upgrade redoes what it changes."""
    kinds = {".py", ".csv", ".toml", ".html", ".css"}
    return of_files(sorted(path for path in folder.rglob("*") if path.suffix in kinds))


def of_table(table: pa.Table) -> str:
    """The digest of a table's values. Empty columns are skipped, so a new one changes nothing."""
    digest = hashlib.sha256()
    for name in sorted(table.column_names):
        column = table[name]
        if column.null_count < len(column):
            digest.update(name.encode())
            for part in _canonical(column.combine_chunks()):
                digest.update(part)
    return digest.hexdigest()


def _canonical(array: pa.Array) -> Iterator[Any]:
    yield np.packbits(array.is_valid().to_numpy(zero_copy_only=False))
    array = array.drop_null()
    if len(array) == 0:
        return
    if pa.types.is_list(array.type):
        yield pc.list_value_length(array).to_numpy()
        yield from _canonical(array.flatten())
    elif pa.types.is_struct(array.type):
        for field in array.flatten():
            yield from _canonical(field)
    elif pa.types.is_large_string(array.type) or pa.types.is_string(array.type):
        array = array.cast(pa.large_string())
        _, ends, text = array.buffers()
        ends = np.frombuffer(ends, np.int64)[array.offset : array.offset + len(array) + 1]
        yield np.diff(ends)
        yield text[int(ends[0]) : int(ends[-1])]
    else:
        yield array.to_numpy(zero_copy_only=False)
