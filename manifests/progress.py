"""Progress, which goes to standard error so that results can be piped."""

import logging

from tqdm.auto import tqdm

log = logging.getLogger("motorpool")


def bar(description: str, total: int, unit: str = "picture") -> tqdm:
    """A bar to `update()`. It is drawn only on a terminal or in a notebook."""
    return tqdm(desc=description, total=total, unit=unit, disable=None, leave=False)
