import subprocess
import sys
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from curation import taxonomy

quick = settings(derandomize=True, deadline=None, max_examples=150)

ONE_CAR = {
    "BMW 3 Series": [
        "BWM/BWM 3 Series",
        "bmw_325i_2004",
        "BMW 3系",
        "宝马3系",
        "bmw3",
        "BMW 3er",
        "bmw 3-gt hatchback mk1",
        "BMW 320d xDrive Touring",
        "BMW/3 Series/E46",
    ],
    "Mercedes-Benz C-Class": [
        "Merc C",
        "Benz/Benz C Class AMG",
        "mercedes_benz_c230_2004",
        "Mercedes C 220 CDI",
        "Mercedes-AMG C63 S",
        "Mercedes Classe C",
        "Mercedes C级",
    ],
    "Volkswagen Tiguan": ["VW Tiguan", "vwtiguan", "\uff36\uff37 Tiguan", "2019 VW Tiguan 2.0 TDI"],
    "Volkswagen Passat": ["Volkswagen/Magotan", "volkswagen passat combi mk6", "VW Passat B8"],
    "Kia Optima": ["KIA/KIA K5", "kia_magentis_2003", "Киа Оптима"],
    "Kia Ceed": ["Kia Cee\u2019d", "kia cee'd", "KIA_CEED"],
    "Ford Kuga": ["FORD_KUGA", "007.Ford Kuga", "ford+kuga+2012", "Ford/Ford Kuga"],
    "Ford Fiesta": [
        "ford_fiesta_new",
        "Ford New Fiesta",
        "Ford Fiesta ST Mk7",
        "Ford 嘉年华(进口)",
    ],
    "Skoda Octavia": ["Škoda Octavia Combi", "Skoda/Octavia RS abroad version"],
    "Land Rover Range Rover Evoque": ["range-rover evoque suv mk1", "LAND-ROVER/Evoque"],
    "Dodge Ram": ["ram_1500_2014", "dodge_ram_2500_2004", "Dodge Ram Pickup 3500 Quad Cab 2009"],
    "Ram C/V": ["Ram C/V Cargo Van Minivan 2012", "Ram C-V Cargo Van Minivan 2012"],
    "Mini Coupe": ["MINI/MINI COUPE", "MINI COUPE", "MINI/MINI JCW COUPE"],
    "Mazda 3": ["mazda3", "MAZDA/Axela sedan", "Mazda Mazda3", "mazda_3_hatchback_2010"],
    "Saab 9-5": ["Saab/SAAB 95", "SAAB 9-5", "Saab Saab9-5"],
    "Audi A4": ["AudiA4", "audia4_2012", "Audi A4 white", "Audi_A4_front_view", "Audi A4 - Copy"],
    "Ford F-150": ["FordF150", "Ford F150 images"],
    "BMW M3": ["BMWM3", "BMW E46 M3", "BMW M3 E92"],
    "Renault Clio": ["Renault Clio 4", "Renault Clio IV"],
    "Toyota Prius": ["トヨタ Prius"],
    "DS 5": ["DS/DS 5", "citroen ds5 hatchback mk1"],
}

TWO_CARS = [
    ("toyota_camry_2004", "toyota_camry_solara_2004"),
    ("mini_cooper_2012", "mini_cooper_countryman_2012"),
    ("MINI/MINI", "MINI/MINI ROADSTER"),
    ("jeep_grand_cherokee_1990", "jeep_grand_wagoneer_1990"),
    ("volkswagen_beetle_1968", "volkswagen_beetle_2004"),
    ("fiat_five hundred_1968", "fiat_five hundred_2013"),
    ("Land Rover Range Rover", "Range Rover Sport"),
    ("Land Rover Discovery", "Land Rover Discovery 2.0 Sport"),
    ("Mitsubishi Montero", "Mitsubishi Pajero Sport"),
    ("Mitsubishi Outlander", "Mitsubishi Outlander Sport"),
    ("Toyota Yaris", "Toyota/YARiS L"),
    ("Toyota Yaris", "Toyota Yaris 1.5 Cross"),
    ("Toyota Land Cruiser", "Toyota/Land Cruiser/Prado"),
    ("Toyota Crown", "Toyota/Crown/Kluger"),
    ("Ford Mustang", "Ford Mustang Mach-E"),
    ("ford_fusion_2010", "ford fusion mpv mk1"),
    ("volvo v40 combi mk1", "volvo v40-ng hatchback mk1"),
    ("Hyundai Genesis Sedan 2012", "hyundai_genesis_coupe_2012"),
    ("Chevrolet Silverado", "Chevrolet Silverado EV"),
    ("Fiat 500", "Fiat 500 L"),
    ("Mercedes E-Class", "mercedes benz_e190_1991"),
    ("Mercedes E-Class", "Mercedes S211"),
    ("Mercedes S-Class", "Mercedes S211"),
    ("Mercedes SLC", "mercedes benz_slc450_1977"),
    ("BMW 2 Series", "BMW 2 Series Active Tourer"),
    ("Peugeot 2008", "Peugeot 2008 3008"),
    ("Chery Tiggo", "Chery Tiggo 9"),
    ("Subaru Outback", "Subaru Outback Sport"),
]


