"""One synthetic picture of a car, with all that is known about it."""

import zlib
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from curation.synthetic import car
from curation.synthetic.camera import Camera
from curation.synthetic.models import Model
from curation.synthetic.scenery import STYLES, Scene, colour
from curation.synthetic.solids import Array, blocked, planes, ring
from manifests.keypoints import VEHICLE_19, State
from manifests.schema import Box, View

_FINE = 2  # Pillow does not smooth polygons, so they are drawn this much larger and reduced.
_GRAZING = 0.1  # The cosine under which a surface is too edge-on for its points to show.


@dataclass(frozen=True)
class Keypoint:
    name: str
    x: float
    y: float
    state: State
    """"visible" or "hidden". A hidden point has its true position too."""


@dataclass(frozen=True)
class Drawing:
    image: Image.Image
    box: Box
    view: View
    keypoints: tuple[Keypoint, ...]
    """In the order of `manifests.keypoints.VEHICLE_19`."""
    camera: Camera


@dataclass(frozen=True)
class _Mesh:
    """A car's faces as arrays, so that a picture projects and lights them all at once."""

    points: Array
    starts: list[int]
    planes: Array
    gates: Array


def draw(
    model: Model,
    seed: int,
    *,
    style: str = "street",
    size: tuple[int, int] = (320, 240),
    azimuth: float | None = None,
) -> Drawing:
    """Draw `model` in one of `STYLES`. The seed chooses its colour, pose and background.

    At `azimuth` 0 the camera faces the car's front; at 90 the car points to the picture's left.
    """
    rng = np.random.default_rng([seed, zlib.crc32(f"{model.make} {model.model} {style}".encode())])
    habits, points = STYLES[style], _mesh(model).points
    turn = rng.uniform(*habits.turns[rng.integers(len(habits.turns))]) * rng.choice((-1, 1))
    camera = Camera(
        azimuth=float(turn if azimuth is None else azimuth),
        distance=rng.uniform(7, 11),
        height=model.shape.belt + rng.uniform(*habits.height),
    ).framing(points, size, rng.uniform(*habits.fill), rng.uniform((0.1, 0.4), (0.9, 0.9)))
    seen = camera.project(points)
    (x, y), (width, height) = seen.min(axis=0).tolist(), np.ptp(seen, axis=0).tolist()

    skyline = (y + height * rng.uniform(0.1, 0.4)) / size[1]
    scene = Scene((size[0] * _FINE, size[1] * _FINE), skyline, rng)
    habits.background(scene)
    _paint_shadow(scene.image, model, camera)
    _paint_car(scene.pen, model, camera, rng)
    box = (x, y, width, height)
    return Drawing(scene.image.reduce(_FINE), box, camera.view, keypoints(model, camera), camera)


def cutout(model: Model, seed: int, azimuth: float, width: int) -> Image.Image:
    """The car alone, on nothing, `width` pixels across and cut to its box."""
    rng, points = np.random.default_rng(seed), _mesh(model).points
    camera = Camera(azimuth, distance=10, height=model.shape.belt + rng.uniform(0.7, 1.2))
    camera = camera.framing(points, (width, 2 * width), 1, np.zeros(2))
    image = Image.new("RGBA", (width * _FINE, 2 * width * _FINE))
    _paint_car(ImageDraw.Draw(image), model, camera, rng)
    return image.crop(image.getbbox()).reduce(_FINE)


def keypoints(model: Model, camera: Camera) -> tuple[Keypoint, ...]:
    built, eye = car.build(model), camera.eye
    positions = np.array([landmark.position for landmark in built.landmarks])
    covered, seen = blocked(positions, eye, built.solids), camera.project(positions).tolist()
    distances = np.linalg.norm(eye - positions, axis=1)
    nearest = {}
    for i in np.argsort(-distances, kind="stable"):
        mark = built.landmarks[i]
        facing = (
            mark.normal is None or mark.normal @ (eye - mark.position) > _GRAZING * distances[i]
        )
        state: State = "visible" if facing and not covered[i] else "hidden"
        nearest[mark.name] = Keypoint(mark.name, seen[i][0], seen[i][1], state)
    return tuple(nearest[name] for name in VEHICLE_19.points)


@cache
def _mesh(model: Model) -> _Mesh:
    faces = car.build(model).faces
    return _Mesh(
        points=np.concatenate([face.points for face in faces]),
        starts=np.cumsum([0, *(len(face.points) for face in faces)]).tolist(),
        planes=planes(faces),
        gates=planes([face.gate or face for face in faces]),
    )


def _canvas(camera: Camera, points: Array) -> list[float]:
    return (camera.project(points) * _FINE).ravel().tolist()


def _paint_shadow(image: Image.Image, model: Model, camera: Camera) -> None:
    pen, tip, half = ImageDraw.Draw(image, "RGBA"), model.shape.length / 2, model.shape.width / 2
    for spread in (0.18, 0.06, -0.06):
        outline = ring(0, -tip - spread, tip + spread, half + spread, 0.4)
        pen.polygon(_canvas(camera, outline), (0, 0, 0, 62))


def _paint_car(pen: ImageDraw.ImageDraw, model: Model, camera: Camera, rng: Generator) -> None:
    faces, mesh, eye = car.build(model).faces, _mesh(model), np.append(camera.eye, 1)
    vivid = colour(rng, (0, 1), (0.45, 0.9), (0.5, 0.95))
    grey = colour(rng, (0.55, 0.65), (0, 0.08), (0.35, 1))
    named = {
        "paint": vivid if rng.random() < 0.7 else grey,
        "glass": colour(rng, (0.53, 0.62), (0.3, 0.55), (0.16, 0.34)),
    }
    angle = np.radians(camera.azimuth + rng.uniform(-60, 60))
    sun = np.array([0.7 * np.cos(angle), 0.7 * np.sin(angle), 0.71])
    light = (mesh.planes[:, :3] @ sun).tolist()
    outlines = _canvas(camera, mesh.points)
    for i in np.flatnonzero((mesh.planes @ eye > 0) & (mesh.gates @ eye > 0)).tolist():
        paint = faces[i].paint
        shade, gleam = 0.74 + 0.3 * light[i], 30 * max(light[i], 0) ** 4
        base = named[paint] if isinstance(paint, str) else paint
        fill = tuple(min(255, int(channel * shade + gleam)) for channel in base)
        pen.polygon(outlines[2 * mesh.starts[i] : 2 * mesh.starts[i + 1]], fill)
