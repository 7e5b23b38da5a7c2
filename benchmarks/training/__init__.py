"""Runs. Only the methods import torch, so that finished work is found quickly."""
