"""Runs. Only the methods import torch, so that finished work is found quickly."""

import os

# Read when torch loads. By default its idle threads spin thirty times as long, and so starve the
# working ones whenever another program wants a core.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
