"""How a model is trained. With the rows it trains on, this is all that a run's id comes from."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    Field,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from manifests import digests
from manifests.documents import Document, did_you_mean, read_toml, toml_files
from manifests.errors import MotorpoolError

Method = Literal["probe", "finetune"]
Crop = Literal["picture", "box", "unpack"]

_RECIPES = Path(__file__).parent / "recipes"
_PROBE_BACKBONE = "vit_small_patch14_dinov2.lvd142m"
_PROBE_KEYS = ("method", "backbone", "weights", "weights_digest", "size", "seed", "crop")


class Training(Document):
    """The keys of every task: a backbone, and how the loop trains it.

    A key at its default is left out of a run's id, so that a new key renames no run. These
    defaults must therefore never change: the values that people get are in the recipes.
    """

    recipe: str = "plain"
    backbone: str
    weights: str = "pretrained"
    weights_digest: str | None = None
    """Of a weights file; filled in by `pinned`."""
    size: int = Field(default=224, ge=32, le=2048)
    seed: int = Field(default=0, ge=0, lt=2**32)
    frozen: float = Field(default=0, ge=0, lt=1)

    epochs: int = Field(default=1, ge=1, le=100_000)
    batch_size: int = Field(default=32, ge=2)
    start_size: int | None = Field(default=None, ge=32)
    fold_val: bool = False

    optimiser: Literal["adamw", "adam", "sgd", "rmsprop"] = "adamw"
    learning_rate: float | None = Field(default=None, gt=0)
    head_rate: float = Field(default=0, ge=0)
    layer_decay: float = Field(default=1, gt=0, le=1)
    weight_decay: float = Field(default=0, ge=0)
    schedule: Literal["cosine", "constant", "step", "milestones"] = "constant"
    step_epochs: int = Field(default=10, ge=1)
    milestones: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = ()
    """The shares of `epochs` after which the rate falls to a tenth, so a shorter run keeps them."""

    _ONLY_WITH: ClassVar[dict[str, tuple[str, object]]] = {
        "step_epochs": ("schedule", "step"),
        "milestones": ("schedule", "milestones"),
    }
    """Keys that do nothing unless another has this value."""

    @field_validator("milestones", mode="before")
    @classmethod
    def _from_a_command(cls, value: Any) -> Any:
        return value.strip("[]").replace(",", " ").split() if isinstance(value, str) else value

    @property
    def weights_file(self) -> Path | None:
        return None if self.weights in ("pretrained", "random") else Path(self.weights)

    @property
    def identity(self) -> dict[str, Any]:
        """What sets this apart from other configs: a weights file's content, not its place."""
        names = {"recipe", "weights"} if self.weights_file else {"recipe"}
        names |= {k for k, (key, value) in self._ONLY_WITH.items() if getattr(self, key) != value}
        return self.model_dump(exclude=names, exclude_defaults=True)

    def pinned(self, folder: Path) -> Self:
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

    def _in_words(self, details: list[str], usual: Self, *said: str) -> str:
        """The backbone, `details`, and the keys not yet `said` in which it is not `usual`."""
        start = {"pretrained": "", "random": " with random weights"}.get(
            self.weights, f" with weights from {Path(self.weights).name}"
        )
        said += ("backbone", "weights", "weights_digest", "size", "epochs")
        changes = [
            f"{key.replace('_', ' ')} {str(value).lower()}"
            for key, value in self
            if key not in said and value != getattr(usual, key)
        ]
        return f"{self.backbone}{start} ({', '.join(details + changes)})"


class Config(Training):
    """A classifier. `docs/training.md` explains each key."""

    method: Method
    crop: Crop = "picture"
    head: Literal["linear", "cooc", "guided"] = "linear"
    cooc_width: int = Field(default=64, ge=2, le=512)
    guide: str = Field(default="keypoints-19", min_length=1)
    """The keypoint run that guides it, or a manifest on which the `fast` one is trained first."""
    masks: bool = True
    """If not, every branch of a guided head sees the whole picture."""

    head_epochs: int = Field(default=0, ge=0)
    augmentation: Literal["none", "flip", "thesis", "elkerdawy", "fast"] = "none"
    source_balance: float = Field(default=0, ge=0, le=1)

    loss: Literal["cross-entropy", "focal"] = "cross-entropy"
    focal_gamma: float = Field(default=2, ge=0)
    label_smoothing: float = Field(default=0, ge=0, lt=1)
    class_weights: Literal["none", "standard", "log"] = "none"
    normalise_weights: bool = False

    curriculum: Literal["none", "incremental", "progressive"] = "none"
    classes_per_epoch: int = Field(default=10, ge=1)
    class_order: Literal["easy-first", "random", "inverse"] = "easy-first"

    _ONLY_WITH = Training._ONLY_WITH | {
        "cooc_width": ("head", "cooc"),
        "guide": ("head", "guided"),
        "masks": ("head", "guided"),
        "focal_gamma": ("loss", "focal"),
        "classes_per_epoch": ("curriculum", "progressive"),
        "class_order": ("curriculum", "progressive"),
    }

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
            values = recipe(str(values.get("recipe", "plain"))) | values
        inception = str(values["backbone"]).startswith("inception_")
        return {"size": 299} | values if inception else values

    @model_validator(mode="after")
    def _suits_its_head(self) -> Self:
        if self.head == "guided":
            if self.augmentation in ("elkerdawy", "fast") or self.crop == "unpack":
                raise ValueError(
                    "a guided head's masks cannot follow a cut or an unpacking. "
                    "Set augmentation to none, flip or thesis, and crop to picture or box"
                )
            if self.curriculum != "none" or self.head_epochs or self.start_size:
                raise ValueError(
                    "a guided head has its own stages: no curriculum, head_epochs or start_size"
                )
            if self.epochs < 4:
                raise ValueError("a guided head trains in four stages, so needs at least 4 epochs")
        return self

    @model_serializer(mode="wrap")
    def _without_unused_keys(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        unused = FINETUNE_ONLY if self.method == "probe" else ()
        return {key: value for key, value in dump(self).items() if key not in unused}

    def describe(self) -> str:
        if self.method == "probe":
            usual = self.model_validate({"method": "probe"})
            return f"probe of {self._in_words([f'{self.size} px'], usual)}"
        details = [f"{self.size} px", f"{self.recipe} recipe", f"{self.epochs} epochs"]
        unused = () if self.head == "guided" else ("guide", "masks")
        usual = self.model_validate({"recipe": self.recipe})
        return f"fine-tuned {self._in_words(details, usual, *unused)}"


FINETUNE_ONLY = tuple(key for key in Config.model_fields if key not in _PROBE_KEYS)


@cache
def recipes(folder: Path = _RECIPES) -> dict[str, dict[str, Any]]:
    """A task's training recipes: named sets of values for its config."""
    return {path.stem: read_toml(path) for path in toml_files(folder)}


def recipe(name: str, folder: Path = _RECIPES) -> dict[str, Any]:
    if name not in (known := recipes(folder)):
        raise ValueError(f"there is no recipe {name!r}. {did_you_mean(name, [*known])}")
    return known[name]
