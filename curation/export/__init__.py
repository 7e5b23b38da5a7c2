"""Writing a manifest, with its pictures, in a format that other tools read."""

from curation.export.formats import FORMATS
from curation.export.step import Exported, export

__all__ = ["FORMATS", "Exported", "export"]
