import csv
import io
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from curation import taxonomy
from curation.recipes import thesis
from curation.recipes.build import build
from curation.sources.ingest import ingest
from manifests.workspace import Workspace
from tests.curation.sources.laying_out import lines, touch


def vehicles(kind, sizes):
    """Rows from pictures by class. A class is a raw label, or that and its `source_class`."""
    classes = [key if isinstance(key, tuple) else (key, None) for key in sizes]
    frame = pd.DataFrame(classes, columns=["raw_label", "source_class"], dtype="str")
    return frame.loc[frame.index.repeat(list(sizes.values()))].assign(kind=kind).reset_index()


def classes(name, rows, by="raw_label"):
    labels = thesis.select(name, rows).labels.dropna()
    return dict(zip(rows[by][labels.index], labels, strict=True))


def partition(labels):
    members = {}
    for member, label in labels.items():
        members.setdefault(label, set()).add(member)
    return sorted(map(sorted, members.values()))


def counts(selection):
    return {count.what: (count.published, count.ours) for count in selection.counts}


def rows_of(shared, file):
    return list(csv.DictReader(lines(shared / "data/metadata" / file)))


def resolved(shared, level, source):
    rows = rows_of(shared, f"fusion/{level}_resolved.csv")
    return [row for row in rows if row["source"] == source]


@pytest.fixture(scope="module")
def compcars(shared):
    sizes = {
        (f"{r['make_name']}/{r['model_name']}", f"{r['make_id']}/{r['model_id']}"): int(r["images"])
        for r in rows_of(shared, "compcars/derived/classes_431.csv")
    }
    return vehicles("compcars", sizes | {("Audi/Audi A4 hybrid", "78/20"): 50})


COMPCARS = {
    "thesis-fusion-models": (75, 13_211),
    "thesis-fusion-makers": (27, 28_960),
    "thesis-compcars-models": (431, 52_083),
    "thesis-compcars-makers": (73, 52_083),
}


@pytest.mark.parametrize("name", COMPCARS)
def test_compcars_gives_the_published_classes_and_pictures(compcars, name):
    chosen = thesis.select(name, compcars)
    assert (chosen.labels.nunique(), chosen.labels.count()) == COMPCARS[name]
    assert counts(chosen)["classes"] == (COMPCARS[name][0],) * 2
    absent = ("VMMRdb is not among the sources.", "Frontal-103 is not among the sources.")
    assert chosen.partial == (absent if "fusion" in name else ())


def test_synthetic_pictures_under_the_real_paths_build_to_the_published_counts(tmp_path, shared):
    real, root = shared / "data/metadata/compcars", tmp_path / "CompCars/data"
    picture = io.BytesIO()
    Image.new("RGB", (8, 8), "red").save(picture, "JPEG")
    # To be quick, a model outside Fusion has one picture, which is enough to be a class.
    whole = {row["source_label"] for row in resolved(shared, "models", "compcars")}
    paths = {}
    for side in ("train", "test"):
        for path in lines(real / f"derived/split_70_30/{side}.txt.gz"):
            model = path.rsplit("/", 2)[0]
            paths[path if model in whole else model] = path
    touch(root / "image", paths.values(), picture.getvalue())
    touch(root, ["misc/make_model_name.mat"], (real / "data/misc/make_model_name.mat").read_bytes())
    workspace = Workspace.open(tmp_path / "workspace", create=True)
    ingest(workspace, [tmp_path / "CompCars"])
    build(workspace, list(COMPCARS))
    built = {n: pd.read_parquet(tmp_path / f"workspace/manifests/{n}.parquet") for n in COMPCARS}
    assert [rows["label"].nunique() for rows in built.values()] == [75, 27, 431, 73]
    assert len(built["thesis-fusion-models"]) == 13_211
    assert (built["thesis-fusion-models"]["split"] == "test").mean() == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize(("level", "numbered"), [("models", "source_class"), ("makers", "make")])
def test_compcars_members_are_those_that_the_authors_ids_number(shared, compcars, level, numbered):
    """The ids are positions among the 431 models, or among their makes by first appearance."""
    models = compcars.drop_duplicates("source_class").iloc[:431]
    makes = models["raw_label"].str.replace(r"(Dongfeng)feng.*|/.*", r"\1", regex=True)
    ids = pd.factorize(models.assign(make=makes)[numbered])[0]
    table = lines(shared / f"data/metadata/fusion/Fusion{level.title()}.txt")
    rows = [line.split() for line in table[1 : 76 if level == "models" else 28]]
    by_id = {int(each): row[-4] for row in rows for each in row[-3].split(",")}
    folders = zip(models["source_class"], ids, strict=True)
    truth = {folder: by_id[number] for folder, number in folders if number in by_id}
    ours = classes(f"thesis-fusion-{level}", compcars, by="source_class")
    assert partition(ours) == partition(truth)


