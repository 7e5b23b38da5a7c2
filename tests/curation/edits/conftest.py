import pandas as pd
import pytest

import motorpool
from curation.edits import overview
from curation.edits.writing import Change, append
from curation.recipes import selection
from curation.recipes.catalogue import catalogue
from curation.recipes.pool import Pool
from curation.sources.folders import CREDIT
from manifests import digests, parquet, schema
from manifests.headers import SourceHeader
from manifests.workspace import Workspace
from tests.making import write


class Yard:
    """A workspace of rows that have no pictures. Tests call each row by a short name."""

    def __init__(self, root):
        self.workspace = Workspace.open(root, create=True)
        self.log, self.ids = self.workspace.edits_file, {}

    def source(self, name, kind, rows):
        for short, row in rows.items():
            row["id"] = self.ids[short] = schema.vehicle_id(name, row["path"])
            row.setdefault("digest", digests.of_values(name, short))
        frame = pd.DataFrame(rows.values()).assign(source=name, width=200, height=100, bytes=1)
        header = SourceHeader(
            name=name,
            kind=kind,
            inputs="",
            digest="",
            credit=CREDIT,
            rows=len(rows),
            rejects=0,
            metadata_files=0,
        )
        with self.workspace.writing(), self.workspace.settings_file.open("a") as settings:
            if not self.workspace.source_file(name).exists():
                settings.write(f'[sources.{name}]\nkind = "{kind}"\npath = "."\n')
            table = parquet.to_table(frame.sort_values("id"), schema.SOURCE)
            parquet.write(self.workspace.source_file(name), table, header)

    def photos(self, name="cars", **labels):
        rows = {n: {"path": f"{n}.jpg", "raw_label": label} for n, label in labels.items()}
        self.source(name, "folders", rows)

    def tracks(self, name="prevention", kind="prevention", **heights):
        """`t17=40` is track 17 of the front camera, 40 pixels high."""
        rows = {
            short: {
                "path": f"RECORD4/DRIVE3/camera1/RECORD4_DRIVE3_camera1_{short[1:]}.jpg",
                "drive": "RECORD4/DRIVE3",
                "camera": "camera1",
                "view": "rear",
                "frame": 7,
                "frame_box": (500.0, 80.0, 90.0, height),
                "box": (5.0, 5.0, 90.0, height),
            }
            for short, height in heights.items()
        }
        self.source(name, kind, rows)

    def join(self, copies=(), groups=()):
        twins = [
            {"id": row, "group": min(ids), "copy": min(ids) if names in copies else row}
            for names in (*copies, *groups)
            for ids in [[self.ids[name] for name in names.split()]]
            for row in ids
        ]
        table = parquet.to_table(pd.DataFrame(twins), schema.DUPLICATES)
        parquet.write(self.workspace.duplicates_file, table)

    def say(self, who, row, saw=False, about=None, **to):
        """With `saw`, `who` has the row in front of them as it is now."""
        seen = overview.seen(Pool(self.workspace)).get(self.ids[row]) if saw else None
        change = Change(self.ids[row], to, seen=seen, **(about or {}))
        return append(self.workspace, who, [change]).edits

    def load(self, text, **options):
        file = write(self.workspace.root / "fixes.csv", text.format(**self.ids))
        return motorpool.edits.import_(file, workspace=self.workspace.root, **options)

    def select(self, name):
        return selection.select(name, catalogue(self.workspace)[name], Pool(self.workspace))

    def rows(self, name="cars-models"):
        rows = self.select(name).rows
        return rows.set_axis(rows["id"].map({row: short for short, row in self.ids.items()}))

    def fates(self, name="cars-models"):
        """Each row's class, or why it is left out."""
        rows = self.rows(name)
        return rows["reason"].fillna(rows["label"]).to_dict()

    def states(self):
        return [entry.state for entry in motorpool.edits.list(workspace=self.workspace.root)]


@pytest.fixture(scope="session")
def new_yard(tmp_path_factory):
    def make():
        yard = Yard(tmp_path_factory.mktemp("yard"))
        yard.photos(a="Ford Focus", b="Kia Rio", c="Honda Civic", twin="Honda Civic")
        yard.join(copies=["c twin"])
        return yard

    return make


@pytest.fixture
def yard(new_yard):
    return new_yard()
