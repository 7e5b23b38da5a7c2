"""Drawing an annotation job: so many vehicles of each source, spread over views and classes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from curation.recipes import splits
from curation.recipes.pool import Pool


def draw(
    wanted: Mapping[str, int],
    pool: Pool,
    rows: pd.DataFrame,
    eligible: NDArray[np.bool_],
    begun: NDArray[np.bool_],
) -> tuple[NDArray[np.bool_], tuple[str, ...]]:
    """Which of `rows` are drawn, and a sentence for each source that falls short.

    The order ignores edits, and vehicles that someone has `begun` come first, so working on a job
    never changes it. One that is excluded gives its place to the next.
    """
    order = _spread(pool.as_published.loc[rows.index], pool.seed)
    order = order[np.argsort(~begun[order], kind="stable")]
    source, group_at = rows["source"], rows["group_at"].to_numpy()
    kind = source.map(pool.kinds).where(~source.isin(list(wanted)))
    drawn, short = np.zeros(len(rows), bool), []
    for name, count in wanted.items():
        inside = eligible & ((source == name) | (kind == name)).to_numpy()
        queue = order[inside[order]]
        # A second vehicle of a photograph or a track teaches least, so those come last.
        again = pd.Index(group_at[queue]).duplicated() & ~begun[queue]
        drawn[queue[np.argsort(again, kind="stable")][:count]] = True
        if len(queue) < count:
            short.append(f"It asks for {count:,} vehicles of {name}, and there are {len(queue):,}.")
    return drawn, tuple(short)


def _spread(rows: pd.DataFrame, seed: int) -> NDArray[np.intp]:
    """Positions in the order to draw them: each view in turn and, within it, each class in turn."""
    name = (rows["make"] + " " + rows["model"].fillna("")).fillna(rows["raw_label"])
    # ImageNet's pictures are named after their synset, which is a body type.
    synset = rows["path"].str.extract(r"(?:^|/)(n\d{8})_", expand=False)
    queue = pd.DataFrame(
        {
            "source": rows["source"].array,
            "view": rows["view"].fillna("").array,
            "kind": name.fillna(synset).fillna(rows["drive"]).fillna("").array,
            "chance": splits.cap_order(rows["key"].to_numpy(), seed),
        }
    ).sort_values("chance")
    for stratum in (["source", "view", "kind"], ["source", "view"]):
        queue["turn"] = queue.groupby(stratum, sort=False).cumcount()
        queue = queue.sort_values(["turn", "chance"])
    return queue.index.to_numpy()
