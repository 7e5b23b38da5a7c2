"""Recipes, and building them into manifests."""
