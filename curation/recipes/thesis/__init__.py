"""The thesis's datasets exactly as it defines them, errors included. See `docs/thesis.md`."""

from curation.recipes.thesis.forms import FORMS, Form, Selection, select

__all__ = ["FORMS", "Form", "Selection", "select"]