@pytest.mark.parametrize("level", ["models", "makers"])
def test_each_fusion_class_joins_the_same_members_of_all_three_sources(shared, compcars, level):
    table = [row for row in rows_of(shared, f"fusion/{level}_resolved.csv") if row["source_label"]]
    folders = [row["source_label"] for row in table if row["source"] == "vmmrdb"]
    frontal = {
        f"{row['make']}_{row['model']}_2014": f"{row['make']} {row['model']}"
        for row in rows_of(shared, "frontal103/thesis_model_names.csv")
    }
    others = {"acura_mdx_2005": 30, "hyundai_sonata_2010": 30}
    parts = [
        compcars.assign(member=compcars["source_class"]),
        vehicles("vmmrdb", dict.fromkeys(folders, 21) | others).assign(member=pd.col("raw_label")),
        vehicles("frontal103", dict.fromkeys(frontal, 1)).assign(member=list(frontal.values())),
    ]
    ours = classes(f"thesis-fusion-{level}", pd.concat(parts, ignore_index=True), by="member")
    truth = {row["source_label"]: row["fusion_class"] for row in table}
    assert partition(ours) == partition(truth)


def test_the_thesis_errors_are_kept():
    rows = vehicles("compcars", {("SAAB/SAAB D70", "128/1893"): 1, ("Audi/A3 sedan", "78/11"): 1})
    assert classes("thesis-fusion-makers", rows)["SAAB/SAAB D70"] == "Saab"
    assert classes("thesis-fusion-models", rows) == {}
    rows = vehicles("vmmrdb", {"toyota_camry_solara_2004": 21, "bmw_318i_1995": 99})
    assert classes("thesis-fusion-models", rows) == {"toyota_camry_solara_2004": "Toyota Camry"}


@pytest.mark.parametrize("level", ["models", "makers"])
def test_fusion_classes_have_the_names_that_other_manifests_use(compcars, level):
    listed = taxonomy.load().classes()
    names = {*listed, *(f"{make} {model}" for make in listed for model in listed[make])}
    assert set(thesis.select(f"thesis-fusion-{level}", compcars).labels.dropna()) - names == set()


def test_a_subsets_make_is_named_by_its_models(compcars):
    ours = classes("thesis-compcars-makers", compcars, by="source_class")
    assert ours["81/68"] == "BMW"
    assert ours["128/1893"] != "Saab"  # It is BAIC's Senova D70.
    assert ours["34/567"] == ours["35/557"] == ours["36/553"] == "Dongfeng"


def test_vmmrdb_badges_stay_apart_and_variants_are_merged():
    folders = ["bmw_325i_2004", "bmw_328i_1999", "honda_civic_2001", "honda_civic_coupe_2002"]
    rows = vehicles("vmmrdb", dict.fromkeys(folders, 21))
    expected = ["bmw_325i", "bmw_328i", "Honda Civic", "Honda Civic"]
    assert list(classes("thesis-vmmrdb-models", rows).values()) == expected
    assert list(classes("thesis-vmmrdb-3040", rows).values()) == folders


@pytest.mark.parametrize(
    ("larger", "of_20", "kept"), [(3_040, 90, 3_040), (2_950, 90, 3_040), (100, 90, 100)]
)
def test_vmmrdbs_size_cut_is_the_one_that_gives_3040_folders(larger, of_20, kept):
    sizes = [21] * larger + [20] * of_20 + [19] * 50
    rows = vehicles("vmmrdb", {f"ford_m{n}_2000": size for n, size in enumerate(sizes)})
    chosen = thesis.select("thesis-vmmrdb-3040", rows)
    assert counts(chosen)["classes"] == (3_040, kept)
    assert ("class folders" in chosen.partial[0]) == (kept != 3_040)


def test_underscores_for_spaces_change_no_vmmrdb_class(shared):
    folders = lines(shared / "data/metadata/vmmrdb/folders.txt")
    respelt = {folder.replace(" ", "_"): folder for folder in folders}
    rows = vehicles("vmmrdb", dict.fromkeys(respelt, 21))
    ours = {respelt[key]: label for key, label in classes("thesis-vmmrdb-models", rows).items()}
    assert partition(ours) == partition({f: tuple(f.split("_")[:2]) for f in respelt.values()})


