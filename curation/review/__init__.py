"""Browsing and fixing labels in FiftyOne. Importing this package does not import FiftyOne."""
