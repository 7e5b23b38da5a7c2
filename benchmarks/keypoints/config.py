"""How a keypoint model is trained. `docs/keypoint-models.md` explains each key."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, model_validator

from benchmarks.training.config import Training, recipe

RECIPES = Path(__file__).parent / "recipes"


class KeypointConfig(Training):
    task: Literal["keypoints"]
    method: Literal["finetune"] = "finetune"
    start_size: None = None

    height: int | None = Field(default=None, ge=32, le=2048)
    """Of the input, whose width is `size`. By default three quarters of that."""
    margin: float = Field(default=1, ge=1, le=2)
    """How much larger than its box a vehicle is cut out."""

    head: Literal["heatmaps", "dsnt"] = "heatmaps"
    filters: int = Field(default=256, ge=8, le=1024)
    dilations: int = Field(default=0, ge=0, le=3)
    loss: Literal["mse", "softmax"] = "mse"
    sigma: float | None = Field(default=None, ge=0.25, le=16)
    """Of a point's Gaussian, in cells. By default a 32nd of the map's width, and at least one."""
    negatives: bool = False
    """Whether hidden and absent points teach it to answer "not there"."""

    augmentation: Literal["none", "mild", "hard"] = "none"
    rotation: float = Field(default=40, ge=0, le=180)
    scaling: float = Field(default=0.3, ge=0, le=0.5)
    shift: float = Field(default=0, ge=0, le=0.5)

    decoding: Literal["quarter", "unbiased"] = "quarter"
    flip_test: bool = False

    _ONLY_WITH = Training._ONLY_WITH | {
        "filters": ("head", "heatmaps"),
        "loss": ("head", "heatmaps"),
        "negatives": ("head", "heatmaps"),
        "decoding": ("head", "heatmaps"),
        "dilations": ("head", "dsnt"),
    }

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_recipe(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        if values.get("method") == "probe":
            raise ValueError("there is no probe for keypoints. The quickest is `--recipe fast`")
        values = {"task": "keypoints", "recipe": "plain"} | values
        return recipe(str(values["recipe"]), RECIPES) | values

    @property
    def shape(self) -> tuple[int, int]:
        """The input's width and height."""
        return self.size, self.height or self.size * 3 // 4

    @property
    def knows_hidden(self) -> bool:
        """Whether its confidence tells a point that is there from one that is not."""
        return self.negatives and self.head == "heatmaps"

    def describe(self) -> str:
        details = ["{}x{}".format(*self.shape), f"{self.recipe} recipe", f"{self.epochs} epochs"]
        usual = self.model_validate({"recipe": self.recipe})
        name = "DSNT" if self.head == "dsnt" else "SBVPE"
        return f"{name} on {self._in_words(details, usual, 'height', 'head')}"


GUIDE = KeypointConfig.model_validate({"recipe": "fast"})
"""What is trained on a manifest that is named as a classifier's `guide`."""
