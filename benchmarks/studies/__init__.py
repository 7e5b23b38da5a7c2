"""Studies: grids of runs and test sets."""
