"""`studies`: those that there are, and what each still needs."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.studies import study as studies
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace


@dataclass(frozen=True)
class Listed:
    name: str
    description: str
    file: Path
    paper: str | None = None
    variants: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    """The manifests that it names and the workspace has not built."""
    error: str | None = None


def listing(workspace: Workspace | None) -> tuple[Listed, ...]:
    """One file that cannot be read hides no other."""
    built, found = workspace.manifest_names() if workspace else [], []
    for name, path in studies.files(workspace).items():
        try:
            study = studies.read(path)
        except MotorpoolError as error:
            found.append(Listed(name, "", path, error=str(error)))
            continue
        named = (n.partition(":")[0] for v in study.variants for n in (*v.train, *(v.test or ())))
        missing = [n for n in dict.fromkeys(named) if "*" not in n and n not in built]
        found.append(
            Listed(
                name=name,
                description=study.description,
                file=path,
                paper=study.paper.title if study.paper else None,
                variants=tuple(variant.name for variant in study.variant),
                missing=() if study.otherwise else tuple(missing),
            )
        )
    return tuple(found)
