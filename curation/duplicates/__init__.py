"""Finding the rows that show one photograph or one vehicle, within and across sources."""

from curation.duplicates.step import Duplicates, dedupe, is_current

__all__ = ["Duplicates", "dedupe", "is_current"]
