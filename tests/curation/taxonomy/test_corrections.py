import itertools

import pytest

from curation import taxonomy
from manifests.errors import MotorpoolError


@pytest.fixture
def load(tmp_path):
    def load(*rows, header="label,make,model,source"):
        path = tmp_path / "taxonomy.csv"
        path.write_text("\n".join([header, *rows]), encoding="utf-8")
        return taxonomy.load(path)

    return load


def pair(names, label, **context):
    found = names.resolve(label, **context)
    assert found.listed, label
    return found.make, found.model


def test_an_absent_or_empty_table_changes_nothing(tmp_path, load, names):
    (tmp_path / "empty.csv").touch()
    for own in [taxonomy.load(tmp_path / "no.csv"), taxonomy.load(tmp_path / "empty.csv"), load()]:
        assert own.classes() == names.classes()


def test_a_row_names_its_label_in_any_case_and_year(load):
    own = load("class_07,vw,rabbit")
    assert pair(own, "Class 07") == ("Volkswagen", "Golf")
    assert own.resolve("class_07_2012") == taxonomy.Resolution(
        "class_07_2012", "Volkswagen", "Golf", 2012, True
    )


def test_numbered_classes_are_not_run_together(load):
    own = load("1_12,Audi,A3", "11_2,Audi,A4", "?,Audi,", "7,Audi,")
    assert [pair(own, label)[1] for label in ["1_12", "11_2", "?", "7"]] == ["A3", "A4", None, None]
    assert own.resolve("112").make is own.resolve("-").make is own.resolve("7 x").make is None


def test_a_new_name_of_a_make_works_with_all_its_models(load):
    own = load("Volksvagen,Volkswagen,")
    assert pair(own, "volksvagen_golf_gti_2012") == ("Volkswagen", "Golf")
    assert own.is_make("VOLKSVAGEN")


def test_a_new_make_and_model_keep_the_users_spelling(load):
    own = load(",Zorg Motors,Big One", ",Toyota,Toyota Crown Signia")
    assert pair(own, "zorg_motors_bigone_sedan_2020") == ("Zorg Motors", "Big One")
    assert pair(own, "TOYOTA CROWN-SIGNIA") == ("Toyota", "Crown Signia")
    assert not own.resolve("Zorg Motors Small One").listed


def test_a_row_splits_a_shipped_model(load):
    own = load("VW Magotan,Volkswagen,Magotan", "mine,VW,magotan", "Ford Fiesta ST,Ford,Fiesta ST")
    assert pair(own, "Volkswagen/Magotan estate") == pair(own, "mine") == ("Volkswagen", "Magotan")
    assert pair(own, "VW Passat") == ("Volkswagen", "Passat")
    assert pair(own, "ford_fiesta_st_2015") == ("Ford", "Fiesta ST")
    assert pair(own, "ford_fiesta_2015") == ("Ford", "Fiesta")


def test_all_names_of_a_model_follow_when_it_is_merged(load):
    own = load("Ford Kuga,Ford,Escape")
    assert pair(own, "Ford 翼虎") == pair(own, "FORD_KUGA_2014") == ("Ford", "Escape")


def test_a_renamed_make_keeps_its_models(load):
    own = load("Vauxhall,Opel,", "Citroen,Citroën,", "BMW,Bavaria,", "x,Bavaria,325i")
    assert pair(own, "vauxhall corsa") == ("Opel", "Corsa")
    assert pair(own, "citroen c3 hatchback mk1") == ("Citroën", "C3")
    assert pair(own, "BWM/BWM 3 Series") == pair(own, "x") == ("Bavaria", "3 Series")
    assert "BMW" not in own.classes()


def test_a_row_with_a_year_corrects_only_that_year(load):
    own = load("volkswagen_beetle_1908,Volkswagen,Beetle")
    assert own.resolve("volkswagen_beetle_1908").year == 1908
    assert pair(own, "volkswagen_beetle_1908") == ("Volkswagen", "Beetle")
    assert pair(own, "volkswagen_beetle_1968") == ("Volkswagen", "Type 1")


def test_a_row_for_a_make_leaves_a_model_named_like_a_year(load):
    assert pair(load("Peugeot,Peugeot,"), "Peugeot 2008") == ("Peugeot", "2008")


def test_a_row_for_one_source_beats_the_others_there_and_nowhere_else(load):
    own = load("a,Audi,A4,mine", "a,Audi,A3,", "VW Jetta,Volkswagen,Jetta (China),mine")
    assert [pair(own, "a", source=source)[1] for source in ["mine", "yours", None]] == [
        "A4",
        "A3",
        "A3",
    ]
    assert pair(own, "Volkswagen Jetta", source="mine")[1] == "Jetta (China)"
    assert pair(own, "Volkswagen Sagitar", source="mine")[1] == "Jetta"
    assert pair(own, "Volkswagen Jetta", source="yours")[1] == "Jetta"


def test_a_source_may_be_typed_as_its_title(load):
    assert pair(load("a,Audi,A4,Stanford Cars"), "a", source="stanford_cars") == ("Audi", "A4")


def test_corrections_leave_the_shipped_taxonomy_alone(load):
    load("Ford Kuga,Ford,Escape", "BMW,Audi,")
    assert pair(taxonomy.load(), "Ford Kuga") == ("Ford", "Kuga")
    assert pair(taxonomy.load(), "BMW") == ("BMW", None)


def test_the_order_of_rows_does_not_matter(load):
    rows = ["Zrg,Zorg,", "Zrg one,zorg,One", "a,Zorg,ONE", "b,Kia,K5", "Kia K5,Kia,K5"]
    labels = ["Zrg", "zorg one", "a", "b", "kia_k5_2021"]
    results = {
        tuple(map(load(*order).resolve, labels))
        for order in itertools.islice(itertools.permutations(rows), 0, None, 7)
    }
    assert len(results) == 1


@pytest.mark.parametrize("model", ["3", "500", "NA", "1E2", "9-3", "007", "None"])
def test_a_model_that_looks_like_a_number_stays_text(load, model):
    assert pair(load(f"x;Zorg;{model}", header="Label;Make;Model"), "x") == ("Zorg", model)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["a,Audi,A3", "A,Audi,A4"], "line 3: 'A' is Audi A4 here, but line 2"),
        (["VW Zorg,VW,Golf", "", "Volkswagen Zorg,VW,Polo"], "line 4: .* but line 2"),
        (["Zrg,Audi,", "zrg,Ford,"], "line 3: .* but line 2"),
        (["Zrg,Audi,", "zrg,Audi,A3"], "line 3: .* but line 2"),
        (["Ford Kuga,Ford,Escape", "Ford Escape,Ford,Edge"], "line 2: .* line 3 turns into"),
        (["Vauxhall,Opel,", "Opel,Buick,"], "line 2: .* line 3 turns into"),
        (["a,,A3"], "line 2: the row has no make"),
        (["a,Audi,-"], "line 2: the model '-'"),
        (["a,Audi,A3", "b,Saab,3-Sep"], "line 3, column model: '3-Sep' is a date"),
        (["a,Audi,A3,,oops"], "line 2: 5 cells"),
    ],
)
def test_a_bad_row_is_refused_by_file_and_line(load, rows, message):
    with pytest.raises(MotorpoolError, match=f"taxonomy.csv, {message}"):
        load(*rows)


def test_a_repeated_row_is_no_contradiction(load):
    assert pair(load("a,Audi,A3", "A,audi,a3"), "a") == ("Audi", "A3")
