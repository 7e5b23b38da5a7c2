"""Work on more than one device: runs side by side, on Slurm, and one run among several ranks."""