@pytest.mark.parametrize(("name", "labels"), ONE_CAR.items())
def test_every_spelling_of_one_car_has_one_name(names, name_of, name, labels):
    assert {label: name_of(label) for label in labels} == dict.fromkeys(labels, name)
    assert all(names.resolve(label).listed for label in labels)


@pytest.mark.parametrize(("one", "other"), TWO_CARS)
def test_different_cars_with_like_names_stay_apart(names, one, other):
    models = names.resolve(one).model, names.resolve(other).model
    assert all(models)
    assert models[0] != models[1]


@pytest.mark.parametrize(
    ("label", "make"),
    [
        ("BWM", "BMW"),
        ("Buck", "Buick"),
        ("Chrey", "Chery"),
        ("Chevy", "Chevrolet"),
        ("Hyundai ", "Hyundai"),
        ("SAAB", "BAIC"),
        ("Saab", "Saab"),
        ("Citroën", "Citroen"),
        (unicodedata.normalize("NFD", "CITROËN"), "Citroen"),
        ("landrover", "Land Rover"),
        ("toyota_van_1987", "Toyota"),
        ("jeep_renegade_2005", "Jeep"),
    ],
)
def test_a_label_that_names_only_a_make_has_no_model(names, label, make):
    found = names.resolve(label)
    assert (found.make, found.model, found.listed) == (make, None, True)


@pytest.mark.parametrize(
    ("label", "make"),
    [
        ("SAAB/SAAB D70", "BAIC"),
        ("Saab/SAAB 9X", "Saab"),
        ("SAAB/900", "Saab"),
        ("Lotus/Lotus L3 sedan", "Youngman Lotus"),
        ("Lotus/Elise", "Lotus"),
        ("Mustang/Mustang F16", "Yema"),
        ("Mustang GT", "Ford"),
        ("Merc Cougar", "Mercury"),
        ("Merc CLS", "Mercedes-Benz"),
        ("GAC/Xinglang", "Gonow"),
        ("GAC GS4", "GAC"),
    ],
)
@pytest.mark.parametrize("kind", [None, "compcars", "folders"])
def test_the_model_tells_two_makes_of_one_name_apart(names, label, make, kind):
    assert names.resolve(label, kind=kind).make == make


def test_a_users_folder_named_saab_in_capitals_is_saab(name_of):
    assert name_of("SAAB", kind="folders") == "Saab"


def test_the_chinese_jetta_is_not_the_jetta_but_the_sagitar_is(name_of):
    american = name_of("volkswagen_jetta_2012", kind="vmmrdb")
    assert name_of("Volkswagen/Jetta", kind="compcars") != american
    assert name_of("Volkswagen JETTA", kind="frontal103") != american
    assert name_of("大众 捷达") != american
    assert name_of("Volkswagen/Jetta abroad version", kind="compcars") == american
    assert name_of("Volkswagen/Sagitar", kind="compcars") == american
    assert name_of("Volkswagen Jetta", kind="folders") == american


