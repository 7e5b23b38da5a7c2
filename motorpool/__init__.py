"""Build vehicle datasets from raw downloads, and cross-test models on them.

Each command is a function here. Names are imported on first use, so that `--help` is quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

from manifests.errors import MotorpoolError

if TYPE_CHECKING:
    from benchmarks.data.dataset import Dataset
    from motorpool import taxonomy
    from motorpool.api import (
        audit,
        build,
        dedupe,
        demo,
        evaluate,
        export,
        ingest,
        manifest,
        matrix,
        report,
        run,
        status,
        train,
    )

__all__ = [
    "Dataset",
    "MotorpoolError",
    "audit",
    "build",
    "dedupe",
    "demo",
    "evaluate",
    "export",
    "ingest",
    "manifest",
    "matrix",
    "report",
    "run",
    "status",
    "taxonomy",
    "train",
]


def __getattr__(name: str) -> Any:
    if name == "taxonomy":
        return importlib.import_module("motorpool.taxonomy")
    if name not in __all__:
        raise AttributeError(f"module 'motorpool' has no attribute {name!r}")
    home = "benchmarks.data.dataset" if name == "Dataset" else "motorpool.api"
    return getattr(importlib.import_module(home), name)


def __dir__() -> list[str]:
    return __all__
