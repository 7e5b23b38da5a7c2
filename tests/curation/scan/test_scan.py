import hashlib
import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import imagehash
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from curation.scan import reading, scan, workers
from manifests import pictures
from manifests.workspace import Workspace


def scene(seed=0, size=(320, 240)):
    blobs = np.random.default_rng(seed).integers(0, 256, (12, 16, 3), np.uint8)
    return Image.fromarray(blobs).resize(size, Image.Resampling.BICUBIC)


def saved(picture, kind="JPEG", **options):
    picture.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def listed(root, names, boxes=None):
    stats = [(root / name).stat() for name in names]
    return pd.DataFrame(
        {
            "path": names,
            "bytes": [stat.st_size for stat in stats],
            "mtime_ns": [stat.st_mtime_ns for stat in stats],
            "box": pd.Series(boxes or [None] * len(names), dtype=object),
        }
    )


def scan_one(folder, data, boxes=(None,), stored_boxes=False):
    (folder / "a.jpg").write_bytes(data)
    rows = listed(folder, ["a.jpg"] * len(boxes), list(boxes))
    return scan(Workspace(folder / "w"), "cars", folder, rows, stored_boxes)


@pytest.fixture
def download(tmp_path):
    """A function that scans twelve pictures, and the list of the files that were opened."""
    names = [f"{n} 车&+.JPG" for n in range(12)]
    for seed, name in enumerate(names):
        (tmp_path / name).write_bytes(saved(scene(seed)))
    return lambda: scan(Workspace(tmp_path / "w"), "cars", tmp_path, listed(tmp_path, names))


@pytest.fixture
def opened(monkeypatch):
    names, read_file = [], pictures.read_file
    monkeypatch.setattr(pictures, "read_file", lambda p: names.append(p.name) or read_file(p))
    return names


pytestmark = pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")

