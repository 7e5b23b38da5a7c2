"""The schema of a file that could hold anyone's points, and the order that they come in."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curation.sources.listing import Folder
from curation.sources.records import Metadata, Note, Record
from manifests.documents import Document, did_you_mean, parse, read_toml
from manifests.errors import MotorpoolError
from manifests.keypoints import MAX_POINTS, SCHEMAS, VEHICLE_19, KeypointSchema, Point, schema_of

FILE = "keypoints.toml"
_KNOWN = {name for schema in SCHEMAS.values() for name in schema.points}


class _Names(Document):
    points: str | tuple[str, ...]
    """The names of the annotations' points in their order, or a shipped schema's name."""


@dataclass(frozen=True)
class Naming:
    schema: KeypointSchema
    order: tuple[int, ...]
    """For each of the schema's points, its place in the file."""

    def arranged(self, points: Sequence[Point]) -> tuple[Point, ...]:
        return tuple(points[at] for at in self.order)

    def like(self, first: "Naming", file: Path) -> "Naming":
        """This file's order for the schema of the download's `first`."""
        ours, theirs = self.schema.points, first.schema.points
        if odd := set(ours) ^ set(theirs):
            raise MotorpoolError(
                f"{file} does not have the same points as the download's other annotations: only "
                f"one has {min(odd)!r}.\nIngest them as two downloads."
            )
        return Naming(first.schema, tuple(self.order[ours.index(name)] for name in theirs))


def name(
    root: Folder,
    file: Path,
    names: Sequence[str],
    edges: Sequence[Sequence[int]] = (),
    swaps: Sequence[Sequence[int]] = (),
    sigmas: Sequence[float] = (),
) -> Naming:
    """From what `file` says, by 0-based index. A shipped schema's own facts come first."""
    names = [_spelt(each) for each in _renamed(root, file, names)]
    if not 0 < len(set(names)) == len(names) <= MAX_POINTS:
        raise MotorpoolError(
            f"{file} must name 1 to {MAX_POINTS:,} points, each once.\n"
            f"Correct it, or list their names in {root.path / FILE}."
        )
    schema = schema_of(names)
    if schema.name not in SCHEMAS:

        def pairs(indices: Sequence[Sequence[int]]) -> list[list[str]]:
            inside = (p for p in indices if len(p) == 2 and 0 <= min(p) < max(p) < len(names))
            return [[names[a], names[b]] for a, b in inside]

        given: dict[str, Any] = {"lines": pairs(edges), "swaps": pairs(swaps), "sigmas": sigmas}
        values = schema.model_dump() | {key: value for key, value in given.items() if value}
        schema = parse(KeypointSchema, values, file)
    return Naming(schema, tuple(names.index(each) for each in schema.points))


def records(root: Folder, schema: KeypointSchema) -> Iterator[Record]:
    yield schema
    if root.has(FILE):
        yield Metadata(FILE)
    advice = f"Name them in {root.path / FILE}."
    if not any(schema.giving(each) for each in VEHICLE_19.points):
        yield Note(f"None of its points is one of the 19, so it is not in keypoints-19. {advice}")
    if not schema.flip_pairs and len(schema.points) > 1:
        yield Note(f"No two of its points are a left and a right, so none swap in a flip. {advice}")


def _renamed(root: Folder, file: Path, names: Sequence[str]) -> Sequence[str]:
    if not root.has(FILE):
        return names
    path = root.path / FILE
    given = parse(_Names, read_toml(path), path).points
    if isinstance(given, str):
        if given not in SCHEMAS:
            raise MotorpoolError(
                f"{path}: no schema is {given!r}. {did_you_mean(given, [*SCHEMAS])}"
            )
        given = SCHEMAS[given].points
    if len(given) != len(names):
        raise MotorpoolError(f"{path} names {len(given)} points, but {file} has {len(names)}.")
    return given


def _spelt(name: str) -> str:
    plain = re.sub(r"[\s-]+", "_", name.strip()).lower()
    return plain if plain in _KNOWN else name
