"""Choosing Fusion's members, once."""

import json
from itertools import combinations

import pandas as pd

from curation import taxonomy
from curation.recipes.catalogue import datasets
from curation.recipes.recipe import Recipe, never_trained
from manifests.documents import parse, read_toml
from manifests.files import write_text
from manifests.schema import LEVEL_NAMES
from manifests.workspace import Workspace

THESIS_MEMBERS = ("compcars", "frontal103", "vmmrdb")

_RECIPE = """\
# Fusion: the classes that every one of these sources has.
# Change the list to redefine it, or delete both fusion recipes to have it chosen again.
sources = {sources}
level = "{level}"
classes = "shared"
"""


def settle_members(workspace: Workspace) -> str | None:
    """Write whichever Fusion recipe is missing, and return a sentence that says so."""
    files = {level: workspace.recipes / f"fusion-{end}.toml" for level, end in LEVEL_NAMES.items()}
    written = [path for path in files.values() if path.exists()]
    if len(written) == len(files):
        return None
    if written:
        members = parse(Recipe, read_toml(written[0]), written[0]).sources
    elif set(THESIS_MEMBERS) <= (by_kind := datasets(workspace)).keys():
        members = tuple(sorted(by_kind[kind] for kind in THESIS_MEMBERS))
    else:
        members = most_shared(_pictures_by_make(workspace))
    if not members:
        return None
    for level, path in files.items():
        if path not in written:
            sources = json.dumps(members, ensure_ascii=False)
            write_text(path, _RECIPE.format(sources=sources, level=level))
    return f"Fusion's members are {', '.join(members)}, as written in {workspace.recipes}."


def most_shared(pictures: dict[str, dict[str, int]]) -> tuple[str, ...]:
    """The three sources, else the two, that share the most makes, if they share two or more.

    `pictures` counts by source and make, and breaks ties.
    """

    def merit(members: tuple[str, ...]) -> tuple[int, int]:
        shared = set.intersection(*(set(pictures[source]) for source in members))
        return len(shared), sum(pictures[source][make] for source in members for make in shared)

    for size in (3, 2):
        best = max(combinations(sorted(pictures), size), key=merit, default=())
        if best and merit(best)[0] >= 2:
            return best
    return ()


def _pictures_by_make(workspace: Workspace) -> dict[str, dict[str, int]]:
    sources = workspace.sources()
    kinds = {name: header.kind for name, header in sources.items()}
    held_out = never_trained(kinds)
    eligible = [n for n, h in sources.items() if n not in held_out and not h.keypoint_schema]
    if len(eligible) < 2:
        return {}
    vehicles = workspace.vehicles(["source", "raw_label", "year"], eligible)
    named: pd.DataFrame = taxonomy.name_vehicles(
        vehicles, taxonomy.load(workspace.taxonomy_file), kinds
    )
    return {
        str(source): makes.value_counts().to_dict()
        for source, makes in named.groupby("source")["make"]
    }