WHOLE = saved(scene(), quality=90)
MIDDLE = len(WHOLE) // 2
GOOD = {
    "JPEG": WHOLE,
    "progressive": saved(scene(), progressive=True),
    "grey": saved(scene().convert("L")),
    "CMYK": saved(scene().convert("CMYK")),
    "palette": saved(scene().quantize(), "PNG"),
    "16-bit": saved(Image.fromarray(np.asarray(scene().convert("L"), np.uint16) * 257), "PNG"),
    "transparent": saved(scene().convert("RGBA"), "PNG"),
    "WebP": saved(scene(), "WEBP"),
    "two frames": saved(scene(), "MPO", save_all=True, append_images=[scene(1)]),
    "bytes after the end": WHOLE + b"trailer" * 50,
    "padding before the end": WHOLE[:-2] + bytes(300) + WHOLE[-2:],
    "stray bytes in the header": WHOLE.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
}
BAD = {
    "empty": (b"", "empty"),
    "web page": (b"\xef\xbb\xbf\n<!DOCTYPE html><title>404</title>", "web page"),
    "text": (b"not found", "not a picture"),
    "cut in half": (WHOLE[:MIDDLE], "damaged"),
    "cut at 99%": (WHOLE[: len(WHOLE) * 99 // 100], "damaged"),
    "cut, with an end marker": (WHOLE[:MIDDLE] + b"\xff\xd9", "damaged"),
    "zeroed in the middle": (WHOLE[:MIDDLE] + bytes(1024) + WHOLE[MIDDLE + 1024 :], "damaged"),
    "progressive, cut": (GOOD["progressive"][:-900], "damaged"),
    "CMYK, cut with an end marker": (GOOD["CMYK"][:-900] + b"\xff\xd9", "damaged"),
    "PNG, cut": (GOOD["palette"][:-900], "damaged"),
    "too many pixels": (b"P5 13000 13000 255 ", "over the limit"),
}


@pytest.mark.parametrize("name", GOOD)
def test_any_kind_of_picture_gives_its_size_digest_and_about_the_same_hash(tmp_path, name):
    row = scan_one(tmp_path, GOOD[name]).iloc[0]
    assert pd.isna(row["problem"])
    assert (row["width"], row["height"]) == (320, 240)
    assert row["digest"] == hashlib.sha256(GOOD[name]).hexdigest()
    assert imagehash.hex_to_hash(row["phash"]) - imagehash.phash(scene()) <= 4


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_rejected_with_its_reason(tmp_path, name):
    data, reason = BAD[name]
    assert reason in scan_one(tmp_path, data, [(1, 1, 9, 9)])["problem"][0]


def with_byte(data, at, value):
    return data[:at] + bytes([value]) + data[at + 1 :]


QUIRKS = {
    "stray bytes": lambda data: data.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
    "stray text before the scan": lambda data: data.replace(b"\xff\xda", b"abc\xff\xda", 1),
    "unknown JFIF version": lambda data: with_byte(data, data.index(b"JFIF") + 5, 3),
    "wrong range for the scan": lambda data: with_byte(data, data.index(b"\xff\xda") + 12, 0),
}


@pytest.mark.parametrize("quirk", QUIRKS)
@pytest.mark.parametrize(
    "damage", ["cut in half", "cut, with an end marker", "zeroed in the middle"]
)
def test_a_quirk_in_the_header_is_harmless_and_hides_no_damage(tmp_path, quirk, damage):
    assert scan_one(tmp_path, QUIRKS[quirk](WHOLE))["problem"].isna().all()
    shutil.rmtree(tmp_path / "w")
    assert "damaged" in scan_one(tmp_path, QUIRKS[quirk](BAD[damage][0]))["problem"][0]


@settings(max_examples=150)
@given(st.sampled_from(sorted(GOOD)), st.floats(0, 1), st.binary(max_size=4), st.integers(0, 4))
def test_whatever_passes_the_scan_opens_at_the_size_reported(name, where, inserted, removed):
    at = int(where**4 * len(GOOD[name]))  # Mostly in the header.
    data = GOOD[name][:at] + inserted + GOOD[name][at + removed :]
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "a").write_bytes(data)
        (found,) = reading.read_all(Path(folder), [reading.Job("", "a", (), False)])
    assert found.problem or pictures.decode(data).size == (found.width, found.height)


@pytest.mark.parametrize("size", [(1, 1), (1, 500), (700, 2), (3, 3)])
def test_a_sliver_of_a_picture_is_read(tmp_path, size):
    row = scan_one(tmp_path, saved(scene(size=size)), [(0, 0, 2, 2)]).iloc[0]
    assert (row["width"], row["height"]) == size


@pytest.mark.parametrize("turn", range(1, 9))
def test_size_hash_and_stored_box_follow_the_exif_orientation(tmp_path, turn):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = turn
    mask = Image.new("L", (320, 240))
    mask.paste(255, (10, 20, 110, 70))
    data, mask = saved(scene(), exif=exif), saved(mask, "PNG", exif=exif)
    shown, mask = (ImageOps.exif_transpose(Image.open(io.BytesIO(each))) for each in (data, mask))
    left, top, right, bottom = mask.getbbox()

    row = scan_one(tmp_path, data, [(10, 20, 100, 50)], stored_boxes=True).iloc[0]
    assert (row["width"], row["height"], row["turn"]) == (*shown.size, turn)
    assert (row["box"], row["clipped"]) == ((left, top, right - left, bottom - top), False)
    assert imagehash.hex_to_hash(row["phash"]) - imagehash.phash(shown) <= 4


def test_a_bad_box_is_clipped_or_dropped_and_its_picture_kept(tmp_path, opened):
    boxes = [(0.1, 0.2, 30.7, 40.1), (-5, 200, 50, 90), (9, 9, 1, 1), (400, 0, 9, 9), None]
    found = scan_one(tmp_path, WHOLE, [*boxes, (np.nan, 0, 9, 9)])
    assert found["box"].tolist() == [boxes[0], (0, 200, 45, 40), None, None, None, None]
    assert found["clipped"].tolist() == [False, True, True, True, False, True]
    assert found["problem"].isna().all()
    assert opened == ["a.jpg"]


def test_rows_come_back_in_their_order_and_with_their_index(tmp_path):
    for n in (1, 2):
        (tmp_path / f"{n}.jpg").write_bytes(saved(scene(size=(100 * n, 80))))
    rows = listed(tmp_path, ["2.jpg", "1.jpg", "2.jpg"]).set_axis([7, 3, 5])
    found = scan(Workspace(tmp_path / "w"), "cars", tmp_path, rows)
    assert found["width"].to_dict() == {7: 200, 3: 100, 5: 200}
    assert scan(Workspace(tmp_path / "w"), "cars", tmp_path, rows[:0]).empty


def test_a_second_scan_reads_only_what_changed(tmp_path, download, opened):
    first = download()
    opened.clear()
    assert download().equals(first)
    (tmp_path / "3 车&+.JPG").write_bytes(saved(scene(size=(99, 88))))
    assert download()["width"][3] == 99
    assert opened == ["3 车&+.JPG"]


def test_a_file_that_could_not_be_opened_is_tried_again(tmp_path):
    (tmp_path / "a.jpg").write_bytes(WHOLE)
    job = (Workspace(tmp_path / "w"), "cars", tmp_path, listed(tmp_path, ["a.jpg"]))
    (tmp_path / "a.jpg").rename(tmp_path / "away")
    assert scan(*job)["problem"][0].startswith("unreadable")
    (tmp_path / "away").rename(tmp_path / "a.jpg")
    assert scan(*job)["problem"].isna().all()


def test_a_stopped_scan_resumes(download, opened, monkeypatch):
    class StopsAtTheSecondBatch(workers.bar("", 0).__class__):
        calls = 0

        def update(self, count):
            self.calls += 1
            if self.calls == 2:
                raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(workers, "BATCH", 1)
        patch.setattr(workers, "bar", lambda *_: StopsAtTheSecondBatch(disable=True))
        download()
    asked, read_all = [], reading.read_all
    monkeypatch.setattr(
        workers, "read_all", lambda r, jobs: asked.extend(jobs) or read_all(r, jobs)
    )
    assert download()["problem"].isna().all()
    assert len(asked) == 10


def test_a_damaged_or_deleted_cache_changes_nothing(tmp_path, download):
    first = download()
    for part in (tmp_path / "w" / "cache").rglob("*.arrow"):
        part.write_bytes(part.read_bytes()[:1000])
    assert download().equals(first)
    shutil.rmtree(tmp_path / "w" / "cache")
    assert download().equals(first)


@pytest.mark.parametrize("where", [0.01, 0.03, 0.5, 0.999])
def test_one_wrong_bit_in_the_cache_has_its_files_read_again(tmp_path, download, opened, where):
    first = download()
    (part,) = (tmp_path / "w" / "cache").rglob("*.arrow")
    data = part.read_bytes()
    at = int(where * len(data))
    part.write_bytes(with_byte(data, at, data[at] ^ 1))
    opened.clear()
    assert download().equals(first)
    assert len(opened) == 12


def test_the_cache_forgets_files_that_are_gone(tmp_path, download):
    def size():
        return sum(part.stat().st_size for part in (tmp_path / "w" / "cache").rglob("*.arrow"))

    download()
    before = size()
    scan_one(tmp_path, WHOLE)
    assert size() < before / 4


def test_processes_give_the_same_result_from_a_script_with_no_main_guard(tmp_path, download):
    names = [f"{n} 车&+.JPG" for n in range(12)]
    listed(tmp_path, names).to_pickle(tmp_path / "rows")
    (tmp_path / "script.py").write_text(
        f"import sys; sys.path.insert(0, {str(Path(reading.__file__).parents[2])!r})\n"
        "from pathlib import Path\n"
        "import pandas as pd\n"
        "from curation.scan import scan, workers\n"
        "from manifests.workspace import Workspace\n"
        "print('started')\n"
        "workers.PROCESSES_FROM = 1\n"
        "scan(Workspace(Path('2')), 'cars', Path.cwd(), pd.read_pickle('rows')).to_pickle('o')\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"started\n", b"")
    assert pd.read_pickle(tmp_path / "o").equals(download())


def test_the_hash_of_a_real_picture_is_close_to_that_of_a_full_decode(shared, tmp_path):
    root = shared / "data" / "downloads" / "vmmrdb"
    names = [path.relative_to(root).as_posix() for path in sorted(root.rglob("*.jpg"))[::5]]
    found = scan(Workspace(tmp_path), "cars", root, listed(root, names))
    off = [
        imagehash.hex_to_hash(ours) - imagehash.phash(Image.open(root / name))
        for name, ours in zip(names, found["phash"], strict=True)
    ]
    assert np.mean(np.array(off) <= 4) > 0.95
