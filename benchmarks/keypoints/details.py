"""What the report shows of a scored cell: its points' figures, its answers and its heat maps."""

import base64
import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageOps

from benchmarks.data.parts import Parts
from benchmarks.keypoints import figures, runs
from benchmarks.keypoints.accuracy import Judged
from benchmarks.keypoints.cells import Answered
from benchmarks.keypoints.claims import SURE
from benchmarks.keypoints.config import KeypointConfig
from benchmarks.keypoints.crops import Framing
from benchmarks.metrics.cells import Details, Scored
from benchmarks.training.runs import Run
from manifests.errors import MotorpoolError
from manifests.keypoint_arrays import HIDDEN, VISIBLE
from manifests.keypoint_drawing import overlay
from manifests.keypoint_geometry import carry
from manifests.pictures import open_picture
from manifests.workspace import Workspace

_EACH = 4
_FRAME = Framing((352, 264), margin=1.1)
_TILE, _ACROSS, _CAPTION, _MOST_MAPS = 150, 7, 14, 27


@dataclass(frozen=True)
class Drawing:
    id: str
    address: str
    correct: int
    visible: int


def details(scored: Scored, parts: Parts) -> Details:
    answered: Answered = scored.rows
    judged, workspace = answered.judged, parts.workspace
    missed, swapped = judged.missed.sum(axis=1), judged.swapped(answered.schema.flip_order).sum(1)

    def most(counts: np.ndarray) -> np.ndarray:
        return np.argsort(-counts, kind="stable")[: min(_EACH, np.count_nonzero(counts))]

    chosen = {"first": range(min(_EACH, len(missed))), "worst": most(missed)}
    chosen["swapped"] = most(swapped)
    shown: dict[str, Any] = {
        name: [drawn for row in at if (drawn := _drawing(workspace, answered, row))]
        for name, at in chosen.items()
    }
    if scored.cell.run:
        run = Run(workspace.runs / scored.cell.run)
        shown["heat"] = list(_heat_sheets(workspace, run, answered))
    tables = {"per_keypoint": figures.per_point(judged, answered.schema)}
    return Details(tables=tables | {"keypoint_slices": _slices(answered)}, shown=shown)


def _slices(answered: Answered) -> pd.DataFrame:
    parts = figures.slices(answered.rows, answered.judged.box)
    judged = {"all": answered.judged} | {n: answered.judged.take(at) for n, at in parts.items()}
    rows = [(name, len(j.box), j.pck(), j.apk()) for name, j in judged.items() if len(j.box)]
    table = pd.DataFrame(rows, columns=["slice", "vehicles", "pck", "apk"])
    return table.astype({"pck": float, "apk": float})


def _drawing(workspace: Workspace, answered: Answered, row: int) -> Drawing | None:
    """The answers for the labelled points, each miss joined in red to where it should be."""
    one: Judged = answered.judged.take(slice(row, row + 1))
    if (crop := _crop(workspace, answered.rows.iloc[row], one.box[0], _FRAME)) is None:
        return None
    matrix, visible = _FRAME.matrices(one.box[0]), one.truth.visible[0]
    xy, truth = carry(one.found[0, :, :2], matrix), carry(one.truth.xy[0], matrix)
    pen = ImageDraw.Draw(crop)
    for k in np.flatnonzero(one.missed[0]):
        pen.line((*xy[k], *truth[k]), "red", 2)
        pen.circle(truth[k].tolist(), 3, None, "red", 2)
    xy[~visible & ~(one.found[0, :, 2] >= SURE)] = np.nan
    drawn = overlay(crop, xy, np.where(visible, VISIBLE, HIDDEN), answered.schema)
    name = answered.rows["id"].iloc[row]
    return Drawing(name, _address(drawn), int(one.correct.sum()), int(visible.sum()))


def _heat_sheets(workspace: Workspace, run: Run, answered: Answered) -> Iterator[tuple[str, str]]:
    record = run.record()
    assert isinstance(record.config, KeypointConfig)
    names = runs.schema_of(record).points
    learned = [k for k, name in enumerate(names) if name in record.classes][:_MOST_MAPS]
    for row, maps in list(runs.heat(run, answered.rows).items())[:2]:
        facts, framing = answered.rows.iloc[row], Framing.of(record.config)
        if (crop := _crop(workspace, facts, answered.judged.box[row], framing)) is None:
            continue
        crop = ImageOps.contain(crop, (_TILE, _TILE))
        grey = crop.convert("L").point(lambda level: level * 0.6).convert("RGB")
        tiles = [("", crop)]
        for k in learned:
            glow = Image.fromarray(maps[k]).resize(crop.size, Image.Resampling.BICUBIC)
            colours = ImageOps.colorize(glow, "red", "yellow")
            tiles.append((names[k], Image.composite(colours, grey, glow.point(lambda v: 2 * v))))
        yield facts["id"], _address(_sheet(tiles))


def _sheet(tiles: list[tuple[str, Image.Image]]) -> Image.Image:
    width, height = tiles[0][1].width + 2, tiles[0][1].height + _CAPTION + 2
    size = width * min(_ACROSS, len(tiles)), height * -(-len(tiles) // _ACROSS)
    page = Image.new("RGB", size, "white")
    for at, (title, tile) in enumerate(tiles):
        x, y = at % _ACROSS * width, at // _ACROSS * height
        page.paste(tile, (x, y + _CAPTION))
        ImageDraw.Draw(page).text((x, y + 1), title, "black")
    return page


def _crop(
    workspace: Workspace, row: pd.Series, box: np.ndarray, framing: Framing
) -> Image.Image | None:
    """None if the picture is no longer there as it was ingested."""
    path, size = workspace.roots()[row["source"]] / row["path"], (row["width"], row["height"])
    try:
        cut = framing.cut(lambda least: open_picture(path, row["digest"], least), size, box)
    except MotorpoolError:
        return None
    return Image.fromarray(cut)


def _address(picture: Image.Image) -> str:
    picture.save(data := io.BytesIO(), "JPEG", quality=75)
    return f"data:image/jpeg;base64,{base64.b64encode(data.getvalue()).decode()}"
