"""Following a recipe: from the pool to a manifest's rows, with a reason for each one left out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curation.edits import labelling
from curation.recipes import splits, trips
from curation.recipes.pool import Pool
from curation.recipes.recipe import Filter, Recipe, never_trained
from manifests.errors import MotorpoolError
from manifests.headers import Labelling, PublishedCount
from manifests.schema import CONFLICT, LEVEL_NAMES, UNKNOWN, Level

DISPUTED = "disputed"
_TOO_SMALL = "filtered by size"


@dataclass(frozen=True)
class Selection:
    rows: pd.DataFrame
    """Every row of the recipe's sources, with `label`, `split` and, if left out, `reason`."""
    partial: tuple[str, ...] = ()
    counts: tuple[PublishedCount, ...] = ()
    labelling: Labelling | None = None
    suggestions: int = 0
    """Rows kept whose class a person took from a model."""


class Sieve:
    """Keeps the first reason for which each row was left out."""

    def __init__(self, size: int) -> None:
        self.codes = np.full(size, -1)
        self.reasons: list[str] = []

    @property
    def kept(self) -> np.ndarray:
        return self.codes < 0

    def drop(self, which: pd.Series | np.ndarray, reason: str) -> None:
        self.codes[np.asarray(which, bool) & self.kept] = len(self.reasons)
        self.reasons.append(reason)

    def drop_each(self, reasons: pd.Series) -> None:
        for reason in reasons.dropna().unique():
            self.drop(reasons == reason, reason)

    def column(self) -> pd.api.extensions.ExtensionArray:
        return pd.array(self.reasons, dtype="str").take(self.codes, allow_fill=True)


def select(name: str, recipe: Recipe, pool: Pool) -> Selection:
    everything = pool.under(recipe.agreement)
    inside = everything["source"].isin(recipe.every_source).to_numpy()
    rows = _part(everything, inside)
    labels = _labels(rows, recipe.level, qualified=len(recipe.every_source) > 1)
    held_out = everything["source"].isin([*recipe.test_only, *never_trained(pool.kinds)]).to_numpy()
    test_only = held_out[inside]
    trip = trips.of(everything, pool.kinds)
    unit = _first_of_split_unit(name, recipe, everything, trip)
    split = splits.assign(everything["key"].to_numpy()[unit[inside]], pool.seed, recipe.split)
    trained = trips.always_trained(trip, everything["source"], unit, recipe.split)[inside]
    split = split.set_axis(rows.index).mask(trained, "train").mask(test_only, "test")
    filmed = rows["frame"].notna().to_numpy()

    sieve = Sieve(len(rows))
    sieve.drop(rows["excluded"], "excluded by an edit")
    sieve.drop(rows["disputed"], DISPUTED)
    sieve.drop_each(rows["flag"])
    if filmed.any():
        # Before the labels, so that "no label" counts only the vehicles worth labelling.
        sieve.drop(filmed & _too_small(rows, recipe.filter), _TOO_SMALL)
    sieve.drop_each(rows["no_make"])
    if recipe.level == "model":
        sieve.drop_each(rows["no_model"])
    unlabelled = rows["raw_label"].isna() & (rows["make"].isna() | (recipe.level == "source"))
    sieve.drop(labels.isna() & unlabelled, "no label")
    sieve.drop(labels.isna() & rows["make"].isna(), UNKNOWN)
    sieve.drop(labels.isna(), "no model")
    if recipe.level == "source":
        sieve.drop(_renamed(rows, "source"), "its source's class was corrected")
    sieve.drop(rows["copy_at"].isin(_conflicts(everything, recipe.level)), CONFLICT)
    apply_filter(sieve, rows, recipe.filter)
    if held_out.any():
        tested = np.isin(unit[inside], unit[held_out])
        sieve.drop(tested & (split != "test"), "grouped with a test-only row")
    sieve.drop(_lesser_copies(rows, sieve.kept, test_only), "a better copy is kept")
    classes = pd.factorize(labels)[0]
    if recipe.filter.one_per_vehicle and filmed.any():
        lesser = _lesser_tracks(rows, sieve.kept & filmed, classes)
        sieve.drop(lesser, "another track of the vehicle is kept")
    _choose_classes(sieve, rows, classes, test_only, recipe, pool.seed)
    rows = rows.assign(label=labels, split=split, reason=sieve.column())
    return Selection(
        with_edit_columns(rows, recipe.level),
        labelling=labelling.summary(pool.verdicts, rows, recipe.agreement),
        suggestions=int(rows["suggested"].to_numpy()[sieve.kept].sum()),
    )


