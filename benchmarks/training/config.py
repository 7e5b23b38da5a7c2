"""How a model is trained. With the rows it trains on, this is all that a run's id comes from."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, model_validator

from manifests import digests
from manifests.documents import Document
from manifests.errors import MotorpoolError

Method = Literal["probe", "finetune"]

_DEFAULTS: dict[str, dict[str, Any]] = {
    "probe": {"backbone": "vit_small_patch14_dinov2.lvd142m"},
    "finetune": {"backbone": "resnet50.tv_in1k", "epochs": 10, "batch_size": 32},
}
FINETUNE_ONLY = ("epochs", "batch_size", "learning_rate")


class Config(Document):
    method: Method
    backbone: str
    """A timm model's name."""
    weights: str = "pretrained"
    """`pretrained` from the hub, `random`, or a file."""
    weights_digest: str | None = None
    """Of that file; filled in by `pinned`."""
    size: int = Field(default=224, ge=32, le=2048)
    seed: int = Field(default=0, ge=0, lt=2**32)
    epochs: int | None = Field(default=None, ge=1)
    batch_size: int | None = Field(default=None, ge=2)
    learning_rate: float | None = Field(default=None, gt=0)
    """By default, one that suits the backbone."""

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_method(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        method = str(values.get("method", "probe"))
        for key in FINETUNE_ONLY if method == "probe" else ():
            if values.get(key) is not None:
                raise ValueError(f"{key} is for fine-tuning, and this is a probe")
        if method == "probe" and values.get("weights") != "random":
            values = values | {"seed": 0}  # Nothing in it is random, so seeds would be one run.
        return {"method": method} | _DEFAULTS.get(method, {}) | values

    @property
    def weights_file(self) -> Path | None:
        return None if self.weights in ("pretrained", "random") else Path(self.weights)

    @property
    def identity(self) -> dict[str, Any]:
        """What sets this apart from other configs: a weights file's content, not its place."""
        return self.model_dump(
            exclude={"weights"} if self.weights_file else None, exclude_none=True
        )

    def pinned(self, folder: Path) -> "Config":
        """With its weights file, if relative, found in `folder`, and that file's digest."""
        if self.weights_file is None:
            return self
        path = (folder / self.weights_file.expanduser()).resolve()
        if not path.is_file():
            raise MotorpoolError(
                f"{path} is not a file. Weights are a file, `pretrained` or `random`."
            )
        digest = digests.of_bytes(path.read_bytes())
        return self.model_copy(update={"weights": str(path), "weights_digest": digest})

    def describe(self) -> str:
        start = {"pretrained": "", "random": " with random weights"}.get(
            self.weights, f" with weights from {Path(self.weights).name}"
        )
        details = [f"{self.size} px"]
        if self.method == "finetune":
            details += [f"{self.epochs} epochs", f"batches of {self.batch_size}"]
        details += [f"rate {self.learning_rate:g}"] if self.learning_rate else []
        details += [f"seed {self.seed}"] if self.seed else []
        method = "probe of" if self.method == "probe" else "fine-tuned"
        return f"{method} {self.backbone}{start} ({', '.join(details)})"
