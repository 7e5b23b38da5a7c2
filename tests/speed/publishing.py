"""`publish`, `restore`, `status` and `clean` on synthetic rows, whose pictures are tiny files.

`python -m tests.speed.publishing [ROWS]`. The peer of `restore` is `sha256sum` over the same files.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from manifests import parquet, schema
from manifests.headers import SourceHeader
from tests.speed.build import workspace_of
from tests.speed.timing import seconds, show

NAME = "fusion-makers"


def with_files(workspace, downloads):
    """Each row's digest is that of its id, so a file that holds the id is its picture."""
    for name in workspace.sources():
        file = workspace.source_file(name)
        table, header = parquet.read(file, schema.SOURCE), parquet.read_header(file, SourceHeader)
        sizes = pc.binary_length(table["id"]).cast(pa.int64())
        parquet.write(
            file, table.set_column(table.column_names.index("bytes"), "bytes", sizes), header
        )
        for at, row in enumerate(table["id"].to_pylist()):
            if at % 1000 == 0:
                (folder := downloads / name / str(at)).mkdir(parents=True)
            (folder / f"{at}.jpg").write_text(row)


def command(root, *words):
    line = [sys.executable, "-m", "motorpool", "-w", root, *words]
    return seconds(subprocess.run, line, check=True, capture_output=True)


def timings(folder, count):
    ours, theirs, bundle, files = (folder / name for name in ("w", "theirs", "bundle", "files"))
    with_files(workspace_of(ours, count), files)
    command(ours, "build")
    hashing = ["find", files, "-type", "f", "-exec", "sha256sum", "{}", "+"]
    found = {
        "`publish`": command(ours, "publish", NAME, "--to", bundle),
        "`restore`": command(theirs, "restore", bundle, files),
        "`sha256sum` of every file": seconds(subprocess.run, hashing, capture_output=True),
        "`status`": command(ours, "status"),
        "`status` of the restored workspace": command(theirs, "status"),
        "`clean`": command(ours, "clean"),
    }
    ratio = found["`sha256sum` of every file"] / found["`restore`"]
    return [
        *found.items(),
        ("`sha256sum` over `restore`", ratio),
        ("MB of bundle", bundle.stat().st_size / 1e6),
    ]


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 500_000
    with tempfile.TemporaryDirectory() as scratch:
        show(f"Seconds at {count:,} rows", ("command", "seconds"), timings(Path(scratch), count))
