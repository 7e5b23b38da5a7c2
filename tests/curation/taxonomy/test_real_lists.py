import csv
import re
from collections import defaultdict
from pathlib import Path

import pytest

MEMBERS = ["compcars", "vmmrdb", "frontal103"]

# Frontal-103's names for these two makes were never published.
UNNAMED = ("Land Rover", "Porsche")

THIRTEEN = {
    "Ford Focus": ["Ford/Classic Focus sedan", "ford_focus_2008", "Ford 福克斯"],
    "Ford Fiesta": ["Ford/Fiesta sedan", "ford_fiesta_2012", "Ford 嘉年华"],
    "Kia Optima": ["KIA/KIA K5", "kia_optima_2012", "Kia K5"],
    "Toyota Corolla": ["Toyota/Huaguan", "toyota_corolla_2005", "Toyota 卡罗拉"],
    "Toyota Venza": ["Toyota/Venza", "toyota_venza_2010", "Toyota 威飒"],
    "Buick Enclave": ["Buck/Enclave", "buick_enclave_2010", "Buick 昂科雷"],
    "Suzuki SX4": ["Suzuki/Tianyu SX4 sedan", "suzuki_sx4_2008", "Suzuki 天语SX4"],
    "Lexus LS": ["Lexus/Lexus LS hybrid", "lexus_ls430_2004", "Lexus LS"],
    "Mercedes-Benz R-Class": ["Benz/Benz R Class", "mercedes benz_r350_2006", "Mercedes R级"],
    "Infiniti FX": ["Infiniti/Infiniti QX70", "infiniti_fx35_2005", "Infiniti FX"],
    "Infiniti M": ["Infiniti/Infiniti Q70L", "infiniti_m35_2006", "Infiniti Q70"],
    "Nissan Versa": ["Nissan/Sunshine", "nissan_versa_2012", "Nissan sunny"],
    "Cadillac STS": ["Cadillac/Seville SLS", "cadillac_sts_2006", "Cadillac SLS赛威"],
}

LEFT_OUT_BY_THE_THESIS = {
    "Audi A3": ["Audi/Audi A3 sedan"],
    "BMW 3 Series": ["bmw_318i_1995", "bmw_3series_2004"],
    "BMW 6 Series": ["bmw_650i_2007"],
    "Buick Regal": ["Buck/Regal GS"],
    "Cadillac CTS": ["Cadillac CTS"],
    "Chevrolet Aveo": ["Chevy/Lova", "chevrolet_sonic_2012", "Chevrolet 乐风"],
    "Kia Forte": ["KIA/Shuma", "KIA/KIA K3", "Kia K3S"],
    "Mazda 3": ["MAZDA/Axela sedan", "Mazda Mazda3Axela"],
    "Mazda 6": ["MAZDA/Atenza", "MAZDA/Ruiyi coupe", "Mazda 睿翼轿跑"],
    "Mercedes-Benz SLK": ["mercedes benz_slk320_2001"],
    "Mitsubishi Lancer": ["Mitsubishi/Mitsubishi Fortis", "Mitsubishi Evo"],
    "Volkswagen Beetle": ["volkswagen_bug_2001"],
    "Volkswagen Golf": ["volkswagen_rabbit_2007", "volkswagen_r32_2008"],
    "Volkswagen Jetta": ["Volkswagen/Sagitar", "Volkswagen Sagitar"],
    "Volkswagen Passat": ["Volkswagen/Magotan estate", "Volkswagen/Variant", "Volkswagen R36"],
}

# The thesis's classes that hold two cars, each with the car that does not belong.
MIXED = {
    "Fiat 500": "Fiat Nuova 500",
    "Land Rover Range Rover": "Land Rover Range Rover Sport",
    "Mini Cooper": "Mini Countryman",
    "Mitsubishi Montero": "Mitsubishi Pajero Sport",
    "Toyota Camry": "Toyota Solara",
    "Toyota Yaris": "Toyota Yaris L",
    "Volkswagen Beetle": "Volkswagen Type 1",
    "Volkswagen Jetta": "Volkswagen Jetta (China)",
}


