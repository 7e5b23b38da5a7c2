"""Every recipe of a workspace: the built-in ones, then the user's own on top."""

import re
from collections.abc import Mapping
from pathlib import Path

from curation.keypoints import recipes as keypoints
from curation.keypoints.recipes import KeypointRecipe
from curation.recipes import thesis
from curation.recipes.recipe import PREVENTION, Filter, PublishedForm, Recipe, never_trained
from manifests.documents import parse, read_toml, toml_files
from manifests.errors import MotorpoolError
from manifests.headers import SourceHeader
from manifests.schema import LEVEL_NAMES
from manifests.workspace import NAME_PATTERN, VIDEO_KINDS, Workspace

AnyRecipe = Recipe | PublishedForm | KeypointRecipe

# A tracker follows vehicles to the horizon. This is where COCO's small objects end.
_VIDEO = Filter(min_size=32)
_TEST_SETS = [f"{PREVENTION}-{ending}" for ending in LEVEL_NAMES.values()]


def is_published(recipe: AnyRecipe) -> bool:
    if isinstance(recipe, KeypointRecipe):
        return recipe.official is not None
    return isinstance(recipe, PublishedForm)


def catalogue(workspace: Workspace) -> dict[str, AnyRecipe]:
    sources = workspace.sources()
    held_out = never_trained({name: header.kind for name, header in sources.items()})
    recipes: dict[str, AnyRecipe] = {**_of_sources(sources, held_out)}
    by_kind = datasets(workspace)
    for name, form in thesis.FORMS.items():
        if present := tuple(by_kind[kind] for kind in form.kinds if kind in by_kind):
            recipes[name] = PublishedForm(
                form="thesis", name=name, sources=present, level=form.level
            )
    recipes |= keypoints.built_in(workspace)
    for path in toml_files(workspace.recipes):
        if not re.fullmatch(NAME_PATTERN, path.stem):
            raise MotorpoolError(f"{path}: rename it, using only letters, digits, '_' and '-'.")
        taken = recipes.get(path.stem)
        official = isinstance(taken, KeypointRecipe) and taken.official
        if official or isinstance(taken, PublishedForm) or path.stem in thesis.FORMS:
            raise MotorpoolError(f"{path}: {path.stem} is a published form. Choose another name.")
        recipes[path.stem] = _own(path, held_out)
    return dict(sorted(recipes.items()))


def _of_sources(
    sources: Mapping[str, SourceHeader], held_out: list[str]
) -> dict[str, Recipe | PublishedForm]:
    recipes: dict[str, Recipe | PublishedForm] = {}
    real = [name for name in held_out if not sources[name].credit.synthetic]
    test_set = tuple(real or held_out)
    for source, header in sources.items():
        if header.keypoint_schema:
            continue
        wanted = _VIDEO if header.kind in VIDEO_KINDS else Filter()
        for level, ending in LEVEL_NAMES.items():
            if source in test_set:
                recipe = Recipe(test_only=test_set, level=level, filter=_VIDEO)
                recipes[f"{PREVENTION}-{ending}"] = recipe
            elif source in held_out:
                recipe = Recipe(test_only=(source,), level=level, filter=wanted)
                recipes.setdefault(f"{source}-{ending}", recipe)
            else:
                recipes[f"{source}-{ending}"] = Recipe(
                    sources=(source,), level=level, filter=wanted
                )
        for name in () if source in held_out else header.official:
            recipes[f"{source}-{name}"] = PublishedForm(
                form="official", name=name, sources=(source,), level="source"
            )
    return recipes


def _own(path: Path, held_out: list[str]) -> Recipe | KeypointRecipe:
    values = read_toml(path)
    if values.get("level") == "keypoints":
        if path.stem in _TEST_SETS:
            raise MotorpoolError(f"{path}: {path.stem} is a test set of classes. Rename it.")
        return parse(KeypointRecipe, values, path)
    recipe = parse(Recipe, values, path)
    trained = set(recipe.sources) - set(recipe.test_only)
    if refused := trained if path.stem in _TEST_SETS else trained & set(held_out):
        raise MotorpoolError(
            f"{path}: the PREVENTION test set is never trained on.\n"
            f"Move {min(refused)} from `sources` to `test_only`."
        )
    return recipe


def datasets(workspace: Workspace) -> dict[str, str]:
    """By kind, the source that stands for that dataset: the one named after it, if any is."""
    by_kind: dict[str, str] = {}
    for name, header in workspace.sources().items():
        if not header.credit.synthetic and (header.kind == name or header.kind not in by_kind):
            by_kind[header.kind] = name
    return by_kind
