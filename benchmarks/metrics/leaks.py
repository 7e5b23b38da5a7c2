"""Which test rows a model has in effect been shown."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.data.parts import Parts
from benchmarks.metrics.restored import Kin, home_of
from manifests import restored
from manifests.schema import TEXT


class Exposure:
    """Today's groups of the rows that a model trained on, and their files' digests."""

    def __init__(self, trained: pd.DataFrame, parts: Parts) -> None:
        self._parts = parts
        self._groups = pa.array(parts.groups_of(trained["id"]), TEXT)
        self._digests = pa.array(trained["digest"], TEXT)
        self._kin = Kin(trained, parts) if restored.names(parts.workspace) else None

    def leaked(self, rows: pd.DataFrame) -> np.ndarray:
        same_group = pc.is_in(pa.array(self._parts.groups_of(rows["id"]), TEXT), self._groups)
        same_bytes = pc.is_in(pa.array(rows["digest"], TEXT), self._digests)
        if self._kin and (home_of(rows) or not self._kin.is_own):
            same_group = pa.array(np.zeros(len(rows), bool))  # These ids are not the workspace's.
        leaked = np.asarray(pc.or_(same_group, same_bytes))
        return leaked | self._kin.leaked(rows) if self._kin else leaked
