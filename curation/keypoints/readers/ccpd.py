"""CCPD: close-ups of plates, each annotated in its file's name."""

import re
from collections.abc import Iterator

from curation.keypoints.readers import placing
from curation.sources.folders import split_of
from curation.sources.layouts import stands_alone
from curation.sources.listing import Folder
from curation.sources.records import Metadata, Record, Reject, Vehicle
from manifests.headers import Credit
from manifests.keypoints import PLATE_4
from manifests.schema import SPLITS

CREDIT = Credit(
    title="CCPD",
    terms="MIT. The original pictures and their names show real registration numbers.",
    citation="Xu et al. Towards End-to-End License Plate Detection and Recognition: A Large "
    "Dataset and Baseline. ECCV, 2018.",
)
STORED_BOXES = False

# Some hosts and archivers put "," or "_" where the names have "&".
_CORNER = r"(\d{1,5})[&,_](\d{1,5})"
_NAME = re.compile(rf"\d+-\d+_\d+-[\d&,_]+-{'_'.join([_CORNER] * 4)}-([\d_]+)-\d+-\d+\.\w+")
_ORDER = (2, 3, 1, 0)  # The name has bottom right, bottom left, top left, top right.


def recognises(root: Folder) -> bool:
    parts = [n for n in root.folders if n.startswith("ccpd_") or split_of(n)]
    folders = [root, *(below for name in parts for _, below in root.folders[name].walk())]
    named = any(_NAME.fullmatch(name) for folder in folders for name in folder.pictures[:20])
    return named and stands_alone(root, parts)


def read(root: Folder) -> Iterator[Record]:
    listed = {
        line.replace("\\", "/"): split
        for split in SPLITS
        if root.has(f"splits/{split}.txt")
        for _, line in placing.lines(root.path / f"splits/{split}.txt")
    }
    for prefix, folder in root.walk():
        for name in folder.pictures:
            path, found = prefix + name, _NAME.fullmatch(name)
            if not found:
                yield Reject(path, "its name gives no plate")
                continue
            *xy, characters = found.groups()
            vehicle = Vehicle(
                path,
                None,
                keypoints=tuple(placing.point(int(xy[2 * i]), int(xy[2 * i + 1])) for i in _ORDER),
                track=characters if characters.strip("0_") else None,
                official=placing.official(listed.get(path) or placing.split_in(prefix)),
            )
            yield placing.placed(vehicle, placing.shape_of(root, path))
    yield from (PLATE_4, Metadata("splits/"))
