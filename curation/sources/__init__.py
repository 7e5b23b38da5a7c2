"""Recognising and reading downloads. A reader is one module and one line in `kinds`."""
