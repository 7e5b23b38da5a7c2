"""Small downloads, recipes and edits for tests."""

import itertools
import json
import zlib

from curation import synthetic

TINY = {"backbone": "test_resnet", "weights": "random", "size": 64}
"""A model that needs no download and runs in a moment."""

_seconds = itertools.count()


def lay_out(root, paths):
    """Draw a synthetic car at each path, different for each file name and folder name."""
    for path in paths:
        file = root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        seed = zlib.crc32(f"{file.parent.name}/{file.name}".encode(errors="replace"))
        model = synthetic.MODELS[seed % len(synthetic.MODELS)]
        synthetic.draw(model, seed, size=(128, 96)).image.save(file)
    return root


def classes(root, names, each=2):
    return lay_out(root, [f"{name}/{root.name}{n}.jpg" for name in names for n in range(each)])


def edit(workspace, row, **to):
    """Add a line to the log as a person would, later than any before it."""
    minutes, seconds = divmod(next(_seconds), 60)
    when = f"2027-01-01T{minutes // 60:02}:{minutes % 60:02}:{seconds:02}Z"
    with workspace.edits_file.open("a") as log:
        log.write(json.dumps({"id": row, "who": "test", "when": when, "to": to}) + "\n")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path
