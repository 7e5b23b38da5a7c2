"""A synthetic drive in PREVENTION's layout: two H.264 videos with B-frames, and their tracks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from curation.synthetic.downloads import NOTICE, clear
from curation.synthetic.drawing import cutout
from curation.synthetic.layouts import MARKER
from curation.synthetic.models import MODELS, Model
from curation.synthetic.scenery import STYLES, Scene

DRIVE = "RECORD1/DRIVE1"
RATE = 10
_FACING = {"camera1": 180, "camera2": 0}
_LANES = (-3.3, 3.3, -6.6, 6.6, 0.0)
"""Metres to the right of the camera."""
_HORIZON, _FOCAL, _EYE = 0.25, 0.7, 1.6  # Of the height; of the width; metres above the road.
_FAR = 40.0
_OUTLINE = np.linspace(0, 2 * np.pi, 40, endpoint=False)


@dataclass(frozen=True)
class Passer:
    """One vehicle's time in front of a camera."""

    camera: str
    model: Model
    tracks: tuple[int, ...]
    """Two ids if the tracker loses it half way."""
    frames: range
    lane: float
    distances: tuple[float, float]
    seed: int

    @property
    def paths(self) -> list[str]:
        """Those of its rows."""
        folder = f"{DRIVE}/{self.camera}"
        return [f"{folder}/{folder.replace('/', '_')}_{track}.jpg" for track in self.tracks]

    def distance(self, frame: int) -> float:
        return float(np.interp(frame, (self.frames[0], self.frames[-1]), self.distances))

    def track(self, frame: int) -> int | None:
        lost = frame - self.frames[len(self.frames) // 2]
        return None if len(self.tracks) > 1 and lost in (0, 1) else self.tracks[-(lost > 0)]


def traffic(vehicles: int, seed: int = 0, stay: int = 20) -> list[Passer]:
    """So many `vehicles` for each camera, each in view for about `stay` frames."""
    passers = []
    for number, camera in enumerate(_FACING):
        rng, free = np.random.default_rng([seed, number]), dict.fromkeys(_LANES, 0)
        for n in range(vehicles):
            lane = min(free, key=lambda lane: free[lane])
            start = free[lane] + int(rng.integers(2, 2 + stay // 2))
            free[lane] = start + int(stay * rng.uniform(0.7, 1.3))
            ends = (_FAR, max(abs(lane) * 1.4, 7) * rng.uniform(0.95, 1.1))
            tracks = (2 * n + 1, 2 * n + 2) if n % 7 == 3 else (2 * n + 1,)
            frames, look = range(start, free[lane]), int(rng.integers(2**62))
            distances = ends if rng.random() < 0.5 else (ends[1], ends[0])
            model = MODELS[n % len(MODELS)]
            passers.append(Passer(camera, model, tracks, frames, lane, distances, look))
    return passers


def write_drive(
    folder: Path,
    passers: list[Passer] | None = None,
    size: tuple[int, int] = (1280, 400),
    x264: dict[str, str] | None = None,
    noise: int = 0,
) -> list[Passer]:
    """Film `passers`, by default ten for each camera.

    `x264` has the encoder's options, and `noise` is the sensor's, in grey levels.
    """
    passers = traffic(10) if passers is None else passers
    clear([folder])
    drive = folder / DRIVE
    drive.mkdir(parents=True)
    (folder / MARKER).write_text(NOTICE, encoding="utf-8")
    for camera in sorted({passer.camera for passer in passers}):
        lines: list[str] = []
        frames = _film([passer for passer in passers if passer.camera == camera], size, lines)
        write_video(drive / f"video_{camera}.mp4", _noisy(frames, noise), x264)
        boxes = drive / "processed_data" / f"detection_{camera}"
        boxes.mkdir(parents=True)
        (boxes / "detections_tracked.txt").write_text("".join(lines))
        (boxes / "labels.txt").touch()
        calibration = drive.parent / f"{camera}_intrinsic_calibration.dat"
        calibration.write_text(f"ImageSize {size[0]} {size[1]}\n")
    return passers


def write_video(
    path: Path, frames: Iterable[np.ndarray], x264: dict[str, str] | None = None, **muxer: str
) -> None:
    import av

    options = {"preset": "veryfast", "crf": "20", "bf": "3", **(x264 or {})}
    with av.open(path, "w", options=muxer) as container:
        stream = container.add_stream("libx264", RATE, options)
        codec: Any = stream.codec_context
        codec.thread_count = 1  # The same bytes, whatever the number of cores.
        for number, pixels in enumerate(frames):
            if number == 0:
                codec.height, codec.width = pixels.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())


def _film(passers: list[Passer], size: tuple[int, int], lines: list[str]) -> Iterator[np.ndarray]:
    """The frames, each of which adds its detections to `lines`."""
    (width, height), rng = size, np.random.default_rng(passers[0].seed)
    land = _land(size, rng)
    sprites: dict[Passer, Image.Image] = {}
    for frame in range(max(passer.frames.stop for passer in passers)):
        image = land.crop((slid := 7 * frame % (2 * width), 0, slid + width, height))
        _paint_lines(image, frame)
        here = [passer for passer in passers if frame in passer.frames]
        sprites = {p: sprites.get(p) or _sprite(p, width // 4) for p in here}
        for passer in sorted(here, key=lambda passer: -passer.distance(frame)):
            scale = _FOCAL * width / passer.distance(frame)
            across = round(scale * passer.model.shape.width * 1.3)
            car = sprites[passer]
            car = car.resize((across, across * car.height // car.width), Image.Resampling.BILINEAR)
            if rng.random() < 0.15:  # A jolt.
                car = car.filter(ImageFilter.BoxBlur((0, across / 50)))
            left = round(width / 2 + scale * passer.lane - across / 2)
            top = round(_HORIZON * height + scale * _EYE - car.height)
            image.paste(car, (left, top), car)
            if (track := passer.track(frame)) is not None:
                corners = np.add((left, top, left + across, top + car.height), rng.normal(size=4))
                lines.append(_line(frame, track, corners.clip(0, size * 2)))
        yield np.asarray(image)


def _noisy(frames: Iterator[np.ndarray], noise: int) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    for pixels in frames:
        if noise:
            specks = rng.integers(0, 2 * noise + 1, (*pixels.shape[:2], 1), np.uint8)
            yield pixels.clip(noise, 255 - noise) - np.uint8(noise) + specks
        else:
            yield pixels


def _sprite(passer: Passer, width: int) -> Image.Image:
    azimuth = _FACING[passer.camera] + 2.1 * passer.lane + passer.seed % 3 - 1
    return cutout(passer.model, passer.seed, azimuth, width)


def _land(size: tuple[int, int], rng: np.random.Generator) -> Image.Image:
    """Three frames' width of country behind a grained road, to slide past."""
    land = Image.new("RGB", (3 * size[0], size[1]))
    for left in range(0, land.width, size[1]):
        scene = Scene((size[1], size[1]), _HORIZON, rng)
        STYLES["country"].background(scene)
        scene.wash(_HORIZON + 0.04, 1, (0.55, 0.7), (0, 0.08), (0.38, 0.46))
        land.paste(scene.image, (left, 0))
    grain = rng.normal(0, 3, (land.height, land.width, 1))
    return Image.fromarray((np.asarray(land) + grain).clip(0, 255).astype(np.uint8))


def _paint_lines(image: Image.Image, frame: int) -> None:
    pen, (width, height) = ImageDraw.Draw(image), image.size
    for side in (-8.2, -4.9, -1.6, 1.6, 4.9, 8.2):
        for near in np.arange(3 + -2.5 * frame % 9, _FAR, 9):
            dash = [(-0.07, near), (0.07, near), (0.07, near + 3), (-0.07, near + 3)]
            seen = np.array([((side + x) / z, _EYE / z) for x, z in dash]) * _FOCAL * width
            pen.polygon(np.add(seen, (width / 2, _HORIZON * height)).ravel().tolist(), "#ddd")


def _line(frame: int, track: int, corners: np.ndarray) -> str:
    centre, half = (corners[:2] + corners[2:]) / 2, (corners[2:] - corners[:2]) / 2
    outline = centre + half * np.column_stack([np.cos(_OUTLINE), np.sin(_OUTLINE)])
    box = " ".join(f"{side:.1f}" for side in corners)
    points = " ".join(map(str, outline.astype(int).ravel().tolist()))
    return f"{frame} {track} 3 {box} 0.98 {len(outline)} {points}\n"
