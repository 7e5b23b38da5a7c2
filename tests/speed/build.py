"""Commands that touch only tables, on synthetic rows under real model names and no pictures."""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from curation import taxonomy
from curation.duplicates import step
from curation.sources.folders import CREDIT
from manifests import digests, parquet, schema
from manifests.headers import SourceHeader
from manifests.workspace import Workspace
from tests.making import edit
from tests.speed.timing import seconds, show

SHARES = {"compcars": 0.28, "frontal103": 0.14, "vmmrdb": 0.58}
FUSIONS = ("fusion-makers", "fusion-models", "thesis-fusion-makers", "thesis-fusion-models")


def source(name, count, random):
    classes = CLASSES[::3]
    picks = random.integers(len(classes), size=count)
    years = random.integers(2000, 2016, size=count) if name == "vmmrdb" else np.zeros(count, int)
    spell = {"compcars": "{0}/{1}", "frontal103": "{0} {1}", "vmmrdb": "{3}_{4}_{2}"}[name]
    labels = [
        spell.format(*classes[pick], year, *(word.lower() for word in classes[pick]))
        for pick, year in zip(picks.tolist(), years.tolist(), strict=True)
    ]
    paths = [f"{label}/{n:014x}.jpg" for n, label in enumerate(labels)]
    rows = pd.DataFrame({"path": paths, "raw_label": labels, "source": name})
    rows["id"] = [schema.vehicle_id(name, path) for path in paths]
    rows["digest"] = [hashlib.sha256(row.encode()).hexdigest() for row in rows["id"]]
    if name == "compcars":
        rows["source_class"] = [f"78/{pick % 2004 + 1}" for pick in picks.tolist()]
        rows["box"] = [(10.0, 10.0, 500.0, 300.0)] * count
    return rows.assign(width=600, height=450, bytes=40_000).sort_values("id")


def workspace_of(root, count):
    """Three sources of the thesis's kinds, with one row in twenty a copy."""
    workspace, random = Workspace.open(root, create=True), np.random.default_rng(0)
    with workspace.writing(), workspace.settings_file.open("a") as settings:
        twins = []
        for name, share in SHARES.items():
            settings.write(f'[sources.{name}]\nkind = "{name}"\npath = "."\n')
            rows = source(name, int(count * share), random)
            table = parquet.to_table(rows, schema.SOURCE)
            header = SourceHeader(
                name=name,
                kind=name,
                inputs="",
                digest=digests.of_table(table),
                credit=CREDIT,
                rows=len(rows),
                rejects=0,
                metadata_files=0,
            )
            parquet.write(workspace.source_file(name), table, header)
            parquet.write(workspace.rejects_file(name), schema.REJECTS.empty_table())
            some = rows.sort_values(["raw_label", "id"])[: len(rows) // 20 * 2]
            first = some.groupby(np.arange(len(some)) // 2)["id"].transform("min")
            twins.append(some[["id"]].assign(copy=first, group=first, evidence="identical bytes"))
    table = parquet.to_table(pd.concat(twins), schema.DUPLICATES).sort_by("id")
    counts = dict.fromkeys(("rows", "identical", "near", "groups", "flagged"), 0)
    inputs = step._inputs(workspace)
    header = step._Header(inputs=inputs, digest=digests.of_table(table), counts=counts)
    parquet.write(workspace.duplicates_file, table, header)
    return workspace


def timings(workspace):
    def command(*words):
        line = [sys.executable, "-m", "motorpool", "-w", workspace.root, *words]
        return seconds(subprocess.run, line, check=True, capture_output=True)

    found = {"`build` of the four Fusion manifests": command("build", *FUSIONS)}
    print("Fusion holds", sum(workspace.manifest_header(FUSIONS[0]).splits.values()), "rows")
    found["`build` of the other manifests"] = command("build")
    found["`build` with no change"] = command("build")
    found["`status`"] = command("status")
    found["`audit fusion-models`"] = command("audit", "fusion-models")
    found["`report` with no runs"] = command("report")
    edit(workspace, workspace.manifest("fusion-makers", ["id"])["id"][0], make="Kia")
    found["`build` after one edit"] = command("build")
    return found


CLASSES = [(make, model) for make, models in taxonomy.load().classes().items() for model in models]

if __name__ == "__main__":
    sizes, columns = (5_000, 50_000, 500_000), []
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            columns.append(timings(workspace_of(Path(scratch), size)))
    rows = [(job, *(column[job] for column in columns)) for job in columns[0]]
    show("Seconds, with start-up", ("command", *(f"{size:,} rows" for size in sizes)), rows)
