"""MongoDB: finding it, starting it, and reaching a review's samples without FiftyOne."""

import importlib.util
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from curation.review import servers
from manifests.errors import MotorpoolError

NO_MONGOD = """\
FiftyOne needs MongoDB, and its own copy is missing: pip could not download it. Either
  - put a `mongod` of version 6 or later on PATH (`micromamba install -c conda-forge mongodb`), or
  - set FIFTYONE_DATABASE_URI to a running server, such as mongodb://localhost:27017."""
OUR_PREFIX = "database-"
"""Of a data folder that we made, and may delete."""


def require_extra() -> Path:
    """FiftyOne's folder, found without the seconds that importing it takes."""
    spec = importlib.util.find_spec("fiftyone")
    if spec is None or not spec.submodule_search_locations:
        raise MotorpoolError(
            "Review needs FiftyOne, which is not installed.\n"
            "Install it with `pip install '.[review]'` in motorpool's checkout."
        )
    return Path(spec.submodule_search_locations[0])


def bundled_mongod() -> str | None:
    return shutil.which("mongod", path=require_extra() / "db" / "bin")


def find_mongod() -> str | None:
    return bundled_mongod() or shutil.which("mongod")


def start(folder: Path) -> servers.Server:
    if not (mongod := find_mongod()):
        raise MotorpoolError(NO_MONGOD)
    folder.mkdir(parents=True, exist_ok=True)
    port = servers.free_port() or 0
    command = [mongod, "--dbpath", str(folder), "--bind_ip", servers.LOOPBACK, "--port", str(port)]
    command += ["--nounixsocket", "--quiet", "--wiredTigerCacheSizeGB", "1"]
    command += ["--setParameter", "diagnosticDataCollectionEnabled=false"]
    return servers.start("MongoDB", command, port, folder / "motorpool.log")


def address(port: int) -> str:
    """With `journal`, a write is on disk before the App calls it saved."""
    return f"mongodb://{servers.LOOPBACK}:{port}/?journal=true"


@contextmanager
def reached(folder: Path | None, name: str) -> Iterator[Any]:
    """The pymongo database `name`, in the data `folder` or else at FiftyOne's `database_uri`.

    A folder that no server has open gets one for the while, and is deleted afterwards if it is
    ours and holds no more datasets.
    """
    require_extra()
    import pymongo

    spent = False
    with ExitStack() as stack:
        started = None
        if folder is None:
            uri = _configured_uri()
        elif port := _serving(folder):
            uri = address(port)
        else:
            started = start(folder)
            stack.callback(started.stop)
            uri = address(started.port)
        try:
            database: Any = stack.enter_context(pymongo.MongoClient(uri))[name]
            yield database
            spent = started is not None and is_spent(database)
        except pymongo.errors.PyMongoError as error:
            raise MotorpoolError(f"MongoDB did not answer: {str(error)[:200]}") from error
    if spent and folder and folder.name.startswith(OUR_PREFIX):
        shutil.rmtree(folder)


def identity(database: Any) -> str:
    """FiftyOne writes one `config` document, when it first uses a database."""
    return str((database.config.find_one() or {}).get("_id"))


def is_spent(database: Any) -> bool:
    return not database.datasets.count_documents({"persistent": True})


def _serving(folder: Path) -> int | None:
    """The port of the mongod that has `folder` open. The lock file of a killed one stays behind."""
    import psutil

    with suppress(OSError, ValueError, psutil.Error):
        process = psutil.Process(int((folder / "mongod.lock").read_text()))
        words = process.cmdline()
        if folder.samefile(words[words.index("--dbpath") + 1]):
            sockets = process.net_connections("tcp")
            return next((s.laddr.port for s in sockets if s.status == psutil.CONN_LISTEN), None)
    return None


def _configured_uri() -> str:
    from fiftyone.core.config import load_config

    if not (uri := load_config().database_uri):
        raise MotorpoolError("It was kept at FIFTYONE_DATABASE_URI, which is no longer set.")
    return uri
