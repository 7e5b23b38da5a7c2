"""Finding and decoding the pictures that a person names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks.data import squares
from manifests.errors import MotorpoolError
from manifests.pictures import SUFFIXES, BadPicture, decode, read_file
from manifests.progress import bar


@dataclass(frozen=True)
class Unreadable:
    path: Path
    reason: str


def find(paths: Sequence[Path]) -> list[Path]:
    """Each file, and the pictures at any depth in each folder."""
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise MotorpoolError(f"{path} does not exist.")
        below = [
            file
            for file in sorted(path.rglob("*"))
            if file.suffix.lower() in SUFFIXES and not file.is_dir()
            if not any(part.startswith(".") for part in file.relative_to(path).parts)
        ]
        if path.is_dir() and not below:
            raise MotorpoolError(f"{path} has no pictures.")
        found += below or [path]
    if not found:
        raise MotorpoolError("Name a picture, or a folder of them.")
    return list(dict.fromkeys(found))


@dataclass
class Squares:
    """Batches of files and their pixels. An unreadable file is noted, and has no place in one."""

    files: Sequence[Path]
    size: int
    unreadable: list[Unreadable] = field(default_factory=list)

    def __iter__(self) -> Iterator[tuple[list[Path], np.ndarray]]:
        reasons: dict[Path, str] = {}

        def square(file: Path) -> np.ndarray:
            try:
                return squares.squashed(decode(read_file(file), self.size), self.size)
            except (OSError, BadPicture) as error:
                reasons[file] = getattr(error, "strerror", None) or str(error)
                return np.zeros((self.size, self.size, 3), np.uint8)

        with bar("Predicting", len(self.files)) as progress:
            for number, batch in enumerate(squares.in_batches(square, self.files)):
                files = self.files[number * squares.BATCH :][: len(batch)]
                self.unreadable += [Unreadable(f, reasons[f]) for f in files if f in reasons]
                if read := [at for at, file in enumerate(files) if file not in reasons]:
                    yield [files[at] for at in read], batch[read]
                progress.update(len(batch))
        if len(self.unreadable) == len(self.files):
            first = self.unreadable[0]
            raise MotorpoolError(f"No picture could be read. {first.path}: {first.reason}.")
