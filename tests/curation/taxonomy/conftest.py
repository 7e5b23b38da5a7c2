import csv
import gzip
import re

import pytest
from scipy.io import loadmat

from curation import taxonomy


@pytest.fixture(scope="session")
def names():
    return taxonomy.load()


@pytest.fixture(scope="session")
def name_of(names):
    """The class name of a label."""

    def name(label, **context):
        found = names.resolve(label, **context)
        return " ".join(filter(None, [found.make, found.model])) or None

    return name


@pytest.fixture(scope="session")
def compcars_labels(shared):
    """Each label by its `make/model` folder."""
    root = shared / "data/metadata/compcars"
    table = loadmat(root / "data/misc/make_model_name.mat", squeeze_me=True)
    folders = set()
    for listing in root.rglob("*.gz"):
        text = gzip.decompress(listing.read_bytes()).decode()
        folders.update(re.findall(r"(\d+)/(\d+)/\w+/[0-9a-f]{14}", text))
    makes, models = table["make_names"], table["model_names"]
    return {f"{a}/{b}": f"{makes[int(a) - 1]}/{models[int(b) - 1]}" for a, b in sorted(folders)}


@pytest.fixture(scope="session")
def real_labels(shared, compcars_labels):
    """Every real list, by the kind of its reader."""
    root = shared / "data/metadata"
    surveillance = loadmat(root / "compcars/sv_data/sv_make_model_name.mat", squeeze_me=True)
    downloads = ["ru_listings", "uk_frontal", "uk_listings", "us_web"]

    def lines(name):
        return (root / name).read_text(encoding="utf-8").splitlines()

    frontal = csv.DictReader(lines("frontal103/thesis_model_names.csv"))
    return {
        "boxcars116k": lines("boxcars116k/annotations_693.txt"),
        "compcars": list(compcars_labels.values()),
        "compcars_sv": [f"{row[0]}/{row[1]}" for row in surveillance["sv_make_model_name"]],
        "folders": [
            folder.name
            for name in downloads
            for folder in (shared / "data/downloads" / name).iterdir()
        ],
        "frontal103": [f"{row['make']} {row['model']}" for row in frontal],
        "stanford_cars": lines("stanford_cars/kaggle_class_folders/names.csv"),
        "vmmrdb": lines("vmmrdb/folders.txt"),
    }
