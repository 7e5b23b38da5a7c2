"""Build vehicle datasets from raw downloads, and cross-test models on them.

Each command is a function here. Names are imported on first use, so that `--help` is quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

from manifests.errors import MotorpoolError

if TYPE_CHECKING:
    from benchmarks.data.dataset import Dataset as Dataset
    from motorpool import edits as edits
    from motorpool import taxonomy as taxonomy
    from motorpool.api.benchmarks import evaluate as evaluate
    from motorpool.api.benchmarks import matrix as matrix
    from motorpool.api.benchmarks import report as report
    from motorpool.api.benchmarks import studies as studies
    from motorpool.api.benchmarks import train as train
    from motorpool.api.curation import audit as audit
    from motorpool.api.curation import build as build
    from motorpool.api.curation import dedupe as dedupe
    from motorpool.api.curation import export as export
    from motorpool.api.curation import ingest as ingest
    from motorpool.api.curation import manifest as manifest
    from motorpool.api.jobs import demo as demo
    from motorpool.api.jobs import run as run
    from motorpool.api.jobs import status as status
    from motorpool.api.predictions import explain as explain
    from motorpool.api.predictions import predict as predict
    from motorpool.api.publishing import publish as publish
    from motorpool.api.publishing import restore as restore
    from motorpool.api.review import review as review
    from motorpool.api.review import to_fiftyone as to_fiftyone
    from motorpool.cleaning import clean as clean

_MODULES = ("edits", "taxonomy")
_NAMES = {
    "benchmarks.data.dataset": ("Dataset",),
    "motorpool.api.benchmarks": ("evaluate", "matrix", "report", "studies", "train"),
    "motorpool.api.curation": ("audit", "build", "dedupe", "export", "ingest", "manifest"),
    "motorpool.api.jobs": ("demo", "run", "status"),
    "motorpool.api.predictions": ("explain", "predict"),
    "motorpool.api.publishing": ("publish", "restore"),
    "motorpool.api.review": ("review", "to_fiftyone"),
    "motorpool.cleaning": ("clean",),
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names}

__all__ = ["MotorpoolError"]
__all__ += sorted([*_MODULES, *_HOMES])


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"motorpool.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'motorpool' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
