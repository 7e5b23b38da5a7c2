"""Keypoint models: their training, their scores, and what their points are used for."""
