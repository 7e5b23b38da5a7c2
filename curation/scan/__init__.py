"""Reading each picture once, for its size, digest, health and fingerprints."""

from curation.scan.table import scan

__all__ = ["scan"]
