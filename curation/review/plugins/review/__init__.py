"""The App's buttons. FiftyOne runs this file afresh for each request, so it only names them."""

from typing import Any

from curation.review.operators import OPERATORS


def register(plugin: Any) -> None:
    for operator in OPERATORS:
        plugin.register(operator)
