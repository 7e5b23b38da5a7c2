"""Draws `labelling.png`: the 19 points on a synthetic car. Run `python docs/labelling.py`."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from curation.synthetic import MODELS, drawing
from curation.synthetic.camera import Camera
from manifests.keypoint_drawing import colours
from manifests.keypoints import VEHICLE_19

SIZE, RADIUS = (1500, 1000), 28
FONT = ImageFont.load_default(38)
MODEL = min(MODELS, key=lambda model: (model.shape.extra == "spoiler", model.shape.roof))
# By where its title goes: the title, and the camera's azimuth, distance, height, focus and centre.
VIEWS = {
    (375, 15): ("Front", Camera(0, 12, 2.4, 2700, (375, -120))),
    (1125, 15): ("Rear", Camera(180, 12, 2.4, 2700, (1125, -120))),
    (750, 540): ("Side: the left flank", Camera(270, 16, 1.2, 3800, (750, 675))),
}


def paint(pen: ImageDraw.ImageDraw, camera: Camera) -> None:
    """At twice the sheet's size, as `drawing` paints."""
    drawing._paint_car(pen, MODEL, camera, np.random.default_rng(4))
    points = drawing.keypoints(MODEL, camera)
    shown = {at: (2 * p.x, 2 * p.y) for at, p in enumerate(points) if p.state == "visible"}
    for a, b in VEHICLE_19.skeleton:
        if a in shown and b in shown:
            pen.line((shown[a], shown[b]), "white", 4)
    for at, place in shown.items():
        pen.circle(place, RADIUS, colours(VEHICLE_19)[at], "black", 3)
        pen.text(place, str(at + 1), "black", FONT, "mm", stroke_width=1)


if __name__ == "__main__":
    sheet = Image.new("RGB", (2 * SIZE[0], 2 * SIZE[1]), "white")
    pen = ImageDraw.Draw(sheet)
    for (x, y), (title, camera) in VIEWS.items():
        paint(pen, camera)
        pen.text((2 * x, 2 * y), title, "black", FONT.font_variant(size=60), "mt")
    sheet.reduce(2).save(Path(__file__).with_suffix(".png"), optimize=True)
