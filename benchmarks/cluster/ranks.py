"""Under `torchrun`, rank 0 does what a lone process would, and the others wait to help it train.

So only one process decides, writes and prints, and nothing but the training loop knows of ranks.
"""

import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, ParamSpec, TypeVar

if TYPE_CHECKING:
    from benchmarks.cluster.group import Group

P = ParamSpec("P")
R = TypeVar("R")

_group: "Group | None" = None
_inside = False


def together(call: Callable[P, R]) -> Callable[P, R]:
    """Make `call` one that every rank must make. Rank 0 runs it, and all get its result."""

    @functools.wraps(call)
    def on_every_rank(*arguments: P.args, **keywords: P.kwargs) -> R:
        global _group, _inside
        if _inside or "LOCAL_RANK" not in os.environ or os.environ.get("WORLD_SIZE", "1") == "1":
            return call(*arguments, **keywords)
        from benchmarks.cluster.group import Group

        _group, _inside = _group or Group(), True
        try:
            if _group.rank:
                return _group.follow()
            return _group.lead(lambda: call(*arguments, **keywords))
        finally:
            _inside = False

    return on_every_rank


def group() -> "Group | None":
    """The ranks that are in a `together` call with this process, if any."""
    return _group if _inside else None


def follows() -> bool:
    """Whether this process only helped rank 0, which has said all there is to say."""
    return bool(_group and _group.rank)
