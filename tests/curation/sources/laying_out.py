"""Synthetic downloads for the readers' tests. A reader opens no picture, so they are empty."""

import gzip

import numpy as np
from scipy.io import savemat

from curation.sources.listing import list_folder
from curation.sources.records import Metadata, Note, Reject, Vehicle


def touch(root, paths, content=b""):
    paths = [root / path for path in paths]
    for folder in {path.parent for path in paths}:
        folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        path.write_bytes(content)


def put(path, content):
    touch(path.parent, [path.name], content.encode() if isinstance(content, str) else content)


def lines(path):
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode().splitlines()


def save_mat(path, **variables):
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, variables)


def cell_array(rows):
    return np.array(rows, dtype=object)


class Reading:
    """What a reader makes of a folder."""

    def __init__(self, reader, root):
        self.folder = list_folder(root)
        self.recognised = reader.recognises(self.folder)
        records = list(reader.read(self.folder))
        self.vehicles = {r.path: r for r in records if isinstance(r, Vehicle)}
        self.rejects = {r.path: r.reason for r in records if isinstance(r, Reject)}
        self.metadata = {r.path for r in records if isinstance(r, Metadata)}
        self.notes = "\n".join(r.text for r in records if isinstance(r, Note))

    @property
    def unaccounted(self):
        files = {prefix + name for prefix, folder in self.folder.walk() for name in folder.files}
        folders = tuple(path for path in self.metadata if path.endswith("/"))
        files -= {*self.vehicles, *self.rejects, *self.metadata}
        return {path for path in files if not path.startswith(folders)}


def roots(reader, top):
    """The folders that a search from the top gives to this reader."""

    def search(folder):
        if reader.recognises(folder):
            return [folder.path.relative_to(top).as_posix()]
        return [root for inner in folder.folders.values() for root in search(inner)]

    return search(list_folder(top))
