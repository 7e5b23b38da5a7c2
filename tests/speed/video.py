"""Mining a 1920x600 drive beside an OpenCV loop: `python -m tests.speed.video`.

The drives are synthetic, and how much decoding can be skipped depends on their key frames. The last
has the bit rate of PREVENTION's RECORD4/DRIVE3, and a tracker that keeps losing its vehicles. Each
contender is a whole program, timed from start to exit.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import av

from tests.speed.timing import show

CAMERAS = ("camera1", "camera2")
TRACKS = "processed_data/detection_{}/detections_tracked.txt"
LAP = 250
"""Frames that are drawn, and then repeated. It is x264's distance between key frames."""
DRIVES = {
    "clean, a key frame in 25": ("ref=3:weightp=2:keyint=25", 0, LAP),
    "clean, a key frame in 250": ("ref=3:weightp=2", 0, LAP),
    "noisy, a key frame in 250": ("bitrate=3300:ref=3:weightp=2", 5, 25),
}
"""x264's options, the sensor's noise, and the frames that an id lasts at most."""
DISTANT = 8
"""Small boxes near the horizon, for about as many in all as a real frame has."""


def film(folder: Path, x264: str, noise: int) -> Path:
    from curation.synthetic import drives

    passers = [p for p in drives.traffic(20, stay=70) if p.camera == CAMERAS[0]]
    passers = [
        replace(passer, frames=range(passer.frames.start, min(passer.frames.stop, LAP)))
        for passer in passers
        if passer.frames.start < LAP - 1
    ]
    drives.write_drive(folder, passers, (1920, 600), {"x264-params": x264}, noise)
    return folder / drives.DRIVE


def repeat(lap: Path, drive: Path, laps: int) -> None:
    drive.mkdir(parents=True)
    with av.open(first := drive / "video_camera1.mp4", "w") as target:
        for number in range(laps):
            with av.open(lap / first.name) as source:
                video = source.streams.video[0]
                if number == 0:
                    stream = target.add_stream_from_template(video)
                shift = int(number * LAP / video.average_rate / video.time_base)
                for packet in (packet for packet in source.demux(video) if packet.size):
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = stream
                    target.mux(packet)
    shutil.copy(first, drive / "video_camera2.mp4")


def track(lap: Path, drive: Path, laps: int, life: int) -> int:
    """Write both cameras' boxes, with no id lasting over `life` frames. Returns the tracks."""
    rows = [line.split(" ", 2) for line in (lap / TRACKS.format("camera1")).open()]
    outline = rows[0][2].split(" ", 5)[5]
    rows += [
        (frame, 100 + n, f"3 {500 + 110 * n} 120 {540 + 110 * n + frame % 9} 150 {outline}")
        for frame in range(LAP)
        for n in range(DISTANT)
    ]
    ids, lines = {}, []
    for number in range(laps):
        for frame, old, rest in sorted(rows, key=lambda row: int(row[0])):
            key = number, old, (int(frame) + 7 * int(old)) // life
            lines.append(f"{number * LAP + int(frame)} {ids.setdefault(key, len(ids) + 1)} {rest}")
    for camera in CAMERAS:
        (file := drive / TRACKS.format(camera)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(lines))
    return len(CAMERAS) * len(ids)


def cost(*command: object) -> tuple[float, float, int]:
    """Wall seconds, CPU seconds, and the megabytes of its largest process."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss // 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=2500, help="for each of two cameras")
    laps = max(parser.parse_args().frames // LAP, 4)
    motorpool = Path(sys.executable).with_name("motorpool")
    loop = (sys.executable, "-m", "tests.speed.opencv_loop")
    with tempfile.TemporaryDirectory() as scratch:
        for title, (x264, noise, life) in DRIVES.items():
            out = Path(scratch, title)
            with ProcessPoolExecutor(1) as apart:  # Programs inherit our peak of memory.
                lap, drive = apart.submit(film, out / "lap", x264, noise).result(), out / "DRIVE1"
            repeat(lap, drive, laps)
            tracks = track(lap, drive, laps, life)
            size = (drive / "video_camera1.mp4").stat().st_size / laps / LAP / 1000
            ours = cost(motorpool, "-w", out / "workspace", "ingest", drive)
            rows = {
                "motorpool ingest": ours,
                "OpenCV, saving each track's largest crop": cost(*loop, drive, out / "largest"),
                "OpenCV, saving every crop": cost(*loop, drive, out / "all", "--save-all"),
            }
            show(
                f"{title}: 2 x {laps * LAP:,} frames of {size:.0f} kB, with {tracks:,} tracks",
                ("program", "wall s", "CPU s", "peak MB", "wall / ours", "CPU / ours"),
                [(name, *c, c[0] / ours[0], c[1] / ours[1]) for name, c in rows.items()],
            )
        repeat(lap, short := out / "DRIVE2", laps // 4)
        track(lap, short, laps // 4, life)
        quarter = cost(motorpool, "-w", Path(scratch, "workspace"), "ingest", short)
        peaks = [(laps // 4 * LAP, quarter[2]), (laps * LAP, ours[2])]
        show("Memory by the drive's length", ("frames", "peak MB"), peaks)


if __name__ == "__main__":
    main()
