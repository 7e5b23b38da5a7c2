import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tests.making import TINY

PROBE = TINY | {"method": "probe", "size": 32}


@dataclass(frozen=True)
class Publisher:
    downloads: Path
    root: Path
    bundle: Path
    rows: pd.DataFrame
    matrix: object


def scrambled(downloads, to):
    """A copy in which no file or folder has its name, its suffix or its neighbours."""
    for file in (path for path in downloads.rglob("*") if path.is_file()):
        name = hashlib.md5(str(file.relative_to(downloads)).encode()).hexdigest()
        place = to / name[0] / f"é {name[1]}" / f"{name[2:12]}.{'JPG' if name[12] > '7' else 'dat'}"
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, place)
    return to


def file_of(folder, digest):
    files = (path for path in folder.rglob("*") if path.is_file())
    return next(path for path in files if hashlib.sha256(path.read_bytes()).hexdigest() == digest)


def same_rows(one, other):
    pd.testing.assert_frame_equal(one.drop(columns="path"), other.drop(columns="path"))


def cells(matrix):
    return [cell for table in matrix.tables for cell in table.cells]
