"""`python -m tests.kept.make` keeps a synthetic workspace in today's format, for later versions.

Run it once for each new `FORMAT`. A kept workspace is never made again: it stands for people's own.
"""

import json
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import motorpool
from curation.synthetic import MODELS, drives, labellers, points
from curation.synthetic.downloads import NOTICE
from curation.synthetic.layouts import MARKER
from manifests.workspace import FORMAT, Workspace
from tests.making import TINY, classes, write

HERE = Path(__file__).parent
STUDY = """\
train = ["fusion-makers"]
test = ["fusion-makers", "north-makers", "prevention-makers"]

[model]
method = "probe"
"""


def facts(root):
    """What a later version must still find."""
    names = Workspace.open(root).manifest_names()
    cells = motorpool.matrix("kept", workspace=root).tables[0].cells
    return {
        "edits": sorted([each.id, each.who] for each in motorpool.edits.list(workspace=root)),
        "digests": {name: motorpool.audit(name, workspace=root).digest for name in names},
        "scores": [[c.run, c.test, c.scored, c.leaked, c.top1] for c in cells],
    }


def make(folder):
    downloads, root = folder / "downloads", folder / "workspace"
    classes(downloads / "north", ["Ford Focus", "Audi A4", "Old Faithful"], each=6)
    classes(downloads / "south", ["ford_focus", "audi_a4"], each=6)
    shutil.copy(downloads / "north/Audi A4/north0.jpg", downloads / "south/audi_a4/copy.jpg")
    for source in ("north", "south"):
        write(downloads / source / MARKER, NOTICE)
    points.write_keypoint_download(downloads / "drawn", count=6, size=(160, 120))
    ford = next(model for model in MODELS if model.make == "Ford")
    passers = [replace(passer, model=ford) for passer in drives.traffic(2, stay=10)]
    drives.write_drive(downloads / "drive", passers, size=(640, 200))
    motorpool.ingest(downloads, workspace=root)
    for video in downloads.rglob("*.mp4"):  # They are large, and their crops stand without them.
        video.unlink()

    write(root / "taxonomy.csv", "label,make,model\nOld Faithful,Ford,Focus\n")
    write(
        root / "recipes/halves.toml", 'sources = ["south"]\nlevel = "make"\n[split]\ntest = 0.5\n'
    )
    write(root / "studies/kept.toml", STUDY + "".join(f"{k} = {v!r}\n" for k, v in TINY.items()))
    labellers.label(Workspace(root), "prevention", passers)
    tested = motorpool.manifest("north-makers", workspace=root).query("split == 'test'")
    first, second = tested["id"][tested["label"] == "Ford"][:2]
    fixes = write(
        folder / "fixes.csv", f"id,make,model,excluded\n{first},Audi,A4,\n{second},,,blur\n"
    )
    motorpool.edits.import_(fixes, who="test", workspace=root)
    fixes.unlink()
    motorpool.publish("fusion-makers", folder, workspace=root)
    write(folder / "facts.json", json.dumps(facts(root), indent=1) + "\n")

    settings = root / "motorpool.toml"
    relative = re.sub(r'(?m)^downloads = ".*"', 'downloads = "../downloads"', settings.read_text())
    settings.write_text(relative)
    for litter in ("cache", "runs/.locks"):
        shutil.rmtree(root / litter)
    (root / ".lock").unlink(missing_ok=True)


if __name__ == "__main__":
    target = Path(sys.argv[1]) if sys.argv[1:] else HERE / f"format-{FORMAT}"
    if target.exists():
        sys.exit(f"{target} is already there.")
    make(target.resolve())
