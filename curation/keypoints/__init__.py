"""Keypoints: reading their datasets, joining them in one frame, and jobs that add more."""
