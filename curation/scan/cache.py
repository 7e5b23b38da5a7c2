"""A source's readings on disk, in parts that are each whole or absent.

A part's name ends in the checksum of its bytes. The files of a damaged part are read again.
"""

import shutil
import uuid
import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa

from curation.scan.reading import UNREADABLE, Reading
from manifests import digests, pictures
from manifests.files import replacing
from manifests.schema import TEXT
from manifests.workspace import Workspace

_TYPES = {str: TEXT, str | None: TEXT, int: pa.int32(), bytes: pa.large_binary()}
READINGS = pa.schema([(name, _TYPES[kind]) for name, kind in Reading.__annotations__.items()])


@cache
def recipe() -> str:
    """The digest of the code and the decoders that a reading depends on."""
    code = [digests.of_code(Path(__file__).parent), digests.of_files([Path(pictures.__file__)])]
    return digests.of_values(code, [version(n) for n in ("pillow", "simplejpeg", "imagehash")])


def to_table(readings: Sequence[Reading]) -> pa.Table:
    columns = list(zip(*readings, strict=True))
    return pa.table(columns, schema=READINGS) if readings else READINGS.empty_table()


class Cache:
    def __init__(self, workspace: Workspace, source: str) -> None:
        self._folder = workspace.cache / "scan" / source / recipe()[:16]
        self._checked: set[Path] = set()

    def parts(self) -> Iterator[pa.Table]:
        """Each part in turn, mapped into memory so that unused columns take none."""
        return (part for _, part in self._stored())

    def add(self, readings: Sequence[Reading]) -> None:
        """Keep readings, but for files that could not be opened: that may pass."""
        lasting = [each for each in readings if not (each.problem or "").startswith(UNREADABLE)]
        self._write(to_table(lasting))

    def keep_only(self, keys: set[str]) -> None:
        """Free the space of other recipes, and of parts that are mostly of files now gone."""
        for folder in self._folder.parent.glob("*"):
            if folder != self._folder:
                shutil.rmtree(folder, ignore_errors=True)
        for path, part in self._stored():
            wanted = [key in keys for key in part["key"].to_pylist()]
            if sum(wanted) < len(wanted) / 2:
                self._write(part.filter(pa.array(wanted)))
                path.unlink(missing_ok=True)

    def _stored(self) -> Iterator[tuple[Path, pa.Table]]:
        for path in sorted(self._folder.glob("*.arrow")):
            try:
                if path not in self._checked and not path.stem.endswith(_sum(path.read_bytes())):
                    raise OSError("damaged")
                self._checked.add(path)
                with pa.memory_map(str(path)) as file:
                    part = pa.ipc.open_file(file).read_all()
            except (OSError, pa.ArrowException):
                path.unlink(missing_ok=True)
            else:
                yield path, part

    def _write(self, part: pa.Table) -> None:
        if len(part):
            with pa.ipc.new_file(stream := pa.BufferOutputStream(), READINGS) as file:
                file.write_table(part)
            data = memoryview(stream.getvalue())
            with replacing(self._folder / f"{uuid.uuid4().hex}-{_sum(data)}.arrow") as draft:
                draft.write_bytes(data)


def _sum(data: bytes | memoryview) -> str:
    return f"{zlib.crc32(data):08x}"