def with_edit_columns(rows: pd.DataFrame, level: Level = "keypoints") -> pd.DataFrame:
    """Add `relabelled` and `label_before`, and keep the prompt only where it led to a change."""
    relabelled = (rows["excluded"] | rows["disputed"] | rows["reframed"]).to_numpy()
    if level != "keypoints":
        # To label a video's vehicle corrects nothing, unless a model had a hand in it.
        first = rows["frame"].notna() & rows["make_before"].isna() & rows["prompt_run"].isna()
        relabelled = relabelled | (_renamed(rows, level) & ~first.to_numpy())
    at = np.where(relabelled, np.cumsum(relabelled) - 1, -1)
    wanted = ["make_before", "model_before", "label", "prompt_queue", "prompt_run"]
    changed = rows.loc[relabelled, wanted]
    if level in LEVEL_NAMES:
        before = changed.rename(columns={"make_before": "make", "model_before": "model"})
        changed["label"] = _labels(before, level, qualified=False)
    return rows.assign(
        relabelled=relabelled,
        label_before=changed["label"].array.take(at, allow_fill=True),
        prompt_queue=changed["prompt_queue"].array.take(at, allow_fill=True),
        prompt_run=changed["prompt_run"].array.take(at, allow_fill=True),
    )


def _part(rows: pd.DataFrame, inside: np.ndarray) -> pd.DataFrame:
    """`rows[inside]`. One source's rows lie together, and a slice of them copies nothing."""
    at = np.flatnonzero(inside)
    together = len(at) and at[-1] - at[0] + 1 == len(at)
    return rows.iloc[at[0] : at[-1] + 1] if together else rows[inside]


def _renamed(rows: pd.DataFrame, level: Level) -> np.ndarray:
    """Whether edits changed each row's make or, below that level, its make or model."""
    edited = rows["edited"].to_numpy()
    names = rows.loc[edited, ["make", "model", "make_before", "model_before"]].fillna("")
    differs = names["make"] != names["make_before"]
    if level != "make":
        modelled = (names["model"] != "") | (names["model_before"] != "") | (level == "source")
        differs = (differs & modelled) | (names["model"] != names["model_before"])
    renamed = np.zeros(len(rows), bool)
    renamed[edited] = differs
    return renamed


def _labels(rows: pd.DataFrame, level: Level, qualified: bool) -> pd.Series:
    if level == "make":
        return rows["make"]
    if level == "model":
        return rows["make"] + " " + rows["model"]
    own = (rows["raw_label"] + " (" + rows["source_class"] + ")").fillna(rows["raw_label"])
    return rows["source"] + ": " + own if qualified else own


def _first_of_split_unit(
    name: str, recipe: Recipe, everything: pd.DataFrame, trip: pd.Series
) -> np.ndarray:
    """For each row of the pool, the position of the row whose id decides its split."""
    group_at = everything["group_at"].to_numpy()
    if (by := recipe.split.by) == "group":
        return splits.first_of_unit(group_at, trip)
    unit = everything["source"] + "/" + everything[by]
    unit = unit.where(everything["source"].isin(recipe.every_source))
    if unit.isna().all():
        raise MotorpoolError(f"The recipe {name} splits by {by}, but none of its rows has a {by}.")
    sources = everything["source"]
    if len(gaps := everything[unit.isna() & sources.isin(sources[unit.notna()].unique())]):
        raise MotorpoolError(
            f"The recipe {name} splits by {by}, but {len(gaps):,} rows have none while others of "
            f"their source do, such as {gaps['path'].iloc[0]}.\nGive each one its {by}."
        )
    return splits.first_of_unit(group_at, unit)


