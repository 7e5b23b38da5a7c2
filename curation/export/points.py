"""What the formats share in writing keypoints."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from curation.keypoints.readers.extras import ORIGIN_LETTERS, STATE_LETTERS
from manifests.keypoint_arrays import Points
from manifests.keypoint_card import FLAGS


def triples(points: Points) -> NDArray[np.float32]:
    """N x K x 3: COCO's x, y and flag, all 0 for a point with no position."""
    flags = points.coco_flags[..., None]
    return np.concatenate([np.where(flags, points.xy, 0), flags], axis=2, dtype=np.float32)


def as_text(numbers: NDArray, separator: str) -> list[str]:
    """A line for each row, with the fewest digits that read back as the same float32."""
    flat = pa.array(numbers.astype(np.float32, copy=False).ravel())
    # Formatting takes most of the time, and most numbers are flags or the zeros of unseen points.
    words = flat.dictionary_encode()
    text = words.dictionary.cast(pa.large_string()).take(words.indices)
    rows = pa.LargeListArray.from_arrays(np.arange(len(numbers) + 1) * numbers[0].size, text)
    return pc.binary_join(rows, pa.scalar(separator, pa.large_string())).to_pylist()


def extras(rows: pd.DataFrame, points: Points) -> pd.DataFrame:
    """The fields of `curation.keypoints.readers.extras.Extras`, for `ingest` to restore."""
    return rows[["group", "view", "body", *FLAGS]].assign(
        vehicle_id=rows["id"],
        has_box=rows["box"].notna(),
        keypoint_states=_spelt(points.state, STATE_LETTERS),
        keypoint_origins=_spelt(points.origin, ORIGIN_LETTERS),
    )


def json_lines(frame: pd.DataFrame) -> list[str]:
    """A JSON object for each row, in ASCII."""
    return frame.to_json(orient="records", lines=True).splitlines()


def unannotated_note(points: Points, consequence: str) -> list[str]:
    if count := int((~points.annotated).sum()):
        return [f"{count:,} points are not yet annotated, and have the flag 0. {consequence}"]
    return []


def _spelt(codes: NDArray[np.uint8], letters: str) -> NDArray[np.str_]:
    return np.array(list(letters))[codes].view(f"U{codes.shape[1]}").ravel()
