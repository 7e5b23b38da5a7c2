"""The whole job through the command: the demo, and the real samples where they are at hand."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.speed.timing import seconds, show

SAMPLES = Path(__file__).resolve().parents[3] / "shared" / "data" / "downloads"


def command(*words):
    line = [sys.executable, "-m", "motorpool", *words]
    return seconds(subprocess.run, line, check=True, capture_output=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rows = [("`--help`", command("--help")), ("`demo`", command("demo", f"{scratch}/demo"))]
        if SAMPLES.is_dir():
            here = "-w", f"{scratch}/w"
            rows.append(("`run` on the samples", command(*here, "run", SAMPLES)))
            rows.append(("the same `run` again", command(*here, "run", SAMPLES)))
            rows.append(("`status`", command(*here, "status")))
    show("Seconds, with start-up", ("command", "seconds"), rows)
