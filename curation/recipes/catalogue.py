"""Every recipe of a workspace: the built-in ones, then the user's own on top."""

import re

from curation.recipes import thesis
from curation.recipes.recipe import PublishedForm, Recipe
from manifests.documents import parse, read_toml, toml_files
from manifests.errors import MotorpoolError
from manifests.schema import LEVEL_NAMES
from manifests.workspace import NAME_PATTERN, Workspace


def catalogue(workspace: Workspace) -> dict[str, Recipe | PublishedForm]:
    sources = workspace.sources()
    recipes: dict[str, Recipe | PublishedForm] = {}
    for source, header in sources.items():
        for level, ending in LEVEL_NAMES.items():
            recipes[f"{source}-{ending}"] = Recipe(sources=(source,), level=level)
        for name in header.official:
            recipes[f"{source}-{name}"] = PublishedForm(
                form="official", name=name, sources=(source,), level="source"
            )
    by_kind = datasets(workspace)
    for name, form in thesis.FORMS.items():
        if present := tuple(by_kind[kind] for kind in form.kinds if kind in by_kind):
            recipes[name] = PublishedForm(
                form="thesis", name=name, sources=present, level=form.level
            )
    for path in toml_files(workspace.recipes):
        if not re.fullmatch(NAME_PATTERN, path.stem):
            raise MotorpoolError(f"{path}: rename it, using only letters, digits, '_' and '-'.")
        if isinstance(recipes.get(path.stem), PublishedForm) or path.stem in thesis.FORMS:
            raise MotorpoolError(f"{path}: {path.stem} is a published form. Choose another name.")
        recipes[path.stem] = parse(Recipe, read_toml(path), path)
    return dict(sorted(recipes.items()))


def datasets(workspace: Workspace) -> dict[str, str]:
    """By kind, the source that stands for that dataset: the one named after it, if any is."""
    by_kind: dict[str, str] = {}
    for name, header in workspace.sources().items():
        if not header.credit.synthetic and (header.kind == name or header.kind not in by_kind):
            by_kind[header.kind] = name
    return by_kind