def _conflicts(everything: pd.DataFrame, level: Level) -> np.ndarray:
    """The copies whose labels differ at `level`, in any source of the workspace."""
    copy_at = everything["copy_at"].to_numpy()
    names = everything[["copy_at", "make", "model", "source", "raw_label", "source_class"]]
    twins = names[(np.bincount(copy_at)[copy_at] > 1) & ~everything["excluded"]]
    differ = twins.groupby("copy_at")["make"].nunique() > 1
    if level != "make":
        differ |= twins.groupby("copy_at")["model"].nunique() > 1
    if level == "source":
        own = _labels(twins, level, qualified=False)
        differ |= (
            own.groupby([twins["copy_at"], twins["source"]]).nunique().groupby(level=0).max() > 1
        )
    return differ.index[differ].to_numpy()


def apply_filter(sieve: Sieve, rows: pd.DataFrame, wanted: Filter) -> None:
    if wanted.views is not None:
        sieve.drop(~rows["view"].isin(wanted.views), "filtered by view")
    if wanted.min_year is not None or wanted.max_year is not None:
        within = rows["year"].astype(float).between(wanted.min_year or 0, wanted.max_year or np.inf)
        sieve.drop(~within, "filtered by year")
    if wanted.min_size:
        sieve.drop(_too_small(rows, wanted), _TOO_SMALL)


def _too_small(rows: pd.DataFrame, wanted: Filter) -> np.ndarray:
    return np.minimum(*_vehicle_size(rows)) < wanted.min_size


def _vehicle_size(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The width and height of each box, or of the picture where there is none."""
    boxes = pa.array(rows["box"])
    sides = [pc.list_element(boxes, at).to_numpy(zero_copy_only=False) for at in (2, 3)]
    return (
        np.where(np.isnan(sides[0]), rows["width"], sides[0]),
        np.where(np.isnan(sides[1]), rows["height"], sides[1]),
    )


def _lesser_copies(rows: pd.DataFrame, kept: np.ndarray, test_only: np.ndarray) -> np.ndarray:
    """All but the best of each copy: test-only first, then most pixels, most bytes, first id."""
    copy_at = rows["copy_at"].to_numpy()
    at = np.flatnonzero(kept)
    at = at[np.bincount(copy_at[at])[copy_at[at]] > 1]
    twins = rows[["width", "height", "bytes"]].iloc[at]
    pixels = twins["width"].to_numpy(np.int64) * twins["height"].to_numpy()
    ranked = at[np.lexsort((at, -twins["bytes"].to_numpy(), -pixels, ~test_only[at]))]
    lesser = np.zeros(len(rows), bool)
    lesser[ranked] = pd.Index(copy_at[ranked]).duplicated()
    return lesser


def _lesser_tracks(rows: pd.DataFrame, kept: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """All but the largest crop that one camera has of a vehicle on one drive."""
    tracks = rows.loc[kept, ["group_at", "source", "drive", "camera"]].assign(label=classes[kept])
    order = np.argsort(-np.multiply(*_vehicle_size(rows[kept])), kind="stable")
    lesser = np.zeros(len(rows), bool)
    lesser[np.flatnonzero(kept)[order]] = tracks.take(order).duplicated()
    return lesser


def _choose_classes(
    sieve: Sieve,
    rows: pd.DataFrame,
    classes: np.ndarray,
    test_only: np.ndarray,
    recipe: Recipe,
    seed: int,
) -> None:
    """Apply the floor and the cap. Test-only sources add no class to those that are trained."""
    members = sorted(set(recipe.sources) - set(recipe.test_only)) or recipe.every_source
    by_member = [sieve.kept & (rows["source"] == member).to_numpy() for member in members]
    counts = np.array([np.bincount(classes[m], minlength=classes.max() + 2) for m in by_member])
    size = (counts.min(axis=0) if recipe.classes == "shared" else counts.sum(axis=0))[classes]
    absent = "class not in every source" if recipe.classes == "shared" else "class never trained"
    sieve.drop(size == 0, absent)
    sieve.drop(size < recipe.filter.min_per_class, "class too small")
    if (cap := recipe.filter.max_per_class) is not None:
        at = np.flatnonzero(sieve.kept)
        at = at[np.argsort(splits.cap_order(rows["key"].to_numpy()[at], seed), kind="stable")]
        over = np.zeros(len(rows), bool)
        over[at] = pd.Series(at).groupby([classes[at], test_only[at]]).cumcount() >= cap
        sieve.drop(over, "over the cap")
