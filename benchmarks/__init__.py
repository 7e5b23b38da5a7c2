"""From manifests to reports."""
