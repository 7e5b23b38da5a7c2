import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont, ImageOps
from scipy.cluster.hierarchy import DisjointSet

from curation.duplicates.adverts import adverts
from curation.duplicates.clusters import Clusters

LEFT, RIGHT = (0, 0, 320, 240), (320, 0, 320, 240)


def two_cars(lot):
    picture = Image.new("RGB", (640, 240))
    picture.paste(lot.car(0))
    picture.paste(lot.car(1), (320, 0))
    return picture


def card():
    picture = Image.new("RGB", (320, 240), "navy")
    font = ImageFont.load_default(34)
    text = "NEW IN STOCK\nIMAGES ARE\nCOMING SOON"
    ImageDraw.Draw(picture).text((40, 35), text, "white", font, spacing=28)
    return picture


def test_identical_bytes_are_copies_across_sources_and_classes(lot):
    lot.add("b", lot.car(0))
    lot.add("a", lot.car(0), source="web", raw_label="Audi A4")
    lot.add("c", lot.car(0), quality=50)
    lot.add("other", lot.car(1))
    found = lot.dedupe()
    assert found[["copy", "group", "twin", "evidence"]].to_numpy().tolist() == [
        ["a", "a", "b", "identical bytes"],
        ["a", "a", "a", "identical bytes"],
        ["a", "a", "a", "same picture, edited"],
    ]
    counts = lot.counts
    assert (counts.rows, counts.identical, counts.near, counts.groups) == (4, 1, 1, 1)


def test_two_vehicles_in_one_photograph_share_a_group_but_are_not_copies(lot):
    lot.add("left", two_cars(lot), path="both.jpg", box=LEFT)
    lot.add("right", two_cars(lot), path="both.jpg", box=RIGHT)
    lot.add("left_again", two_cars(lot), source="web", box=(10, 10, 300, 220))
    lot.add("unboxed", two_cars(lot), source="web")
    lot.add("right_crop", lot.car(1).crop((10, 10, 300, 230)), source="web")
    found = lot.dedupe()
    assert lot.sets("copy") == {"left left_again", "right right_crop"}
    assert set(found["group"]) == {"left"}
    assert found["evidence"]["unboxed"] == "same photograph"


def test_boxes_of_different_vehicles_in_an_edited_photograph_are_not_copies(lot):
    lot.add("left", two_cars(lot), box=LEFT)
    lot.add("right", two_cars(lot), source="web", quality=50, box=RIGHT)
    lot.dedupe()
    assert (lot.sets("copy"), lot.sets("group")) == (set(), {"left right"})


def test_overlapping_boxes_in_one_file_are_two_vehicles(lot):
    lot.add("near", lot.car(0), path="a.jpg", box=(20, 20, 200, 150))
    lot.add("far", lot.car(0), path="a.jpg", box=(30, 25, 200, 150))
    lot.add("crop", lot.car(0).crop((25, 22, 225, 172)))
    lot.dedupe()
    assert lot.found["copy"]["near"] != lot.found["copy"]["far"]
    assert lot.sets("group") == {"crop far near"}


def test_a_boxed_frame_is_a_copy_of_its_crop_and_of_its_unboxed_self(lot):
    x, y, w, h = lot.box(0)
    lot.add("frame", lot.car(0), box=(x, y, w, h))
    lot.add("crop", lot.car(0).crop((x, y, x + w, y + h)), source="web")
    lot.add("smaller", lot.car(0).resize((200, 150)), source="web")
    lot.dedupe()
    assert lot.sets("copy") == {"crop frame smaller"}


def test_a_track_is_one_group_within_its_source_and_reaches_copies(lot):
    lot.add("a", lot.car(0), track="7")
    lot.add("b", lot.car(1), track="7")
    lot.add("c", ImageOps.mirror(lot.car(1)), source="web")
    lot.add("d", lot.car(2), source="web", track="7")
    assert lot.dedupe()["evidence"]["a"] == "same track"
    assert (lot.sets("copy"), lot.sets("group")) == ({"b c"}, {"a b c"})


def test_an_advert_is_one_group_in_vmmrdb_only(lot):
    for seed, source in enumerate(["vmmrdb", "vmmrdb", "web", "web"]):
        path = f"ford_f150_2006/2006 Ford F-150 XL_00a0a_id{seed}_600x450.jpg"
        lot.add(str(seed), lot.car(seed), source=source, path=path)
    assert lot.dedupe()["evidence"].to_dict() == {"0": "same advert", "1": "same advert"}


@pytest.mark.parametrize(
    ("title", "photos", "is_one"),
    [
        ("2004 Chevy Silverado SS", 3, True),
        ("2004 silverado 5.3", 3, True),
        ("2004 Chevy Silverado SS", 9, False),
        ("2004 Chevy Silverado", 3, False),
        ("2004 chevrolet 1500 silverado", 3, False),
        ("2004 Chevy Silverado S", 3, False),
        ("", 3, False),
    ],
)
def test_only_a_telling_title_of_a_few_photos_is_an_advert(title, photos, is_one):
    paths = [f"chevrolet_silverado_2004/{title}_00X0X_id{n}_600x450.jpg" for n in range(photos)]
    (key,) = set(adverts(paths))
    assert (key is not None) == is_one


