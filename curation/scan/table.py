"""The scan of a source's pictures, as a table."""

from pathlib import Path
from typing import Any

import pandas as pd

from manifests import pictures as opening
from manifests.digests import of_bytes
from manifests.workspace import Workspace

COLUMNS = ["width", "height", "digest", "phash", "box", "clipped", "turn", "problem"]


def scan(
    workspace: Workspace,
    source: str,
    root: Path,
    pictures: pd.DataFrame,
    stored_boxes: bool = False,
) -> pd.DataFrame:
    """Each row's size, digest, hash and upright box, or the problem that rejects it."""
    import imagehash

    rows: list[tuple[Any, ...]] = []
    for path, box in zip(pictures["path"], pictures["box"], strict=True):
        try:
            data = (root / path).read_bytes()
            header = opening.identify(data)
            turn = opening.orientation(header)
            size = opening.upright_size(header.size, turn)
            phash = str(imagehash.phash(opening.decode(data, 64)))
        except (OSError, opening.BadPicture) as error:
            rows.append((0, 0, None, None, None, False, 1, str(error)))
            continue
        if box is not None and stored_boxes:
            box = opening.upright_box(box, header.size, turn)
        kept = None if box is None else opening.clip_box(box, size)
        rows.append((*size, of_bytes(data), phash, kept, kept != box, turn, None))
    return pd.DataFrame(rows, columns=COLUMNS, index=pictures.index)
