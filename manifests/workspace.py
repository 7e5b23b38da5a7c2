"""The workspace: where each file lives, its settings, and reading its tables."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pandas as pd
import pyarrow as pa
from filelock import FileLock, Timeout
from pydantic import Field, StringConstraints

from manifests import parquet, restored, schema
from manifests.documents import Document, did_you_mean, parse, read_toml
from manifests.errors import MotorpoolError
from manifests.files import write_text
from manifests.headers import ManifestHeader, SourceHeader
from manifests.progress import log

FORMAT = 1
SETTINGS_FILE = "motorpool.toml"
VIDEO_KINDS = ("prevention", "mot")
"""The kinds of source whose pictures are crops, which the workspace holds."""
NAME_PATTERN = r"^\w[\w-]{0,79}$"
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]

NEW_SETTINGS = f"""\
# If the downloads move, change `downloads`: the sources' paths are relative to it.
format = {FORMAT}
seed = 0
downloads = ""
"""


class SourceSettings(Document):
    kind: str
    path: str
    table: str | None = None
    """For a `table` source, the file in `path` that lists its rows."""


class Settings(Document):
    format: int
    seed: int = Field(default=0, ge=0, lt=2**63)
    downloads: str = ""
    sources: dict[Name, SourceSettings] = Field(default_factory=dict)


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def open(cls, path: str | os.PathLike[str] | None = None, create: bool = False) -> "Workspace":
        """The workspace at `path`; by default the current folder's, else `./workspace`."""
        if path is None:
            path = "." if Path(SETTINGS_FILE).exists() else "workspace"
        workspace = cls(Path(path).expanduser().resolve())
        if workspace.settings_file.exists():
            workspace.settings()
        elif not create:
            raise MotorpoolError(
                f"{workspace.root} is not a workspace: it has no {SETTINGS_FILE}.\n"
                "Make one with `motorpool run DOWNLOADS`, or name another with `-w`."
            )
        return workspace

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the lock on sources, duplicates, edits and manifests. Creates the workspace."""
        with locked(self.root / ".lock"):
            if not self.settings_file.exists():
                write_text(self.settings_file, NEW_SETTINGS)
            yield

    @property
    def settings_file(self) -> Path:
        return self.root / SETTINGS_FILE

    @property
    def taxonomy_file(self) -> Path:
        return self.root / "taxonomy.csv"

    @property
    def edits_file(self) -> Path:
        return self.root / "edits.jsonl"

    @property
    def duplicates_file(self) -> Path:
        return self.root / "duplicates.parquet"

    @property
    def recipes(self) -> Path:
        return self.root / "recipes"

    @property
    def studies(self) -> Path:
        return self.root / "studies"

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    def source_file(self, name: str) -> Path:
        return self.root / "sources" / f"{name}.parquet"

    def crops(self, name: str) -> Path:
        return self.root / "crops" / name

    def sheet_file(self, name: str, path: str) -> Path:
        """The contact sheet of a video source's row."""
        return sheet_of(self.crops(name) / path)

    def rejects_file(self, name: str) -> Path:
        return self.root / "rejects" / f"{name}.parquet"

    def manifest_file(self, name: str) -> Path:
        return self.root / "manifests" / f"{name}.parquet"

    def left_out_file(self, name: str) -> Path:
        return self.root / "left_out" / f"{name}.parquet"

    def settings(self) -> Settings:
        if not self.settings_file.exists():
            return Settings(format=FORMAT)
        values = read_toml(self.settings_file)
        if isinstance(stored := values.get("format"), int) and stored > FORMAT:
            raise MotorpoolError(
                f"{self.settings_file} is in workspace format {stored}, and this motorpool reads "
                f"up to format {FORMAT}.\nUpgrade motorpool to open it."
            )
        return parse(Settings, values, self.settings_file)

    def downloads(self) -> dict[str, Path]:
        """Where the settings say each source's download is, whether or not it is there."""
        settings = self.settings()
        downloads = self.root / Path(settings.downloads).expanduser()
        return {
            name: downloads / Path(source.path).expanduser()
            for name, source in sorted(settings.sources.items())
        }

    def roots(self) -> dict[str, Path]:
        """The folder that each source's paths are relative to, whether or not it is there.

        It also has the sources that only restored manifests name.
        """
        sources = self.settings().sources
        return restored.roots(self) | {
            name: self.crops(name) if sources[name].kind in VIDEO_KINDS else download
            for name, download in self.downloads().items()
        }

    def source_root(self, name: str) -> Path:
        """The folder that a source's paths are relative to, which must be there."""
        root = self.roots()[name]
        if root == self.crops(name) and not root.is_dir():
            raise MotorpoolError(f"{root} is not there.\nRun `motorpool ingest`, which remakes it.")
        return self._present(name, root)

    def download(self, name: str) -> Path:
        """The folder of a source's download, which must be there."""
        return self._present(name, self.downloads()[name])

    def _present(self, name: str, root: Path) -> Path:
        if not root.is_dir():
            raise MotorpoolError(
                f"The pictures of {name} should be in {root}, which is not there.\n"
                f"Mount its disk or, if it moved, change `downloads` in {self.settings_file}."
            )
        return root

    def sources(self) -> dict[str, SourceHeader]:
        """The header of every source in the settings, by name."""
        headers = {}
        for name in self.downloads():
            if not self.source_file(name).exists():
                raise MotorpoolError(
                    f"{self.settings_file} names the source {name}, which has not been read.\n"
                    f"Run `motorpool ingest`, or take {name} out of that file."
                )
            headers[name] = parquet.read_header(self.source_file(name), SourceHeader)
        return headers

    def vehicles(
        self, columns: Sequence[str] | None = None, sources: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """The rows of `sources`, or of all, as they were read."""
        names = self.sources() if sources is None else sources
        tables = [parquet.read(self.source_file(name), schema.SOURCE, columns) for name in names]
        none = schema.SOURCE.empty_table().select(columns or schema.SOURCE.names)
        return parquet.to_frame(pa.concat_tables(tables or [none]))

    def rejects(self, name: str) -> pd.DataFrame:
        return parquet.to_frame(parquet.read(self.rejects_file(name), schema.REJECTS))

    def duplicates(self) -> pd.DataFrame:
        return parquet.to_frame(parquet.read(self.duplicates_file, schema.DUPLICATES))

    def manifest_names(self) -> list[str]:
        """The built manifests: a file that someone else put among them has no left-out table."""
        names = (path.stem for path in (self.root / "manifests").glob("*.parquet"))
        return sorted(name for name in names if self.left_out_file(name).exists())

    def manifest_header(self, name: str) -> ManifestHeader:
        return parquet.read_header(self._built(name), ManifestHeader)

    def manifest(self, name: str, columns: Sequence[str] | None = None) -> pd.DataFrame:
        return parquet.to_frame(parquet.read(self._built(name), schema.MANIFEST, columns))

    def left_out(self, name: str) -> pd.DataFrame:
        """The rows of a manifest's sources that it does not hold, each with the reason."""
        return parquet.to_frame(parquet.read(self.left_out_file(name), schema.LEFT_OUT))

    def _built(self, name: str) -> Path:
        if name not in (names := self.manifest_names()):
            raise MotorpoolError(
                f"{self.root} has no manifest {name!r}. {did_you_mean(name, names)}"
            )
        return self.manifest_file(name)


def sheet_of(crop: Path) -> Path:
    return crop.parent / "sheets" / crop.name


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a re-entrant lock. The system frees it if we are killed, on NFS too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path, is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another motorpool command, which holds %s", path)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
