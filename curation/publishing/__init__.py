"""Sharing a manifest without its pictures, and rebuilding it from one's own downloads."""
