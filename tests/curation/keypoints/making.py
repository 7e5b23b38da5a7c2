"""Synthetic downloads in the layouts of the keypoint datasets, and reading them back."""

import json
import zlib

import numpy as np
from PIL import Image

import motorpool
from manifests.keypoints import SCHEMAS
from manifests.workspace import Workspace
from tests.curation.sources.laying_out import save_mat
from tests.making import write

PASCAL = SCHEMAS["pascal3d-12"]
PLATE = SCHEMAS["plate-4"].points


def picture(path, size=(128, 96), turn=1):
    """Blotches that no other file name has."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(zlib.crc32(path.name.encode()))
    image = Image.fromarray(rng.integers(256, size=(12, 16, 3), dtype=np.uint8)).resize(size)
    exif = Image.Exif()
    exif[0x0112] = turn
    image.save(path, "JPEG", exif=exif)


def ingested(download, workspace=None):
    root = workspace.root if workspace else download.with_name(f"{download.name}-workspace")
    motorpool.ingest(download, workspace=root)
    return Workspace.open(root)


def named(workspace, manifest):
    """By id and name, each point as x, y, state and origin."""
    rows = motorpool.manifest(manifest, workspace=workspace.root)
    names = workspace.manifest_header(manifest).keypoint_schema.points
    return {
        row: {name: tuple(point.values()) for name, point in zip(names, points, strict=True)}
        for row, points in zip(rows["id"], rows["keypoints"].tolist(), strict=True)
    }


def seen(points):
    return {name: point[:2] for name, point in points.items() if point[2] == "visible"}


def coco(root, names, annotations, file="annotations/train.json", size=(128, 96), turn=1):
    """`annotations` are each a file name, its triples and more fields. Ids start at 0."""
    files = list(dict.fromkeys(name for name, *_ in annotations))
    for name in files:
        picture(root / "images" / name.replace("\\", "/"), turn=turn)
    document = {
        "categories": [{"id": 0, "name": "car", "keypoints": names}],
        "images": [
            {"id": n, "file_name": name, "width": size[0], "height": size[1]}
            for n, name in enumerate(files)
        ],
        "annotations": [
            {"id": n, "image_id": files.index(name), "category_id": 0, "area": 0}
            | {"keypoints": triples, **more}
            for n, (name, triples, more) in enumerate(annotations)
        ],
    }
    write(root / file, json.dumps(document))
    return root


def pascal_car(anchors, bbox=(11, 11, 120, 90), kind="car", **more):
    """`anchors` are by name a 1-based location, or a status. The others are behind the car."""
    given = dict.fromkeys(PASCAL.points, 2) | anchors
    return {
        "class": kind,
        "bbox": np.array(bbox, float),
        "anchors": {
            name: {"location": [], "status": said}
            if isinstance(said, int)
            else {"location": np.array(said, float), "status": 1}
            for name, said in given.items()
        },
        "viewpoint": [],
        **dict.fromkeys(("occluded", "truncated", "difficult"), 0),
    } | more


def azimuth(degrees):
    return {"azimuth": degrees, "elevation": 5.0, "theta": -1.0, "distance": 6.0}


def pascal_picture(root, subset, stem, objects, side="train", size=(128, 96)):
    picture(root / f"Images/car_{subset}/{stem}.{'jpg' if subset == 'pascal' else 'JPEG'}", size)
    fields = [(name, object) for name in objects[0]]
    structs = np.array([tuple(each.values()) for each in objects], fields)
    save_mat(root / f"Annotations/car_{subset}/{stem}.mat", record={"objects": structs})
    lists = "Image_sets/car_imagenet_{}.txt"
    if subset == "pascal":
        lists, stem = "PASCAL/VOCdevkit/VOC2012/ImageSets/Main/car_{}.txt", f"{stem}  1"
    for name in ("train", "val"):
        file = root / lists.format(name)
        write(file, (file.read_text() if file.exists() else "") + f"{stem}\n" * (name == side))
