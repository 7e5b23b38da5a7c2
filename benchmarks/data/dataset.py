"""A torch `Dataset` over any manifest, for people's own training scripts."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import torch.utils.data
from PIL import Image

from manifests.crops import crops, open_vehicle
from manifests.errors import MotorpoolError
from manifests.schema import SPLITS
from manifests.workspace import Workspace


class Dataset(torch.utils.data.Dataset):
    """Pairs of an upright RGB picture and a class index, from a built manifest.

    Indices are positions in `classes`, which is the same list for every split. `rows` holds the
    manifest's columns, in the same order as the items.
    """

    def __init__(
        self,
        manifest: str,
        split: str | Sequence[str] = "train",
        transform: Callable[[Image.Image], Any] | None = None,
        workspace: str | os.PathLike[str] | None = None,
    ) -> None:
        splits = [split] if isinstance(split, str) else list(split)
        if unknown := set(splits) - set(SPLITS):
            raise MotorpoolError(f"There is no split {unknown.pop()!r}. Use {', '.join(SPLITS)}.")
        opened = Workspace.open(workspace)
        rows = opened.manifest(manifest)
        self.rows = rows[rows["split"].isin(splits)].reset_index(drop=True)
        self.classes = list(opened.manifest_header(manifest).classes)
        index = {name: at for at, name in enumerate(self.classes)}
        self.targets: list[int] = [index[label] for label in self.rows["label"]]
        self.transform = transform
        self._crops = crops(self.rows)
        self._roots = {name: opened.source_root(name) for name in self.rows["source"].unique()}

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, at: int) -> tuple[Any, int]:
        target = self.targets[at]
        source, path, digest = (self.rows[name].iat[at] for name in ("source", "path", "digest"))
        picture = open_vehicle(self._roots[source] / path, digest, self._crops.get(at % len(self)))
        return self.transform(picture) if self.transform else picture, target
