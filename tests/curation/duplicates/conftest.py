import io
import json
from functools import cache

import pandas as pd
import pytest

from curation import synthetic
from curation.duplicates import dedupe
from curation.scan import scan
from manifests import digests, parquet, schema
from manifests.headers import Credit, SourceHeader
from manifests.workspace import Workspace


@cache
def _drawing(seed):
    model = list(synthetic.MODELS)[seed % len(synthetic.MODELS)]
    return synthetic.draw(model, seed, style=list(synthetic.STYLES)[seed % 2])


class Lot:
    """A workspace whose rows are given one by one. A row's id is its name."""

    def __init__(self, folder):
        self.downloads, self.workspace = folder / "downloads", Workspace(folder / "workspace")
        self.rows = []

    @staticmethod
    def car(seed):
        return _drawing(seed).image.copy()

    @staticmethod
    def box(seed):
        return _drawing(seed).box

    def add(self, name, picture, source="cars", path=None, quality=88, **columns):
        path = path or f"{name}.jpg"
        file = self.downloads / source / path
        file.parent.mkdir(parents=True, exist_ok=True)
        picture.save(data := io.BytesIO(), "JPEG", quality=quality)
        file.write_bytes(data.getvalue())
        row = {"id": name, "source": source, "path": path, "box": None, "raw_label": "Ford Focus"}
        self.rows.append(row | {"bytes": len(data.getvalue()), "mtime_ns": 0} | columns)

    def ingest(self):
        """Each source is of the kind that it is named after."""
        settings = f'format = 1\ndownloads = "{self.downloads}"\n'
        for name, rows in pd.DataFrame(self.rows).groupby("source"):
            found = scan(self.workspace, name, self.downloads / name, rows)
            table = parquet.to_table(rows.assign(**found), schema.SOURCE)
            header = SourceHeader(
                inputs="",
                digest=digests.of_table(table),
                name=name,
                kind=name,
                credit=Credit(title=name, terms=""),
                rows=len(rows),
                rejects=0,
                metadata_files=0,
            )
            parquet.write(self.workspace.source_file(name), table, header)
            settings += f'[sources.{name}]\nkind = "{name}"\npath = "{name}"\n'
        self.workspace.settings_file.write_text(settings)

    def edit(self, row, **to):
        with self.workspace.edits_file.open("a") as log:
            print(json.dumps({"id": row, "who": "ana", "when": "2026-01-01", "to": to}), file=log)

    def dedupe(self):
        self.ingest()
        self.counts = dedupe(self.workspace)
        self.found = self.workspace.duplicates().set_index("id")
        return self.found

    def sets(self, column):
        """The copies or groups of two rows or more, each as its ids joined by spaces."""
        members = self.found.groupby(column).groups.values()
        return {" ".join(ids) for ids in members if len(ids) > 1}


@pytest.fixture
def lot(tmp_path):
    return Lot(tmp_path)