@pytest.mark.parametrize(
    ("label", "model", "year"),
    [
        ("honda_civic_coupe_2004", "Civic", 2004),
        ("2004 Honda Civic", "Civic", 2004),
        ("Honda/2004/Civic", "Civic", 2004),
        ("Honda/Civic/2004/red", "Civic", 2004),
        ("Honda Civic 2004-2008", "Civic", None),
        ("honda_civic_1900", "Civic", None),
        ("honda_civic_5008", "Civic", None),
        ("Honda/Civic/unknown", "Civic", None),
        ("Peugeot 2008", "2008", None),
        ("peugeot_2008_2015", "2008", 2015),
        ("peugeot_3008_2008", "3008", 2008),
        ("Zoyte/Zotye 5008", "5008", None),
        ("mazda_b2000_1985", "B-Series", 1985),
        ("Nissan/2021 Vision Gran Turismo", "Vision Gran Turismo", None),
    ],
)
def test_a_year_is_never_taken_for_a_model_nor_a_model_for_a_year(names, label, model, year):
    found = names.resolve(label)
    assert (found.model, found.year) == (model, year)


@pytest.mark.parametrize(
    "value", ["unknown", 5008, "5008", 1900, 0, -2004, 2004.5, "", None, True, np.nan, pd.NA]
)
def test_placeholders_and_impossible_years_are_no_year(value):
    assert taxonomy.valid_year(value) is None


@pytest.mark.parametrize("value", [1926, "1926", " 1926 ", 1926.0, "1926.0", np.int16(1926)])
def test_a_year_is_read_from_a_number_or_text(value):
    assert taxonomy.valid_year(value) == 1926


@pytest.mark.parametrize(
    "label",
    [
        "",
        "..",
        "<b>x</b>",
        "=1+1",
        "C/V",
        "Golf",
        "Volksvagen Golf",
        "minivan",
        "mini van",
        "fords",
    ],
)
def test_a_label_without_a_known_make_is_never_guessed(names, label):
    assert names.resolve(label) == taxonomy.Resolution(label, None, None, None, False)


def test_a_misspelt_model_is_not_mended_by_likeness(names):
    found = names.resolve("Toyota Corola")
    assert (found.make, found.model, found.listed) == ("Toyota", "Corola", False)


def test_only_a_bare_make_is_a_make(names):
    assert all(map(names.is_make, ["VW", "mercedes_benz", "Citroën", "Land Rover", "丰田"]))
    assert not any(map(names.is_make, ["VW Golf", "bmw3", "Ford 2012", "Mustang", "train", ""]))


@quick
@given(
    parts=st.lists(st.sampled_from(["Zorg", "Q", "77", "Wibble", "zx"]), min_size=1, max_size=3),
    separator=st.sampled_from([" ", "_", "-", "", "  ", "."]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    ending=st.sampled_from(["", " 2012", " sedan", " Hatchback 2019"]),
)
def test_an_unlisted_model_has_one_name_however_it_is_typed(names, parts, separator, case, ending):
    plain = names.resolve("Toyota " + " ".join(parts))
    typed = names.resolve(case("toyota_" + separator.join(parts) + ending))
    assert not typed.listed
    assert (typed.make, typed.model) == ("Toyota", plain.model)
    assert names.resolve(f"Toyota {typed.model}").model == typed.model


@quick
@given(data=st.data(), separator=st.sampled_from(" _-/"), year=st.integers(2005, 2012))
def test_case_and_separators_never_change_a_listed_name(names, data, separator, year):
    label = data.draw(st.sampled_from([label for group in ONE_CAR.values() for label in group]))
    plain = names.resolve(label, kind="table", year=year)
    typed = names.resolve(label.swapcase().replace(" ", separator), kind="table", year=year)
    assert (typed.make, typed.model) == (plain.make, plain.model)


@quick
@given(start=st.sampled_from(["", "BMW ", "Mini/Mini/", "mazda", "2012 "]), text=st.text())
def test_any_text_resolves_and_is_kept_unaltered(names, start, text):
    found = names.resolve(start + text)
    assert found.label == start + text
    assert found.make or not (found.model or found.listed)


@pytest.mark.parametrize("filler", ["new ", "ford ", "sedan ", "x/", "ford", "1"])
def test_a_label_of_any_length_resolves(names, filler):
    assert names.resolve("Ford " + filler * 5000 + " zorg").make == "Ford"


def test_resolving_imports_no_heavy_library():
    code = (
        "import sys; from curation import taxonomy; taxonomy.load().resolve('VW Golf');"
        "sys.exit(bool({'pandas', 'numpy', 'rapidfuzz'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