@pytest.mark.parametrize(
    ("picture", "flag"),
    [
        (Image.new("RGB", (320, 240), "white"), "blank"),
        (Image.new("RGB", (320, 240), "black"), "blank"),
        (card(), "placeholder"),
    ],
)
def test_a_picture_of_no_car_is_flagged_and_bridges_no_tracks(lot, picture, flag):
    for seed in range(2):
        lot.add(f"car{seed}", lot.car(seed), track=str(seed))
        lot.add(f"none{seed}", picture, track=str(seed))
    assert lot.dedupe()["flag"].to_dict() == {"none0": flag, "none1": flag}


def test_a_lone_blank_is_listed_with_no_twin(lot):
    lot.add("a", Image.new("RGB", (50, 50), "grey"))
    found = lot.dedupe()
    assert found[["copy", "group", "flag"]].to_numpy().tolist() == [["a", "a", "blank"]]
    assert found["twin"].isna().all()


@pytest.mark.parametrize(
    "labels", [["Golf", "Polo", "Passat"], ["001", "002", "003"], ["Audi A4", "BMW X5", "Kia Rio"]]
)
def test_a_photograph_under_three_labels_is_one_copy_and_stays_in_its_track(lot, labels):
    for n, label in enumerate(labels):
        lot.add(str(n), lot.car(0), raw_label=label, track=str(n))
    lot.add("later", lot.car(1), raw_label=labels[0], track="0")
    assert lot.dedupe()["flag"].isna().all()
    assert (lot.sets("copy"), lot.sets("group")) == ({"0 1 2"}, {"0 1 2 later"})


def test_a_box_around_the_whole_of_a_text_card_does_not_make_it_a_car(lot):
    lot.add("a", card(), box=(0, 0, 320, 240))
    assert lot.dedupe()["flag"].tolist() == ["placeholder"]


@pytest.mark.parametrize(("sets", "stand_ins"), [(3, 1), (10, 2)])
@pytest.mark.parametrize("source", ["cars", "vmmrdb"])
def test_a_picture_in_unrelated_tracks_or_adverts_bridges_none(lot, source, sets, stand_ins):
    for n in range(sets):
        pictures = {f"car{n}": n} | {f"none{n}{k}": 50 + k for k in range(stand_ins)}
        for name, seed in pictures.items():
            path = f"ford_f150_2006/2006 Ford F-150 XL{'T' * n}_00a0a_{name}_600x450.jpg"
            track = str(n) if source == "cars" else None
            lot.add(name, lot.car(seed), source, path, quality=90 - n, track=track)
    found = lot.dedupe()
    assert found["flag"].tolist() == ["placeholder"] * sets * stand_ins


def test_an_advert_that_was_posted_three_times_is_one_group(lot):
    for n in range(3):
        for seed in (10, 11, n):
            lot.add(f"{n}-{seed}", lot.car(seed), track=str(n))
    found = lot.dedupe()
    assert found["group"].tolist() == ["0-0"] * 9
    assert found["flag"].isna().all()


def test_a_parked_car_that_a_camera_tracked_three_times_is_one_group(lot):
    for n in range(3):
        lot.add(f"{n}a", lot.car(9), quality=90 - n, track=str(n), camera="c1", frame=10 * n)
        lot.add(f"{n}b", lot.car(n), track=str(n), camera="c1", frame=10 * n + 1)
    found = lot.dedupe()
    assert found["group"].tolist() == ["0a"] * 6
    assert found["flag"].isna().all()


def test_a_small_car_on_white_is_not_flagged(lot):
    picture = Image.new("RGB", (640, 480), "white")
    picture.paste(lot.car(0).resize((80, 60)), (280, 200))
    lot.add("a", picture)
    assert lot.dedupe().empty


def test_not_the_same_cuts_a_chain_and_keeps_identical_bytes_together(lot):
    lot.add("a", lot.car(0), track="1")
    lot.add("a2", lot.car(0))
    lot.add("b", lot.car(0), quality=70)
    lot.add("c", lot.car(0).resize((120, 90)), track="1")
    lot.dedupe()
    assert lot.sets("copy") == {"a a2 b c"}
    lot.edit("c", not_the_same_as=["a2"])
    lot.edit("a", not_the_same_as=["a2"])
    lot.edit("a", not_the_same_as=["a row that is gone"])
    lot.dedupe()
    assert lot.sets("copy") == lot.sets("group") == {"a a2 b"}


def test_a_row_split_off_a_track_leaves_the_rest_together(lot):
    for seed, name in enumerate("abc"):
        lot.add(name, lot.car(seed), track="1")
    lot.ingest()
    lot.edit("a", not_the_same_as=["b"])
    lot.edit("a", not_the_same_as=["c"])
    lot.dedupe()
    assert lot.sets("group") == {"b c"}


PAIRS = st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)).filter(lambda p: p[0] != p[1]))


@given(PAIRS, PAIRS)
def test_clusters_take_every_link_that_joins_no_rows_kept_apart(links, apart):
    clusters, truth = Clusters(list(range(12))), DisjointSet(range(12))
    for pair in apart:
        for row in pair:
            clusters.take_side(row, pair, row)
    for a, b in links:
        clusters.join(a, b)
        both = truth.subset(a) | truth.subset(b)
        if not any(set(pair) <= both for pair in apart):
            truth.merge(a, b)
    assert clusters.names() == [min(truth.subset(row)) for row in range(12)]
