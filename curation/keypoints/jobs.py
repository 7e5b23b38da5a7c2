"""Drawing an annotation job: so many vehicles of each source, spread over views and classes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from curation.keypoints.recipes import KeypointRecipe
from curation.recipes import splits
from curation.recipes.pool import Pool
from curation.sources.kinds import KINDS
from manifests.documents import did_you_mean
from manifests.errors import MotorpoolError


def check(recipe: KeypointRecipe, pool: Pool) -> None:
    """A slip in `draw` would leave a source out of the job."""
    names = {source: (source, pool.kinds[source]) for source in recipe.every_source}
    known = sorted({name for both in names.values() for name in both})
    if strays := recipe.draw.keys() - {*known, *KINDS}:
        raise MotorpoolError(
            f"A recipe's `draw` names {min(strays)!r}, which is not among its sources. "
            + did_you_mean(min(strays), known)
        )
    for source, both in names.items():
        if recipe.draw and recipe.draw.keys().isdisjoint(both):
            raise MotorpoolError(f"A recipe's `draw` gives no number for {source}. Add one.")


def draw(
    wanted: Mapping[str, int],
    kinds: Mapping[str, str],
    rows: pd.DataFrame,
    order: NDArray[np.intp],
    begun: NDArray[np.bool_],
) -> tuple[NDArray[np.bool_], tuple[str, ...]]:
    """Which of `rows` are drawn, and a sentence for each source that falls short.

    The `order` ignores edits, and vehicles that someone has `begun` come first, so working on a job
    never changes it. One that is excluded gives its place to the next.
    """
    order = order[np.argsort(~begun[order], kind="stable")]
    source, group_at = rows["source"], rows["group_at"].to_numpy()
    kind = source.map(kinds).where(~source.isin(list(wanted)))
    drawn, short = np.zeros(len(rows), bool), []
    for name, count in wanted.items():
        inside = ((source == name) | (kind == name)).to_numpy()
        queue = order[inside[order]]
        # A second vehicle of a photograph or a track teaches least, so those come last.
        again = pd.Index(group_at[queue]).duplicated() & ~begun[queue]
        drawn[queue[np.argsort(again, kind="stable")][:count]] = True
        if len(queue) < count:
            short.append(f"It asks for {count:,} vehicles of {name}, and there are {len(queue):,}.")
    return drawn, tuple(short)


def spread(rows: pd.DataFrame, fit: NDArray[np.bool_], seed: int) -> NDArray[np.intp]:
    """Positions in the order to draw them: each view in turn and, within it, each class in turn.

    Rows that are not `fit` to be drawn take no turn from those that are.
    """
    name = (rows["make"] + " " + rows["model"].fillna("")).fillna(rows["raw_label"])
    # ImageNet's pictures are named after their synset, which is a body type.
    imagenet = rows["path"][rows["path"].str.contains(r"/n\d{8}_")]
    synset = imagenet.str.extract(r"/(n\d{8})_", expand=False)
    queue = pd.DataFrame(
        {
            "fit": fit,
            "source": rows["source"].array,
            "view": rows["view"].fillna("").array,
            "kind": name.fillna(synset).fillna(rows["drive"]).fillna("").array,
            "chance": splits.cap_order(rows["key"].to_numpy(), seed),
        }
    ).sort_values("chance")
    for stratum in (["fit", "source", "view", "kind"], ["fit", "source", "view"]):
        queue["turn"] = queue.groupby(stratum, sort=False).cumcount()
        queue = queue.sort_values(["turn", "chance"])
    return queue.index.to_numpy()
