"""Timing, and printing a table, for the parts of `make speed`."""

import time


def seconds(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def show(title, heading, rows):
    print(f"\n{title}\n")
    for row in (heading, ["---"] * len(heading), *rows):
        words = (f"{value:,.2f}" if isinstance(value, float) else str(value) for value in row)
        print(f"| {' | '.join(words)} |", flush=True)