@pytest.fixture(scope="module")
def frontal_models(shared):
    """103 makes and 1,050 models: the thesis's at their positions, and synthetic ones between."""
    named = {}
    for row in rows_of(shared, "frontal103/thesis_model_names.csv"):
        named.setdefault(row["make"], []).append(row)
    named["LandRover"] = [{"model": f"L{n}", "thesis_id_of_1050": n} for n in range(624, 630)]
    named["Porsche"] = [{"model": f"P{n}", "thesis_id_of_1050": n} for n in range(832, 840)]
    places = {"LandRover": 56, "Porsche": 76}
    for row in resolved(shared, "makers", "frontal103"):
        if row["source_label"]:
            places[row["source_label"].split()[0]] = int(row["thesis_id"])
    makes = []
    for make, place in [*sorted(places.items(), key=lambda item: item[1]), (None, 103)]:
        before = makes[-1] if makes else "A"
        makes += [f"{before}0{n:02d}" for n in range(place - len(makes))] + [make]

    models, filler = [], None
    for make in makes[:-1]:
        rows = named.get(make, [{"model": "M", "thesis_id_of_1050": ""}])
        gap = int(rows[0]["thesis_id_of_1050"] or len(models)) - len(models)
        models += [(filler, f"M{n:03d}") for n in range(gap)]
        models += [(make, row["model"]) for row in rows]
        filler = filler if make in named else make
    models += [(filler, f"M{n:03d}") for n in range(1_050 - len(models))]
    assert (len({make for make, _ in models}), len(set(models))) == (103, 1_050)
    return models


def frontal(models):
    return vehicles("frontal103", {f"{make}/{model}/2014": 1 for make, model in models})


def test_unnamed_frontal_ids_are_resolved_by_position_in_a_whole_copy(frontal_models):
    ours = classes("thesis-fusion-models", frontal(frontal_models))
    assert len(ours) == 113
    assert {key.split("/")[1]: ours[key] for key in ours if key.startswith(("Land", "Por"))} == {
        "L624": "Land Rover Discovery",
        "L625": "Land Rover Discovery",
        "L626": "Land Rover Range Rover",
        "L628": "Land Rover Range Rover",
        "P832": "Porsche 911",
        "P836": "Porsche Cayenne",
        "P839": "Porsche Panamera",
    }
    sizes = Counter(classes("thesis-fusion-makers", frontal(frontal_models)).values())
    assert (len(sizes), sizes["Land Rover"], sizes["Porsche"], sizes.total()) == (27, 6, 8, 453)


@pytest.mark.parametrize(
    ("added", "cause"),
    [([], "exactly 103 makes and 1,050 models"), ([("Audi", "A0")], "does not sort the named")],
)
def test_unnamed_frontal_ids_are_left_out_of_a_copy_that_differs(frontal_models, added, cause):
    chosen = thesis.select("thesis-fusion-models", frontal(frontal_models[:-1] + added))
    assert chosen.labels.count() == 106
    assert not chosen.labels.str.contains("Land Rover|Porsche").any()
    assert any(cause in sentence for sentence in chosen.partial)


def test_frontal_names_match_in_other_spellings_and_the_rest_are_shown():
    folders = ["Mercedes-Benz/C级/2015", "MAZDA_3\uff08进口\uff09_2010", "jeep compass 2012"]
    rows = vehicles("frontal103", dict.fromkeys([*folders, "Audi/A4 allroad/2013"], 1))
    assert list(classes("thesis-fusion-models", rows)) == folders
    partial = thesis.select("thesis-fusion-models", rows).partial
    assert any("103 of the thesis's members: Audi/A3, " in sentence for sentence in partial)


@pytest.mark.parametrize("name", thesis.FORMS)
def test_a_form_without_its_sources_is_empty_and_partial(name):
    chosen = thesis.select(name, vehicles("vmmrdb", {"audi_a3_2006": 1}).iloc[:0])
    assert (len(chosen.labels), len(chosen.partial)) == (0, len(thesis.FORMS[name].kinds))


def test_the_published_totals_are_those_of_the_thesis():
    totals = {name: sum(form.pictures.values()) for name, form in thesis.FORMS.items()}
    assert (totals["thesis-fusion-makers"], totals["thesis-fusion-models"]) == (265_833, 101_335)


@settings(max_examples=15)
@given(st.integers(0, 2**16), st.sampled_from(list(thesis.FORMS)))
def test_a_rows_class_does_not_depend_on_the_order_of_rows(seed, name):
    parts = [
        vehicles("vmmrdb", {"audi_a3_2006": 21, "audi_a4_2006": 5, "bmw_x5_2004": 22, None: 2}),
        vehicles("compcars", {("Audi/Audi A4L", "78/2"): 3, ("BWM/BWM X5", "81/105"): 2}),
        vehicles("frontal103", {"Audi_A3_2014": 2, "Kia_Soul_2010": 1, "audi_a4_2006": 1}),
    ]
    rows = pd.concat(parts, ignore_index=True)
    ordered, shuffled = (
        thesis.select(name, r) for r in (rows, rows.sample(frac=1, random_state=seed))
    )
    assert ordered.labels.count() > 0
    pd.testing.assert_series_equal(shuffled.labels.sort_index(), ordered.labels)
    assert (shuffled.partial, shuffled.counts) == (ordered.partial, ordered.counts)
