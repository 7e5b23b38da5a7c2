import json
import os
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from curation.sources import boxcars116k, pickles
from curation.sources.records import Official, Vehicle
from manifests.errors import MotorpoolError
from tests.curation.sources.laying_out import Reading, put, roots, touch

ANNOTATIONS = ["skoda fabia combi mk1", "ford focus hatchback mk2", "toyoto yaris hatchback mkl"]
CORNERS = [[100.5 + n, 200.0 + 2 * n] for n in range(8)]


def sample(track, annotation, array=list):
    instances = [
        {
            "instance_id": n,
            "path": f"004/{track}/{track:06d}_{n:03d}.png",
            "2DBB": array([30, 30, 76, 46 + n]),
            "3DBB": array(CORNERS),
            "3DBB_offset": array([100, 190]),
        }
        for n in range(2)
    ]
    facts = {"annotation": annotation, "camera": "004", "to_camera": track == 0}
    return {"id": track, "instances": instances, **facts}


def task(names, train=(), validation=(), test=()):
    lists = {"train": train, "validation": validation, "test": test}
    return {"types_mapping": names, "test_cameras": {"004"}, **lists}


SPLITS = {
    "hard": task({ANNOTATIONS[1]: 0, ANNOTATIONS[0]: 1}, train=[(0, 1)], test=[(1, 0)]),
    "medium": task({"skoda fabia combi": 0}, validation=[(0, 0)]),
    "make": task({"ford": 0, "skoda": 1}, train=[(0, 1), (1, 0)]),
    "body": task({"hatchback": 0, "combi": 1}, test=[(0, 1), (1, 0), (2, 0)]),
}


def download(root, form):
    samples = [sample(*each, np.array) for each in enumerate(ANNOTATIONS)]
    paths = [instance["path"] for each in samples for instance in each["instances"]]
    touch(root / "images", [*paths, paths[0].replace(".png", "_mask.png")])
    for name, content in {"dataset": {"samples": samples}, "classification_splits": SPLITS}.items():
        if form == "json":
            text = json.dumps(content, default=lambda value: np.array(list(value)).tolist())
            put(root / f"json_data/{name}.json", text)
        else:
            put(root / f"{name}.pkl", pickle.dumps(content, protocol=2))
    touch(root, ["atlas.pkl", "matlab_data/dataset.mat"])


@pytest.mark.parametrize("form", ["json", "pickle"])
def test_a_crop_has_its_track_camera_view_boxes_and_four_splits(tmp_path, form):
    download(tmp_path / "a/b", form)
    reading = Reading(boxcars116k, tmp_path / "a/b")
    assert roots(boxcars116k, tmp_path) == ["a/b"]
    assert reading.vehicles["images/004/0/000000_001.png"] == Vehicle(
        "images/004/0/000000_001.png",
        "skoda fabia combi mk1",
        box=(30, 30, 76, 47),
        box3d=(0.5, 10, 1.5, 12, 2.5, 14, 3.5, 16, 4.5, 18, 5.5, 20, 6.5, 22, 7.5, 24),
        view="front",
        body="combi",
        track="0",
        camera="004",
        official=(
            Official("official-hard", "train", "skoda fabia combi mk1"),
            Official("official-medium", "val", "skoda fabia combi"),
            Official("official-make", "train", "skoda"),
            Official("official-body", "test", "combi"),
        ),
    )
    rare = reading.vehicles["images/004/2/000002_000.png"]
    assert (rare.view, rare.track, len(rare.official)) == ("rear", "2", 1)
    assert (len(reading.vehicles), reading.unaccounted, reading.notes) == (6, set(), "")


def test_pictures_without_their_records_are_recognised_and_name_what_they_lack(tmp_path):
    touch(tmp_path, ["images/uvoz/4/000004_000.png"])
    assert roots(boxcars116k, tmp_path) == ["."]
    with pytest.raises(MotorpoolError, match=r"has no dataset\.pkl"):
        Reading(boxcars116k, tmp_path)


def test_a_users_images_and_dataset_pickle_are_not_claimed(tmp_path):
    touch(tmp_path, ["images/audi/1.png", "dataset.pkl"])
    assert roots(boxcars116k, tmp_path) == []


