"""Small real videos in which every frame, and every place in a frame, looks different."""

import numpy as np

import motorpool
from curation.edits.writing import Change, append
from curation.synthetic.drives import write_video
from manifests.pictures import open_picture
from manifests.workspace import Workspace

SIZE = (192, 128)
B_FRAMES = "b-adapt=0:scenecut=0:keyint=24"
DETECTIONS = "processed_data/detection_camera1/detections_tracked.txt"


def frames(count=60, seed=0):
    blocks = np.random.default_rng(seed).integers(30, 225, (count, 16, 24, 1), np.uint8)
    return blocks.repeat(8, 1).repeat(8, 2).repeat(3, 3)


def film(path, pixels=None, params="", **muxer):
    path.parent.mkdir(parents=True, exist_ok=True)
    x264 = {"x264-params": f"{B_FRAMES}:{params}".rstrip(":")}
    write_video(path, frames() if pixels is None else pixels, x264, **muxer)
    return path


def line(frame, track, box=(40, 30, 60, 50), category=3):
    x, y, w, h = box
    return f"{frame} {track} {category} {x} {y} {x + w} {y + h} 0.9 2 {x} {y} {x + w} {y + h}"


def drive(root, lines, name="RECORD4/DRIVE3", camera=1, pixels=None, **muxer):
    """Write one camera of a drive, and return the drive's folder."""
    film(root / name / f"video_camera{camera}.mp4", pixels, **muxer)
    retrack(root / name, lines, camera)
    return root / name


def retrack(folder, lines, camera=1):
    file = folder / DETECTIONS.replace("camera1", f"camera{camera}")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(f"{each}\n" for each in lines))


class Mined:
    """A workspace after an ingest. Rows are by the track id that ends their file's name."""

    def __init__(self, tmp_path, *paths, workspace="workspace", **options):
        done = motorpool.ingest(*paths, workspace=tmp_path / workspace, **options)
        self.workspace = Workspace.open(tmp_path / workspace)
        self.source = done.sources[0] if done.sources else None
        self.name = next(iter(self.workspace.sources()))
        self.table = self.workspace.vehicles(sources=[self.name])
        self.rows = {row.path[:-4].rpartition("_")[2]: row for row in self.table.itertuples()}
        self.rejects = self.workspace.rejects(self.name).to_numpy().tolist()
        self.notes = "\n".join([*self.workspace.sources()[self.name].notes, *done.notes])

    def shown(self, row, pixels):
        """The frame of `pixels` that a row's crop shows at the place that the row names."""
        crop = open_picture(self.workspace.source_root(row.source) / row.path, row.digest)
        left, top = (round(row.frame_box[i] - row.box[i]) for i in (0, 1))
        windows = pixels[:, top : top + crop.height, left : left + crop.width].astype(int)
        errors = abs(windows - np.asarray(crop)).mean(axis=(1, 2, 3))
        assert errors.min() < 6
        return int(errors.argmin())

    def label(self, track):
        answer = {"make": "Ford", "model": "Focus"}
        append(self.workspace, "ana", [Change(self.rows[track].id, answer)])
