"""Scores, all computed from saved predictions."""