@pytest.mark.parametrize(
    ("annotations", "cause"),
    [(ANNOTATIONS[::-1], "belongs to another dataset file"), (ANNOTATIONS[:2], "tracks past")],
)
def test_splits_that_do_not_fit_the_records_are_refused(tmp_path, annotations, cause):
    download(tmp_path, "json")
    samples = [sample(*each) for each in enumerate(annotations)]
    put(tmp_path / "json_data/dataset.json", json.dumps({"samples": samples}))
    with pytest.raises(MotorpoolError, match=cause):
        Reading(boxcars116k, tmp_path)


@pytest.mark.parametrize("text", ["", "[]", '{"samples": {"1": {}}}', '{"samples": [{}]}'])
def test_a_file_of_other_records_is_named(tmp_path, text):
    download(tmp_path, "json")
    put(tmp_path / "json_data/dataset.json", text)
    with pytest.raises(MotorpoolError, match=r"dataset\.json does not hold"):
        Reading(boxcars116k, tmp_path)


def test_a_pickle_cannot_run_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    download(tmp_path, "pickle")
    put(tmp_path / "dataset.pkl", pickle.dumps({"samples": MakesAFolder()}))
    with pytest.raises(MotorpoolError, match=r"dataset\.pkl .* asks to run \w+\.mkdir"):
        Reading(boxcars116k, tmp_path)
    assert not (tmp_path / "made").exists()


def test_a_pickled_array_of_objects_is_refused(tmp_path):
    put(tmp_path / "a.pkl", pickle.dumps(np.array([{}], dtype=object)))
    with pytest.raises(MotorpoolError, match="array of type O"):
        pickles.load(tmp_path / "a.pkl")


def test_python_2s_arrays_and_sets_are_read(tmp_path):
    # [array([200, 30], int16), set(["004"])], in which the array's bytes are a `str`.
    written = (
        b"\x80\x02](cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R"
        b"(K\x01K\x02\x85cnumpy\ndtype\nU\x02i2K\x00K\x01\x87R(K\x03U\x01<NNNJ\xff\xff\xff\xff"
        b"J\xff\xff\xff\xffK\x00tb\x89U\x04\xc8\x00\x1e\x00tb"
        b"c__builtin__\nset\n]U\x03004a\x85Re."
    )
    put(tmp_path / "a.pkl", written)
    assert pickles.load(tmp_path / "a.pkl") == [[200, 30], {"004"}]


@given(
    arrays.arrays(
        arrays.integer_dtypes() | arrays.floating_dtypes() | arrays.boolean_dtypes(),
        arrays.array_shapes(max_side=3),
    ),
    st.sampled_from("CF"),
    st.integers(0, pickle.HIGHEST_PROTOCOL),
)
def test_arrays_and_scalars_load_as_numpy_loads_them(tmp_path_factory, array, order, protocol):
    array = np.asarray(array, order=order)
    file = tmp_path_factory.getbasetemp() / "array.pkl"
    put(file, pickle.dumps((array, array.flat[0]), protocol))
    np.testing.assert_equal(pickles.load(file), (array.tolist(), array.flat[0].item()))


def test_the_real_records_3d_box_lies_on_its_2d_box_and_its_track_is_in_the_real_splits(
    tmp_path, shared
):
    real = shared / "data/metadata/boxcars116k"
    splits = json.loads((real / "classification_splits.excerpt.json").read_text())
    names = {number: name for name, number in splits["hard"]["types_mapping"].items()}
    tracks = {}
    for each in splits.values():
        for part in ("train", "validation", "test"):
            each[part] = [pair for pair in each[part] if pair[0] < 8]
    for part in ("train", "validation", "test"):
        tracks |= {track: names[number] for track, number in splits["hard"][part]}
    samples = [sample(track, tracks[track]) for track in range(8)]
    samples[4] = json.loads((real / "sample_4.json").read_text())
    put(tmp_path / "json_data/dataset.json", json.dumps({"samples": samples}))
    put(tmp_path / "json_data/classification_splits.json", json.dumps(splits))
    touch(tmp_path, ["images/uvoz/4/000004_000.png"])

    reading = Reading(boxcars116k, tmp_path)
    crops = [car for car in reading.vehicles.values() if car.track == "4"]
    assert (len(crops), reading.notes) == (3, "")
    for crop in crops:
        corners = np.reshape(crop.box3d, (8, 2))
        x, y, width, height = crop.box
        assert np.allclose(
            [corners.min(0), corners.max(0)], [(x, y), (x + width, y + height)], atol=15
        )
        labels = [place.label for place in crop.official]
        assert labels == ["skoda fabia combi mk1", "skoda fabia combi", "skoda", "combi"]
