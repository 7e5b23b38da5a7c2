"""What review keeps on disk until its fixes are in the edit log. Reading it imports nothing heavy.

Each review has a *desk*: a folder of `review/` with the rows as they were shown, and the address
of the FiftyOne dataset that holds them. It is removed once the review has ended and been pulled.
"""

import getpass
import json
import socket
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, RootModel

from manifests.documents import read_record
from manifests.files import write_text
from manifests.keypoints import KeypointSchema
from manifests.schema import Level
from manifests.workspace import Workspace


class Task(BaseModel):
    """What is under review, and by whom. The plugin finds it in the dataset's `info`."""

    model_config = ConfigDict(frozen=True)

    manifest: str
    who: str
    level: Level
    settles: bool
    """Whether the labellers' answers are shown, and overruled by what is set."""
    sheets: bool
    """Whether some rows are of a video, and have a contact sheet to show."""
    names: tuple[tuple[str, str | None], ...]
    """Each make and model that can be chosen."""
    keypoint_schema: KeypointSchema | None

    @property
    def title(self) -> str:
        return f"{self.who}'s review of {self.manifest}"

    def models(self) -> dict[str, tuple[str, str]]:
        """By the label that the App shows, such as "Ford Focus"."""
        return {f"{make} {model}": (make, model) for make, model in self.names if model}


class Record(BaseModel):
    """`desk.json`."""

    model_config = ConfigDict(frozen=True)

    task: Task
    host: str
    """As `login@machine`."""
    desk: str
    """Where it was made. A copy of the workspace has a copy of the desk."""
    folder: str | None
    """Of the database's files, from `review/`. None if it is at FiftyOne's `database_uri`."""
    database: str
    identity: str
    """Tells the database from one of the same name on another server."""
    dataset: str
    loaded: float | None = None
    """A time just before the samples could first be changed. None while they are loading."""


class Unsaved(BaseModel):
    """A change that could not become an edit, kept for its author's next review."""

    id: str
    manifest: str
    who: str
    why: str
    fields: str
    """As MongoDB's JSON."""
    digest: str
    seen: str
    """The picture and the edits that it was made in sight of."""


@dataclass(frozen=True)
class Desk:
    folder: Path

    @property
    def record_file(self) -> Path:
        return self.folder / "desk.json"

    @property
    def shown_file(self) -> Path:
        return self.folder / "shown.parquet"

    def lock(self) -> FileLock:
        """Held by the process that has the review open, and freed by the system if that dies."""
        return FileLock(self.folder / "open.lock", thread_local=False)

    def is_open(self) -> bool:
        try:
            with self.lock().acquire(blocking=False):
                return False
        except Timeout:
            return True

    def record(self) -> Record:
        return read_record(self.record_file, Record)

    def save(self, record: Record) -> None:
        write_text(self.record_file, record.model_dump_json())

    def pulled(self) -> dict[str, dict[str, Any]]:
        """By id, the values that the log already has."""
        path = self.folder / "pulled.json"
        return read_record(path, RootModel[dict[str, dict]]).root if path.exists() else {}

    def save_pulled(self, values: dict[str, dict[str, Any]]) -> None:
        write_text(self.folder / "pulled.json", json.dumps(values))


def home(workspace: Workspace) -> Path:
    return workspace.root / "review"


def desks(workspace: Workspace) -> list[Desk]:
    return [Desk(path.parent) for path in sorted(home(workspace).glob("*/desk.json"))]


def unsaved(workspace: Workspace) -> list[Unsaved]:
    path = home(workspace) / "unsaved.json"
    return read_record(path, RootModel[list[Unsaved]]).root if path.exists() else []


def save_unsaved(workspace: Workspace, changes: list[Unsaved]) -> None:
    path = home(workspace) / "unsaved.json"
    if changes:
        write_text(path, RootModel[list[Unsaved]](changes).model_dump_json(indent=1))
    else:
        path.unlink(missing_ok=True)


def here() -> str:
    return f"{getpass.getuser()}@{socket.gethostname()}"


def is_elsewhere(desk: Desk, record: Record) -> bool:
    """Whether its database is on another machine, or in files that only another login reads."""
    return record.folder is not None and record.host != here() and desk.is_open()


def is_copy(desk: Desk, record: Record) -> bool:
    """Whether its database is outside the workspace, and the desk that it copies still needs it."""
    first = Path(record.desk)
    outside = record.folder is None or Path(record.folder).is_absolute()
    return outside and first.exists() and not first.samefile(desk.folder)


def reviews(workspace: Workspace) -> list[str]:
    """A sentence on each review whose fixes may not all be in the log."""
    sentences = []
    for desk in desks(workspace):
        record = desk.record()
        state = f"is open on {record.host}" if desk.is_open() else "was not closed"
        sentences.append(
            f"{record.task.title} {state}. "
            "`motorpool edits pull` saves its fixes, as does the next build."
        )
    for (who, name), count in Counter((u.who, u.manifest) for u in unsaved(workspace)).items():
        sentences.append(
            f"{count:,} of {who}'s changes could not be saved. "
            f"`motorpool review {name}` has them in the queue Not saved."
        )
    return sentences
