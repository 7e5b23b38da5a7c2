"""VMMRdb: one folder per make, model and year."""

import re
from collections.abc import Iterator

from curation.sources.listing import Folder
from curation.sources.records import Record, Vehicle
from manifests.headers import Credit

CREDIT = Credit(
    title="VMMRdb",
    terms="The authors' repository is MIT-licensed. The photographs come from sale adverts and "
    "have no stated licence.",
    citation="Tafazzoli, Frigui and Nishiyama. A Large and Diverse Dataset for Improved Vehicle "
    "Make and Model Recognition. CVPR Workshops, 2017.",
)
STORED_BOXES = False

_CLASS = re.compile(r"[^_A-Z]+(_[^_A-Z]+)+_(19|20[01])\d{1,2}")
_ADVERT_PHOTO = re.compile(r"_\w{5}_\w+_\d+x\d+\.|\._U[XY]\d+_")


def recognises(root: Folder) -> bool:
    """Other people name folders this way too, so the files or the root must also look right."""
    folders = [folder for folder in root.folders.values() if folder.pictures]
    classes = [folder for folder in folders if _CLASS.fullmatch(folder.name)]
    if not classes or len(classes) < 0.8 * len(folders):
        return False
    return "vmmr" in root.name.lower() or any(
        name.startswith(f"{folder.name}_") or _ADVERT_PHOTO.search(name)
        for folder in classes
        for name in folder.pictures
    )


def read(root: Folder) -> Iterator[Record]:
    for folder in root.folders.values():
        for picture in folder.pictures:
            yield Vehicle(path=f"{folder.name}/{picture}", raw_label=folder.name)
