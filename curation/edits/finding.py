"""Finding the row that a person means, by any of the ways that they may name it."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cached_property

import pandas as pd

from manifests.cells import BadCell, Row
from manifests.documents import did_you_mean

COLUMNS = ("id", "source", "path", "drive", "camera", "track")


class Finder:
    """Gives positions in `rows`. Each index is made when first needed."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self._rows = rows

    def find(self, cells: Row) -> int:
        source = cells.get("source")
        if source is not None and source not in self._known:
            raise BadCell("source", f"there is no {source!r}. {did_you_mean(source, self._known)}")
        if "id" in cells:
            at = self._one(self._ids.get(cells["id"], []), None, "id", cells["id"])
            if "path" in cells and _path(cells["path"]) != _path(self._column("path")[at]):
                raise BadCell("path", f"{cells['id']} is {self._column('path')[at]}, not that.")
            return at
        if "path" in cells:
            path = _path(cells["path"])
            return self._one(self._paths.get(path) or self.named(path), source, "path", path)
        if "track" in cells and "drive" in cells:
            # In a manifest, `track` is drive/camera/number.
            key = _track(cells["drive"], cells.get("camera"), cells["track"].rpartition("/")[2])
            what = " ".join(cells[name] for name in ("drive", "camera", "track") if name in cells)
            return self._one(self._tracks.get(key, []), source, "track", what)
        raise BadCell(
            "id", "name the row by id, by source and path, or by drive, camera and track."
        )

    def named(self, name: str) -> list[int]:
        """The crops of videos with this file name."""
        return self._crops.get(_path(name), [])

    def with_digest(self, digest: str) -> list[int]:
        return self._digests.get(digest, [])

    def _one(self, found: list[int], source: str | None, column: str, what: str) -> int:
        if source is not None:
            found = [at for at in found if self._column("source")[at] == source]
        if not found:
            raise BadCell(column, f"no row of {source or 'any source'} has {what!r}.")
        if len(found) > 1:
            ids = ", ".join(self._column("id")[at] for at in found[:3])
            raise BadCell(column, f"{what!r} fits {len(found)} vehicles. Give its id: {ids}.")
        return found[0]

    def _column(self, name: str) -> list:
        if name not in self._lists:
            self._lists[name] = self._rows[name].tolist()
        return self._lists[name]

    @cached_property
    def _lists(self) -> dict[str, list]:
        return {}

    @cached_property
    def _known(self) -> list[str]:
        return self._rows["source"].unique().tolist()

    @cached_property
    def _ids(self) -> dict[Hashable, list[int]]:
        return _index(enumerate(self._column("id")))

    @cached_property
    def _digests(self) -> dict[Hashable, list[int]]:
        return _index(enumerate(self._column("digest")))

    @cached_property
    def _paths(self) -> dict[Hashable, list[int]]:
        return _index(enumerate(unicodedata.normalize("NFC", p) for p in self._column("path")))

    @cached_property
    def _filmed(self) -> pd.DataFrame:
        return self._rows.loc[self._rows["frame"].notna(), ["path", "drive", "camera"]]

    @cached_property
    def _crops(self) -> dict[Hashable, list[int]]:
        return _index((at, posixpath.basename(_path(p))) for at, p in self._filmed["path"].items())

    @cached_property
    def _tracks(self) -> dict[Hashable, list[int]]:
        """A crop's file name ends with its own track, where `track` names the vehicle's first."""
        return _index(
            (at, _track(drive, by, posixpath.splitext(path)[0].rpartition("_")[2]))
            for at, path, drive, camera in self._filmed.fillna("").itertuples(name=None)
            for by in {camera or None, None}
        )


def _index(pairs: Iterable[tuple[int, Hashable]]) -> dict[Hashable, list[int]]:
    index = defaultdict(list)
    for at, key in pairs:
        index[key].append(at)
    return index


def _path(text: str) -> str:
    return unicodedata.normalize("NFC", posixpath.normpath(text.replace("\\", "/")))


def _track(drive: str, camera: str | None, track: str) -> tuple[str, str | None, str]:
    """The same for `RECORD4/DRIVE3, camera1, 17` and `Record4_Drive3, 1, 0017`."""
    return (
        re.sub(r"(?<!\d)[\W_]+|[\W_]+(?!\d)", "", drive.casefold()),
        camera and re.sub(r"^cam(era)?[\W_]*", "", camera.casefold()),
        re.sub(r"(?<!\d)0+(?=\d)", "", track.casefold()),
    )
