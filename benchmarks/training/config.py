"""How a model is trained. With the rows it trains on, this is all that a run's id comes from."""

from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from manifests import digests
from manifests.documents import Document, did_you_mean, read_toml, toml_files
from manifests.errors import MotorpoolError

Method = Literal["probe", "finetune"]
Crop = Literal["picture", "box", "unpack"]

_PROBE_BACKBONE = "vit_small_patch14_dinov2.lvd142m"
_PROBE_KEYS = ("method", "backbone", "weights", "weights_digest", "size", "seed", "crop")
_ONLY_WITH = {
    "cooc_width": ("head", "cooc"),
    "step_epochs": ("schedule", "step"),
    "focal_gamma": ("loss", "focal"),
    "classes_per_epoch": ("curriculum", "progressive"),
    "class_order": ("curriculum", "progressive"),
}


class Config(Document):
    """`docs/training.md` explains each key.

    A key at its default here is left out of a run's id, so that a new key renames no run. These
    defaults must therefore never change: the values that people get are in `recipes/`.
    """

    method: Method
    recipe: str = "plain"
    backbone: str
    weights: str = "pretrained"
    weights_digest: str | None = None
    """Of a weights file; filled in by `pinned`."""
    size: int = Field(default=224, ge=32, le=2048)
    seed: int = Field(default=0, ge=0, lt=2**32)
    crop: Crop = "picture"

    head: Literal["linear", "cooc"] = "linear"
    cooc_width: int = Field(default=64, ge=2, le=512)
    frozen: float = Field(default=0, ge=0, lt=1)

    epochs: int = Field(default=1, ge=1, le=100_000)
    head_epochs: int = Field(default=0, ge=0)
    batch_size: int = Field(default=32, ge=2)
    start_size: int | None = Field(default=None, ge=32)
    augmentation: Literal["none", "flip", "thesis", "elkerdawy", "fast"] = "none"
    source_balance: float = Field(default=0, ge=0, le=1)
    fold_val: bool = False

    optimiser: Literal["adamw", "adam", "sgd"] = "adamw"
    learning_rate: float | None = Field(default=None, gt=0)
    head_rate: float = Field(default=0, ge=0)
    layer_decay: float = Field(default=1, gt=0, le=1)
    weight_decay: float = Field(default=0, ge=0)
    schedule: Literal["cosine", "constant", "step"] = "constant"
    step_epochs: int = Field(default=10, ge=1)

    loss: Literal["cross-entropy", "focal"] = "cross-entropy"
    focal_gamma: float = Field(default=2, ge=0)
    label_smoothing: float = Field(default=0, ge=0, lt=1)
    class_weights: Literal["none", "standard", "log"] = "none"
    normalise_weights: bool = False

    curriculum: Literal["none", "incremental", "progressive"] = "none"
    classes_per_epoch: int = Field(default=10, ge=1)
    class_order: Literal["easy-first", "random", "inverse"] = "easy-first"

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_recipe(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        values = {"method": "finetune" if "recipe" in values else "probe"} | values
        if values["method"] == "probe":
            for key in FINETUNE_ONLY:
                if key in values:
                    raise ValueError(f"{key} is for fine-tuning, and this is a probe")
            if values.get("weights") != "random":
                values["seed"] = 0  # Nothing in it is random, so seeds would be one run.
            values = {"backbone": _PROBE_BACKBONE} | values
        else:
            name = str(values.get("recipe", "plain"))
            if name not in recipes():
                raise ValueError(f"there is no recipe {name!r}. {did_you_mean(name, [*recipes()])}")
            values = recipes()[name] | values
        inception = str(values["backbone"]).startswith("inception_")
        return {"size": 299} | values if inception else values

    @model_serializer(mode="wrap")
    def _without_unused_keys(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        unused = FINETUNE_ONLY if self.method == "probe" else ()
        return {key: value for key, value in dump(self).items() if key not in unused}

    @property
    def weights_file(self) -> Path | None:
        return None if self.weights in ("pretrained", "random") else Path(self.weights)

    @property
    def identity(self) -> dict[str, Any]:
        """What sets this apart from other configs: a weights file's content, not its place."""
        names = {"recipe", "weights"} if self.weights_file else {"recipe"}
        names |= {
            key for key, (other, value) in _ONLY_WITH.items() if getattr(self, other) != value
        }
        return self.model_dump(exclude=names, exclude_defaults=True)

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
            details += [f"{self.recipe} recipe", f"{self.epochs} epochs"]
        said = {"backbone", "weights", "weights_digest", "size", "epochs"}
        basis = {"method": "probe"} if self.method == "probe" else {"recipe": self.recipe}
        usual = Config.model_validate(basis)
        details += [
            f"{key.replace('_', ' ')} {str(value).lower()}"
            for key, value in self
            if key not in said and value != getattr(usual, key)
        ]
        method = "probe of" if self.method == "probe" else "fine-tuned"
        return f"{method} {self.backbone}{start} ({', '.join(details)})"


FINETUNE_ONLY = tuple(key for key in Config.model_fields if key not in _PROBE_KEYS)


@cache
def recipes() -> dict[str, dict[str, Any]]:
    """The training recipes: named sets of values for `Config`."""
    return {path.stem: read_toml(path) for path in toml_files(Path(__file__).parent / "recipes")}
