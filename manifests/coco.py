"""The numbers that COCO files give a manifest's rows, in exports and in results alike."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def ids(rows: pd.DataFrame) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The annotation id and the image id of each row of a whole manifest.

    They start at 1, since COCOeval takes 0 for "no match", and are unique across the splits.
    """
    images = rows.groupby(["source", "path"], sort=False).ngroup().to_numpy()
    return np.arange(1, len(rows) + 1), images + 1
