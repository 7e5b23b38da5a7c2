"""Writing four synthetic downloads, in the raw layouts of real ones."""

import shutil
from pathlib import Path

import numpy as np

from curation.synthetic import flaws
from curation.synthetic.drawing import draw
from curation.synthetic.layouts import LAYOUTS, MARKER, Truth, write_stanford_devkit
from manifests.errors import MotorpoolError
from manifests.progress import bar

NOTICE = """\
This download is synthetic. motorpool drew its pictures from simple 3D shapes.
It borrows the layout of a real dataset and the names of real cars, and holds nothing of either.
motorpool replaces this whole folder when it draws here again.
"""


def write_downloads(folder: Path, per_model: int = 20, seed: int = 0) -> list[Truth]:
    """Draw `per_model` pictures of each model for each source, then plant the `flaws`.

    Earlier synthetic downloads in `folder` are replaced. Real ones never are.
    """
    if per_model < 1:
        raise MotorpoolError(f"per_model is {per_model}, and must be at least 1.")
    clear([folder / source for source in LAYOUTS])
    truths = []
    with bar("Drawing", per_model * sum(len(each.models) for each in LAYOUTS.values())) as progress:
        for number, (source, layout) in enumerate(LAYOUTS.items()):
            (folder / source).mkdir(parents=True, exist_ok=True)
            (folder / source / MARKER).write_text(NOTICE, encoding="utf-8")
            for n in range(per_model):
                rng = np.random.default_rng([seed, number, n])
                for model in layout.models:
                    path, year = layout.naming(model, n, rng)
                    car = draw(
                        model, int(rng.integers(2**62)), style=layout.style, size=layout.size
                    )
                    (folder / source / path).parent.mkdir(exist_ok=True)
                    (folder / source / path).write_bytes(flaws.jpeg(car.image))
                    name = (model.make, model.model, year)
                    truths.append(Truth(source, path, *name, car.view, car.box, car.keypoints))
                    progress.update()
    stanford = [truth for truth in truths if truth.source == "stanford_cars"]
    write_stanford_devkit(folder / "stanford_cars", stanford)
    return truths + flaws.plant(folder, truths, seed)


def clear(roots: list[Path]) -> None:
    used = [root for root in roots if root.is_dir() and any(root.iterdir())]
    for root in used:
        marker = root / MARKER
        if not marker.is_file() or marker.read_text("utf-8", errors="replace") != NOTICE:
            raise MotorpoolError(
                f"{root} holds files that motorpool did not draw.\n"
                "Write the synthetic downloads to another folder."
            )
    for root in used:
        shutil.rmtree(root)
