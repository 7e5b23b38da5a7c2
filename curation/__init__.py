"""From raw downloads to manifests."""
