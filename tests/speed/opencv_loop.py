"""The usual way to mine a drive: `python -m tests.speed.opencv_loop DRIVE OUT [--save-all]`.

It reads every frame and crops every box. It saves each track's largest crop, or all of them.
"""

import sys
from collections import defaultdict
from pathlib import Path

import cv2


def mine(video: Path, tracks: Path, out: Path, save_all: bool) -> None:
    boxes = defaultdict(list)
    with tracks.open() as lines:
        for line in lines:
            frame, track, _, *corners = line.split(maxsplit=7)[:7]
            boxes[int(frame)].append((track, *(round(float(side)) for side in corners)))
    out.mkdir(parents=True)
    capture, largest, index = cv2.VideoCapture(str(video)), {}, 0
    while (pixels := capture.read()[1]) is not None:
        for track, left, top, right, bottom in boxes[index]:
            crop = pixels[top:bottom, left:right].copy()
            if save_all:
                cv2.imwrite(str(out / f"{track}_{index}.jpg"), crop)
            elif track not in largest or crop.size > largest[track].size:
                largest[track] = crop
        index += 1
    for track, crop in largest.items():
        cv2.imwrite(str(out / f"{track}.jpg"), crop)


if __name__ == "__main__":
    drive, out = map(Path, sys.argv[1:3])
    for camera in ("camera1", "camera2"):
        tracks = drive / f"processed_data/detection_{camera}/detections_tracked.txt"
        mine(drive / f"video_{camera}.mp4", tracks, out / camera, "--save-all" in sys.argv)
