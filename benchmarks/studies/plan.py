"""From a study's patterns to its grids: one for each level, since only those can share classes."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import get_args

from benchmarks.data.parts import Part, Parts
from benchmarks.studies import tasks
from benchmarks.studies.form import Variant
from benchmarks.studies.study import Request
from benchmarks.training.runs import AnyConfig, Run
from manifests.errors import MotorpoolError
from manifests.schema import LEVEL_NAMES, Level

_IN_EVERY_MATRIX = tuple(f"prevention-{ending}" for ending in LEVEL_NAMES.values())


@dataclass(frozen=True)
class Planned:
    """One run of a study, and what it is tested on."""

    variant: Variant
    seed: int | None
    """None in a study of one seed."""
    config: AnyConfig
    part: Part
    run: Run
    tests: tuple[Part, ...]


@dataclass(frozen=True)
class Grid:
    level: Level
    rows: tuple[Planned, ...]

    @property
    def task(self) -> tasks.Task:
        return tasks.of(self.level)

    @property
    def tests(self) -> tuple[Part, ...]:
        return tuple({test.name: test for row in self.rows for test in row.tests}.values())


def plan(request: Request, parts: Parts) -> tuple[list[Grid], list[str]]:
    """The grids, and a sentence for each thing that cannot be trained or tested on."""
    planner = _Planner(request, parts)
    rows = [row for variant in request.variants for row in planner.rows(variant)]
    if planner.absent and not rows:
        raise MotorpoolError(
            f"The study {request.study.name} needs {', '.join(planner.absent)}, which "
            f"{parts.workspace.root} does not have.\nIngest what is missing, or point the study at "
            f"another manifest with `--on {next(iter(planner.absent))}=MANIFEST`."
        )
    notes = [f"{name} is not built, so its runs and cells are left out." for name in planner.absent]
    for variant in request.study.variants:
        if variant.name in request.unsuited and planner.has_task(variant):
            notes.append(f"{variant.name} is left out. {request.unsuited[variant.name]}")
    grids = [
        Grid(level, chosen)
        for level in get_args(Level)
        if (chosen := tuple(row for row in rows if row.part.header.level == level))
    ]
    return grids, list(dict.fromkeys(notes + planner.notes))


class _Planner:
    def __init__(self, request: Request, parts: Parts) -> None:
        self.request, self.study, self.parts = request, request.study, parts
        self.built = parts.workspace.manifest_names()
        self.notes: list[str] = []
        self.absent: dict[str, None] = {}
        """What a paper's study names and the workspace lacks, in order."""

    def rows(self, variant: Variant) -> list[Planned]:
        strict = not self.study.otherwise or bool(self.request.on)
        first, tests = self._named(variant, variant.train, strict), None
        if variant.test is not None:
            tests = self._named(variant, variant.test, True)
            if variant.test and not tests and self.absent:
                return []
        rows = []
        for level in get_args(Level):
            if tasks.name_of(level) == variant.task:
                train, test = self._at_level(level, first, tests)
                for part in train:
                    apart = () if self.study.cross or tests else {*(p.name for p in train)}
                    own = tuple(t for t in test if t is part or t.name not in apart)
                    if own or not apart:
                        rows += self._seeded(variant, part, own)
        return rows

    def has_task(self, variant: Variant) -> bool:
        levels = (self.parts.workspace.manifest_header(name).level for name in self.built)
        return any(tasks.name_of(level) == variant.task for level in levels)

    def _at_level(
        self, level: Level, first: list[Part], tests: list[Part] | None
    ) -> tuple[list[Part], tuple[Part, ...]]:
        def here(parts: list[Part]) -> list[Part]:
            return [part for part in parts if part.header.level == level]

        always = here(self.matches(_IN_EVERY_MATRIX, False))
        if instead := tuple(self.request.on[n] for n in _IN_EVERY_MATRIX if n in self.request.on):
            always = here(self.matches(instead, True)) or always
        chosen = here(first)
        if not chosen and not self.request.on:
            chosen = here(self.matches(self.study.otherwise, False))
            if others := [part.name for part in chosen if part.name not in _IN_EVERY_MATRIX]:
                self.notes.append(
                    f"What the study {self.study.name} names for {level}s was not built, so it "
                    f"trains on {', '.join(others)} instead."
                )
        if not chosen:
            return [], ()
        reasons = {part.name: tasks.of(level).untrainable(part) for part in chosen}
        train = [part for part in chosen if not reasons[part.name]]
        self.notes += [
            why for name, why in reasons.items() if why and not (train and name in _IN_EVERY_MATRIX)
        ]
        if not train:
            return [], ()
        test = chosen if tests is None else here(tests)
        if tests and not test:
            raise MotorpoolError(
                f"The study {self.study.name} trains on {train[0].name} and tests on "
                f"{tests[0].name}, which are of different levels.\n"
                "Give it a test set of each level that it trains."
            )
        if self.study.outside and level in LEVEL_NAMES:
            inside = {source for part in chosen for source in part.rows["source"].unique()}
            sources = [s for s in self.parts.workspace.roots() if s not in inside]
            test = test + self.matches(tuple(f"{s}-{LEVEL_NAMES[level]}" for s in sources), False)
        test = [part for part in test if part.name not in _IN_EVERY_MATRIX] + always
        test = list({part.name: part for part in test}.values())
        self.notes += [f"{part.name} has no test rows." for part in test if part.test.empty]
        return train, tuple(part for part in test if not part.test.empty)

    def _seeded(self, variant: Variant, part: Part, tests: tuple[Part, ...]) -> list[Planned]:
        model, count = self.request.models[variant.name], self.request.seeds or self.study.seeds
        runs: dict[Run, AnyConfig] = {}
        for seed in range(model.seed, model.seed + count):
            config = model.model_validate(model.model_dump() | {"seed": seed % 2**32})
            runs.setdefault(Run.of(self.parts.workspace, config, part), config)
        if len(runs) < count:
            self.notes.append("Nothing in a probe is random, so its seeds are one run.")
        return [
            Planned(variant, config.seed if len(runs) > 1 else None, config, part, run, tests)
            for run, config in runs.items()
        ]

    def _named(self, variant: Variant, patterns: tuple[str, ...], strict: bool) -> list[Part]:
        """The matches of the variant's task. A paper's study goes on without what it lacks."""
        found: dict[str, Part] = {}
        for pattern in patterns:
            for name in self._pointed(pattern):
                if self.study.paper and name == pattern and not self.matches((name,), False):
                    manifest = name.partition(":")[0]
                    self.absent[name if manifest in self.built else manifest] = None
                    continue
                if not (matches := self.matches((name,), strict)) and strict:
                    self.notes.append(f"{name} matches nothing.")
                for part in matches:
                    if (task := tasks.name_of(part.header.level)) == variant.task:
                        found[part.name] = part
                    elif "*" not in name and len({v.task for v in self.request.variants}) == 1:
                        raise MotorpoolError(
                            f"The study {self.study.name} is about {variant.task}, and {name} has "
                            f'{task}.\nName another manifest, or give the study task = "{task}".'
                        )
        return list(found.values())

    def _pointed(self, pattern: str) -> list[str]:
        """A pattern of sources also covers each that was pointed somewhere by name."""
        named = [new for old, new in self.request.on.items() if fnmatchcase(old, pattern)]
        whole = self.request.pointed(pattern)
        several = pattern.endswith(":*") and pattern not in self.request.on
        if several and whole.count(":") > 1:
            return named
        return [whole, *named] if several else [whole]

    def matches(self, patterns: tuple[str, ...], strict: bool) -> list[Part]:
        """If `strict`, a name without `*` that matches nothing is an error."""
        names: list[str] = []
        for pattern in patterns:
            manifests, _, sources = pattern.partition(":")
            found = [m for m in self.built if fnmatchcase(m, manifests)]
            if strict and not found and "*" not in manifests:
                found = [self.parts[manifests].name]
            if sources:
                members = [(m, source) for m in found for source in self.parts[m].header.credits]
                found = [f"{m}:{source}" for m, source in members if fnmatchcase(source, sources)]
            names += found or ([pattern] if strict and "*" not in pattern else [])
        return [self.parts[name] for name in dict.fromkeys(names)]
