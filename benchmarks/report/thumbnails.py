"""Small pictures for the page to hold inside itself."""

import base64
import io
from dataclasses import dataclass, field

from manifests.errors import MotorpoolError
from manifests.pictures import open_picture
from manifests.workspace import Workspace

_SIZE = (176, 132)


@dataclass
class Thumbnails:
    workspace: Workspace
    _made: dict[str, str | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._roots = self.workspace.roots()

    def __call__(self, source: str, path: str, digest: str) -> str | None:
        """A data address, or None if the picture is no longer there as it was ingested."""
        if digest not in self._made:
            try:
                picture = open_picture(self._roots[source] / path, digest, at_least=max(_SIZE))
            except MotorpoolError:
                self._made[digest] = None
            else:
                picture.thumbnail(_SIZE)
                picture.save(data := io.BytesIO(), "JPEG", quality=70)
                encoded = base64.b64encode(data.getvalue()).decode()
                self._made[digest] = f"data:image/jpeg;base64,{encoded}"
        return self._made[digest]
