"""Pointing FiftyOne at a database and at our plugin. It has one of each for the whole process."""

import os
import shutil
import tempfile
import uuid
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import fiftyone as fo
from fiftyone.core.odm import database as odm

from curation.review import database, servers
from manifests.errors import MotorpoolError


@dataclass
class Connection:
    folder: Path | None
    """The database's files; None if it is at FiftyOne's `database_uri`."""
    server: servers.Server | None = None
    """If we started it."""
    _undo: ExitStack = field(default_factory=ExitStack)

    def close(self) -> None:
        """Stop our own server, unless it holds other datasets, such as a notebook's."""
        global _ours
        if self.server is None or self.folder is None:
            return
        if self.server.running and not database.is_spent(odm.get_db_conn()):
            return
        spent, _ours = self.server.running, None
        self._undo.close()
        if spent:
            shutil.rmtree(self.folder)


_ours: Connection | None = None


def connect(home: Path, prefer_theirs: bool) -> Connection:
    """The database that FiftyOne is already using, or else a new one under `home`.

    With `prefer_theirs`, FiftyOne's usual one if it has any, so that a notebook's other datasets
    stay in reach.
    """
    global _ours
    _set_up()
    if _ours:
        return _ours
    usual = fo.config.database_uri or database.bundled_mongod()
    if odm._client is not None or (usual and (prefer_theirs or not database.find_mongod())):
        try:
            odm.get_db_conn()
        except ConnectionError as error:
            odm._disconnect()
            raise MotorpoolError(
                f"{error}.\nCheck FIFTYONE_DATABASE_URI, or put a `mongod` on PATH."
            ) from error
        return Connection(None if fo.config.database_uri else Path(fo.config.database_dir))
    folder = home / f"{database.OUR_PREFIX}{uuid.uuid4().hex[:8]}"
    server = database.start(folder)
    _ours = Connection(folder, server)
    _ours._undo.callback(server.stop)
    _ours._undo.callback(_configure, "database_uri", fo.config.database_uri)
    _ours._undo.callback(odm._disconnect)
    _configure("database_uri", database.address(server.port))
    return _ours


@cache
def _set_up() -> tempfile.TemporaryDirectory:
    """Turn tracking off, and add our plugin to the user's. FiftyOne searches only one folder."""
    fo.config.do_not_track = True  # For one who imported it before we set the variable.
    both = tempfile.TemporaryDirectory(prefix="motorpool-plugins-")
    Path(both.name, "motorpool").symlink_to(Path(__file__).with_name("plugins"))
    with suppress(FileNotFoundError):
        theirs = Path(fo.config.plugins_dir).resolve(strict=True)
        Path(both.name, "yours").symlink_to(theirs)
    _configure("plugins_dir", both.name)
    return both


def _configure(key: str, value: str | None) -> None:
    """Set it here, and for the App's own process."""
    setattr(fo.config, key, value)
    os.environ.pop(f"FIFTYONE_{key.upper()}", None)
    if value is not None:
        os.environ[f"FIFTYONE_{key.upper()}"] = value
