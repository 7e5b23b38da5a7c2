"""Bundles that are damaged, oversize, or written by someone who means harm."""

import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import motorpool
from curation.publishing import bundle
from manifests.errors import MotorpoolError


def forged(original, path, column=None, value=None, change=None):
    """With a seal that fits, as a forger would give it."""
    rows = bundle.read(original)[1]
    about = json.loads(pq.read_metadata(original).metadata[b"motorpool.bundle"])
    if column:
        values = pa.array([value, *rows[column].to_pylist()[1:]], rows[column].type)
        rows = rows.set_column(rows.column_names.index(column), column, values)
    if change:
        change(about)
    return sealed(path, rows, json.dumps(about))


def sealed(path, rows, about):
    with pq.ParquetWriter(path, rows.schema, store_schema=False) as writer:
        writer.write_table(rows)
        writer.add_key_value_metadata({bundle.KEY: about, bundle.SEAL_KEY: bundle.UNSEALED})
    path.write_bytes(bundle.sealed(path.read_bytes()))
    return path


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("id", "../../north-0123456789abcdef", "is not of its source"),
        ("id", "north-0/../../../escaped", "is not an id"),
        ("id", "north-ffffffffffffffff", "repeated or out of order"),
        ("source", "../north", "has no terms of use"),
        ("digest", "../" * 21 + "a", "is not a SHA-256"),
        ("digest", "a" * 64 + "\n", "is not a SHA-256"),
        ("split", "../test", "is not a split"),
        ("split", None, "is empty"),
        ("label", "Lada", "not one of the classes"),
        ("path", "\x1b[2J", "control character"),
        ("raw_label", "a" * 5000, "over the limit of 4,096"),
        ("width", 2**30, "not a picture's"),
        ("box", [0, 0, 10], "is not 4 numbers"),
        ("box", [0, 0, 1e9, 1e9], "not in its picture"),
        ("box", [0, 0, float("nan"), 5], "not in its picture"),
        ("frame", 3, "goes with `frame_box`"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_an_unsound_row_is_refused_by_name(publisher, theirs, tmp_path, column, value, cause):
    path = forged(publisher.bundle, tmp_path / "forged", column, value)
    with pytest.raises(MotorpoolError, match=f"(?s)forged.*`{column}`.*{cause}"):
        motorpool.restore(path, publisher.downloads, workspace=theirs)
    assert not theirs.exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda about: about["manifest"].update(name="../../escaped"), "cannot name a manifest"),
        (lambda about: about["manifest"].update(level="keypoints"), "keypoint schema"),
        (lambda about: about["manifest"].update(partial=["\x1b]0;"]), "control character"),
        (lambda about: about["manifest"].pop("classes"), "manifest.classes"),
        (lambda about: about.update(format=2), "Upgrade motorpool"),
        (lambda about: about.update(format="one"), "damaged"),
    ],
)
def test_an_unsound_header_is_refused(publisher, tmp_path, change, cause):
    with pytest.raises(MotorpoolError, match=cause):
        bundle.read(forged(publisher.bundle, tmp_path / "forged", change=change))


def test_a_published_path_is_never_opened_and_a_label_stays_text(publisher, theirs, tmp_path):
    label = "=1+1/../../<script>"
    path = forged(publisher.bundle, tmp_path / "a", "path", "../../../escaped.jpg")

    def add(about):
        about["manifest"]["classes"].append(label)

    path = forged(path, tmp_path / "b", "label", label, add)
    restored = motorpool.restore(path, publisher.downloads, workspace=theirs)
    assert restored.digest != restored.published_digest
    assert ".." not in motorpool.manifest("fusion-makers", workspace=theirs)["path"][0]
    motorpool.export("fusion-makers", tmp_path / "x/y/out", "imagefolder", workspace=theirs)
    assert len([*(tmp_path / "x/y/out").glob("*/*/*.jpg")]) == len([*tmp_path.rglob("*.jpg")]) == 39
    assert "<script>" not in motorpool.report(workspace=theirs).path.read_text()


def test_a_damaged_bundle_is_refused_wherever_the_damage_is(publisher, tmp_path):
    whole, chance, path = publisher.bundle.read_bytes(), random.Random(0), tmp_path / "damaged"
    spoilt = [b"", b"<html>Not found</html>", whole[:-1], whole[: len(whole) // 2]]
    spoilt.append((publisher.root / "duplicates.parquet").read_bytes())
    for at in chance.sample(range(len(whole)), 200):
        spoilt.append(whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :])
    for data in spoilt:
        path.write_bytes(data)
        with pytest.raises(MotorpoolError, match="damaged is damaged or cut short"):
            bundle.read(path)


def test_oversize_bundles_are_refused_before_they_are_unpacked(publisher, tmp_path):
    metadata, path = pq.read_metadata(publisher.bundle).metadata, tmp_path / "large"
    long_text = pa.DictionaryArray.from_arrays(pa.repeat(0, 50_000), ["a" * 100_000])
    for column, cause in [
        (pa.nulls(bundle.MAX_ROWS + 1, pa.bool_()), "10,000,001 rows"),
        (long_text, "5,000,000,000 bytes once unpacked"),
    ]:
        sealed(path, pa.table({"label": column}), metadata[bundle.KEY])
        assert path.stat().st_size < 100_000
        with pytest.raises(MotorpoolError, match=cause):
            bundle.read(path)
    with path.open("wb") as sparse:
        sparse.truncate(bundle.MAX_BYTES + 1)
    with pytest.raises(MotorpoolError, match="limit is 1,000,000,000"):
        bundle.read(path)