@pytest.fixture(scope="module")
def fusion(names, real_labels):
    found = [[names.resolve(label, kind=kind) for label in real_labels[kind]] for kind in MEMBERS]
    return set.intersection(*({f"{r.make} {r.model}" for r in each if r.model} for each in found))


@pytest.fixture(scope="module")
def thesis(shared, compcars_labels, name_of):
    """Our names for the members of each of the thesis's classes."""
    classes = defaultdict(set)
    with (shared / "data/metadata/fusion/models_resolved.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if label := compcars_labels.get(row["source_label"], row["source_label"]):
                classes[row["fusion_class"]].add(name_of(label, kind=row["source"]))
    return classes


@pytest.fixture(scope="module")
def seventy(thesis):
    named = [found for name, found in thesis.items() if not name.startswith(UNNAMED)]
    return set.union(*named) - set(MIXED.values())


@pytest.mark.parametrize(
    ("kind", "count"),
    [
        ("boxcars116k", 693),
        ("compcars", 1707),
        ("compcars_sv", 281),
        ("folders", 105),
        ("frontal103", 439),
        ("stanford_cars", 196),
        ("vmmrdb", 9170),
    ],
)
def test_every_real_label_is_listed_and_needs_no_reader_for_its_make(
    names, real_labels, kind, count
):
    assert len(real_labels[kind]) == count
    for label in real_labels[kind]:
        found = names.resolve(label, kind=kind)
        assert found.listed, label
        assert names.resolve(label).make == found.make
        spaced = names.resolve(label.replace("/", " "), kind=kind)
        assert (spaced.make, spaced.model) == (found.make, found.model)


def test_only_vmmrdb_and_stanford_labels_have_years(names, real_labels):
    for kind, labels in real_labels.items():
        for label in labels:
            dated = kind in ("vmmrdb", "stanford_cars") and not label.endswith("1900")
            assert names.resolve(label, kind=kind).year == (int(label[-4:]) if dated else None)


def test_each_compcars_make_folder_is_one_make(names, compcars_labels):
    makes = defaultdict(set)
    for folder, label in compcars_labels.items():
        makes[folder.split("/")[0]].add(names.resolve(label, kind="compcars").make)
    assert len(makes) == 163
    assert [found for found in makes.values() if len(found) > 1] == []
    assert (makes["128"], makes["135"]) == ({"BAIC"}, {"Saab"})
    assert makes["133"] != makes["141"]


def test_a_thesis_class_has_one_name_unless_it_mixes_two_cars(thesis):
    assert len(thesis) == 75
    for name, found in thesis.items():
        assert len(found - {MIXED.get(name)}) == 1, name
        assert name not in MIXED or MIXED[name] in found


def test_fusion_has_the_seventy_models_that_all_three_lists_name(fusion, seventy):
    assert len(seventy) == 70
    assert seventy <= fusion


@pytest.mark.parametrize(("name", "labels"), [*THIRTEEN.items(), *LEFT_OUT_BY_THE_THESIS.items()])
def test_fusion_has_what_the_thesis_missed(fusion, real_labels, name_of, name, labels):
    assert name in fusion
    for label in labels:
        (kind,) = (kind for kind in MEMBERS if label in real_labels[kind])
        assert name_of(label, kind=kind) == name_of(label) == name


def test_the_manual_lists_exactly_the_further_fusion_models(fusion, seventy):
    manual = (Path(__file__).parents[3] / "docs/taxonomy.md").read_text(encoding="utf-8")
    (cell,) = re.findall(r"^\| Added from the rest of CompCars \| (.*?) \|", manual, re.MULTILINE)
    groups = [group.split(": ") for group in cell.split("; ")]
    documented = {f"{make} {model}" for make, models in groups for model in models.split(", ")}
    assert documented == fusion - seventy - set(THIRTEEN)
    assert f"{len(fusion)} models" in manual
