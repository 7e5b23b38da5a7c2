"""Each duplicate finder as a program: `python -m tests.speed.finders NAME PICTURES RESULT`.

RESULT gets, as JSON, the sets of paths that the finder calls duplicates.
"""

import json
import os
import sys
import tempfile
from functools import lru_cache, partial
from pathlib import Path

from tests.speed.mosaics import pictures_in

IMAGEHASH_BITS = 10


@lru_cache(1)
def _duplicates(folder: Path):
    from curation.duplicates import dedupe
    from curation.sources.ingest import ingest
    from manifests.workspace import Workspace

    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace.open(scratch, create=True)
        ingest(workspace, [folder])
        dedupe(workspace)
        roots = workspace.roots()
        rows = workspace.duplicates().merge(workspace.vehicles(["id", "source", "path"]))
    rows["file"] = [str(roots[s] / p) for s, p in zip(rows["source"], rows["path"], strict=True)]
    return rows


def motorpool(folder: Path, column: str = "group") -> list[list[str]]:
    return [list(files) for _, files in _duplicates(folder).groupby(column)["file"]]


def cleanvision(folder: Path) -> list[list[str]]:
    from cleanvision import Imagelab

    lab = Imagelab(data_path=str(folder), verbose=False)
    kinds = {"exact_duplicates": {}, "near_duplicates": {}}
    lab.find_issues(kinds, n_jobs=os.cpu_count(), verbose=False)
    return [list(paths) for kind in kinds for paths in lab.info[kind]["sets"]]


def imagededup(folder: Path) -> list[list[str]]:
    from imagededup.methods import PHash

    found = PHash(verbose=False).find_duplicates(image_dir=str(folder), recursive=True)
    return [[str(folder / a), str(folder / b)] for a in found for b in found[a] if a < b]


def imagehash(folder: Path) -> list[list[str]]:
    import numpy as np
    from imagehash import phash
    from PIL import Image

    paths = pictures_in(folder)
    hashes = np.array([int(str(phash(Image.open(path))), 16) for path in paths], np.uint64)
    return [
        [str(path), str(paths[other])]
        for index, path in enumerate(paths)
        for other in np.flatnonzero(
            np.bitwise_count(hashes[:index] ^ hashes[index]) <= IMAGEHASH_BITS
        )
    ]


FINDERS = {
    "motorpool": motorpool,
    "motorpool copies": partial(motorpool, column="copy"),
    "CleanVision": cleanvision,
    "imagededup": imagededup,
    "imagehash": imagehash,
}

if __name__ == "__main__":
    name, pictures, result = sys.argv[1:]
    Path(result).write_text(json.dumps(FINDERS[name](Path(pictures))))
