"""Recipes for manifests of keypoints, and the built-in ones."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from curation import edits
from curation.recipes.recipe import Filter, SplitRule
from manifests.documents import Document
from manifests.keypoints import PLATE_4, VEHICLE_19, KeypointSchema
from manifests.workspace import Workspace

OWN = "own"
THESIS_MIX = {"pascal3d": 2801, "compcars": 898, "prevention": 381}
"""By kind, the vehicles that Corrales Sánchez (2021) annotated."""
PUBLISHED_SIZES = {
    ("pascal3d", "official"): 7791,
    ("pascal3d", "official-imagenet"): 5630,
    ("pascal3d", "official-pascal"): 2161,
}
"""By kind and split, the vehicles in that thesis's Table 5.5."""


class KeypointRecipe(Document):
    level: Literal["keypoints"] = "keypoints"
    sources: tuple[str, ...] = ()
    test_only: tuple[str, ...] = ()
    points: Literal["vehicle-19", "plate-4", "own"] = "vehicle-19"
    """The schema. "own" is the one that all its sources have."""
    approximate: bool = False
    """Whether to take a source's points that are only near one of the 19."""
    min_visible: int = Field(default=1, ge=0)
    keep_splits: bool = True
    """Whether a source that has both sides of its own split keeps them."""
    draw: dict[str, Annotated[int, Field(ge=1)]] = Field(default_factory=dict)
    """Makes it an annotation job: by source or kind of source, how many vehicles to draw."""
    folders: dict[str, str] = Field(default_factory=dict)
    """By source, the only folder of it to take pictures from."""
    official: str | None = None
    """Makes it a published form: every row of this split of its source's, with no edits."""
    filter: Filter = Filter()
    split: SplitRule = SplitRule()

    @property
    def every_source(self) -> list[str]:
        return sorted({*self.sources, *self.test_only})

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if not self.every_source:
            raise ValueError("name at least one source in `sources` or `test_only`")
        if self.filter.min_per_class > 1 or self.filter.max_per_class:
            raise ValueError("keypoints have no classes to put a floor or a cap on; see `draw`")
        if strays := self.folders.keys() - self.every_source:
            raise ValueError(f"`folders` names {min(strays)!r}, which is not among its sources")
        return self


def built_in(workspace: Workspace) -> dict[str, KeypointRecipe]:
    sources = workspace.sources()
    schemas = {name: h.keypoint_schema for name, h in sources.items() if h.keypoint_schema}
    recipes = {}
    for name in schemas:
        recipes[f"{name}-keypoints"] = KeypointRecipe(sources=(name,), points="own")
        for split in sources[name].official:
            recipes[f"{name}-{split}"] = KeypointRecipe(
                sources=(name,), points="own", official=split
            )

    edited = _edited_points(workspace)

    def having(points: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(
            name
            for name in sources
            if any(_gives(schemas.get(name), p) or (name, p) in edited for p in points)
        )

    if members := having(VEHICLE_19.points):
        recipes["keypoints-19"] = KeypointRecipe(sources=members)
    if members := having(PLATE_4.points):
        recipes["plate-corners"] = KeypointRecipe(sources=members, points="plate-4", min_visible=4)
    kinds = {
        n: h.kind for n, h in sources.items() if h.kind in THESIS_MIX and not h.credit.synthetic
    }
    if kinds:
        recipes["annotation-job"] = KeypointRecipe(
            sources=tuple(kinds),
            draw=THESIS_MIX,
            folders={n: "Images/car_imagenet" for n, kind in kinds.items() if kind == "pascal3d"},
            filter=Filter(min_size=48),
        )
    return recipes


def _gives(schema: KeypointSchema | None, point: str) -> bool:
    return schema is not None and bool(schema.giving(point))


def _edited_points(workspace: Workspace) -> set[tuple[str, str]]:
    """Each source and point that an edit names. An id is its source's name, "-" and a hash."""
    return {
        (edit.id.rpartition("-")[0], name)
        for edit in edits.holding(workspace)
        for name in edit.to.get("keypoints") or ()
    }
