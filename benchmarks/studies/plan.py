"""From a study's patterns to its grids: one for each level, since only those can share classes."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import get_args

from benchmarks.data.parts import Part, Parts
from benchmarks.studies.study import Study
from benchmarks.training.train import untrainable
from manifests.errors import MotorpoolError
from manifests.schema import LEVEL_NAMES, Level


@dataclass(frozen=True)
class Grid:
    level: Level
    train: tuple[Part, ...]
    test: tuple[Part, ...]


def plan(study: Study, parts: Parts) -> tuple[list[Grid], list[str]]:
    """The grids, and a sentence for each match that cannot be trained or tested on."""
    strict = not study.otherwise
    first, tests = _matches(study.train, parts, strict), _matches(study.test or (), parts, True)
    patterns = (*(study.train if strict else ()), *(study.test or ()))
    notes = [f"{p} matches nothing." for p in patterns if not _matches((p,), parts, False)]
    grids = []
    for level in get_args(Level):
        chosen = [part for part in first if part.header.level == level]
        if not chosen:
            chosen = [p for p in _matches(study.otherwise, parts, False) if p.header.level == level]
            if chosen:
                notes.append(
                    f"What the study {study.name} names for {level}s was not built, so it trains "
                    f"on {', '.join(part.name for part in chosen)} instead."
                )
        notes += [reason for part in chosen if (reason := untrainable(part))]
        train = [part for part in chosen if not untrainable(part)]
        if not train:
            continue
        test = chosen if study.test is None else [p for p in tests if p.header.level == level]
        if tests and not test:
            raise MotorpoolError(
                f"The study {study.name} trains on {train[0].name} and tests on {tests[0].name}, "
                "which are of different levels.\nGive it a test set of each level that it trains."
            )
        if study.outside and level in LEVEL_NAMES:
            inside = {source for part in chosen for source in part.rows["source"].unique()}
            others = [
                f"{s}-{LEVEL_NAMES[level]}" for s in parts.workspace.roots() if s not in inside
            ]
            test = test + _matches(tuple(others), parts, False)
        test = list({part.name: part for part in test}.values())
        notes += [f"{part.name} has no test rows." for part in test if part.test.empty]
        grids.append(Grid(level, tuple(train), tuple(p for p in test if not p.test.empty)))
    return grids, notes


def _matches(patterns: tuple[str, ...], parts: Parts, strict: bool) -> list[Part]:
    """If `strict`, a name without `*` that matches nothing is an error."""
    names: list[str] = []
    for pattern in patterns:
        manifests, _, sources = pattern.partition(":")
        found = [m for m in parts.workspace.manifest_names() if fnmatchcase(m, manifests)]
        if strict and not found and "*" not in manifests:
            found = [parts[manifests].name]
        if sources:
            members = [(m, source) for m in found for source in parts[m].header.credits]
            found = [f"{m}:{source}" for m, source in members if fnmatchcase(source, sources)]
        names += found or ([pattern] if strict and "*" not in pattern else [])
    return [parts[name] for name in dict.fromkeys(names)]
