"""The keys of a study's TOML file. `docs/studies.md` explains each."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from benchmarks.studies import tasks
from manifests.documents import Document, did_you_mean

MOST_SEEDS = 100


class Published(BaseModel):
    """One cell of a paper's table. Its other keys are measures, as the paper prints them."""

    model_config = ConfigDict(frozen=True, extra="allow", allow_inf_nan=False)

    __pydantic_extra__: dict[str, Annotated[float, Field(ge=0)]]
    train: str | None = None
    """Needed unless just one is trained on."""
    test: str | None = None
    """By default, the one test set or else what is trained on."""


class Paper(Document):
    title: str
    classes: dict[str, int] = Field(default_factory=dict)
    """By manifest, how many the paper had."""
    notes: tuple[str, ...] = ()
    """How the study differs from the paper's experiment, whatever it is run on."""


class Quoted(Document):
    """Figures that a paper lists beside its own, of a method that is not run here."""

    name: str
    published: tuple[Published, ...]


class Variant(Document):
    """One way to train. What it leaves unsaid is as the study has it."""

    name: str
    task: tasks.Name | None = None
    train: tuple[str, ...] = ()
    test: tuple[str, ...] | None = None
    model: dict[str, Any] = Field(default_factory=dict)
    against: str | None = None
    """An earlier variant, with which it is compared class by class."""
    published: tuple[Published, ...] = ()


class Study(Document):
    """`train` and `test` hold `MANIFEST` or `MANIFEST:SOURCE`, in which `*` matches anything."""

    name: str
    description: str = ""
    task: tasks.Name = "classes"
    train: tuple[str, ...] = ()
    otherwise: tuple[str, ...] = ()
    """What to train on at a level where `train` finds nothing."""
    test: tuple[str, ...] | None = None
    """By default, what is trained on."""
    cross: bool = True
    """If not, and with no `test`, each run is tested only on what it trained on."""
    outside: bool = False
    """Whether to test also on each source that no run trains on."""
    seeds: int = Field(default=1, ge=1, le=MOST_SEEDS)
    model: dict[str, Any] = Field(default_factory=dict)
    paper: Paper | None = None
    published: tuple[Published, ...] = ()
    variant: tuple[Variant, ...] = ()
    quoted: tuple[Quoted, ...] = ()

    @property
    def variants(self) -> tuple[Variant, ...]:
        """Each with all that it takes from the study. A study that lists none has one, unnamed."""
        whole = []
        for own in self.variant or (Variant(name="", published=self.published),):
            train, task = own.train or self.train, own.task or self.task
            test = self.test if own.test is None else own.test
            model = (self.model if task == self.task else {}) | own.model
            published = tuple(_placed(each, train, test) for each in own.published)
            keys = {"task": task, "train": train, "test": test, "model": model}
            whole.append(own.model_copy(update=keys | {"published": published}))
        return tuple(whole)

    @property
    def quotations(self) -> list[tuple[str, Published]]:
        return [
            (quoted.name, _placed(each, self.train, self.test))
            for quoted in self.quoted
            for each in quoted.published
        ]

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if self.published and self.variant:
            raise ValueError("published: in a study with variants, each variant has its own")
        names: list[str] = []
        for variant in self.variants:
            if not variant.train:
                raise ValueError('train: name what to train on, as in train = ["fusion-makers"]')
            if variant.name in names:
                raise ValueError(f"two variants are named {variant.name!r}")
            if variant.against is not None and variant.against not in names:
                advice = did_you_mean(variant.against, names)
                raise ValueError(f"against: no earlier variant is {variant.against!r}. {advice}")
            names.append(variant.name)
            for each in variant.published:
                _check(each, variant.task or self.task)
        for _, each in self.quotations:
            _check(each, self.task)
        return self


def _placed(cell: Published, train: tuple[str, ...], test: tuple[str, ...] | None) -> Published:
    tested = cell.test or _only(test or ())
    trained = cell.train or _only(train)
    return cell.model_copy(update={"train": trained, "test": tested or trained})


def _only(names: tuple[str, ...]) -> str | None:
    return names[0] if len(names) == 1 and "*" not in names[0] else None


def _check(cell: Published, task: tasks.Name) -> None:
    if cell.train is None:
        raise ValueError("published: say which manifest each was trained on, with `train`")
    measures = tasks.named(task).cell.MEASURES
    for key, value in (cell.model_extra or {}).items():
        if key not in measures:
            raise ValueError(
                f"published: unknown measure {key!r}. {did_you_mean(key, [*measures])}"
            )
        if measures[key].share and value > 100:
            raise ValueError(f"published: {key} is {value}, and should be a percentage")
