import json
import shutil

import pytest
from click.testing import CliRunner

import motorpool
from manifests.errors import MotorpoolError
from motorpool.cli import main
from tests.making import write


def test_a_table_sets_each_field_and_a_second_import_adds_nothing(yard):
    table = """Fixes of 4 January;;
Source;Path;Make;Model;Year;View;x;y;width;height;Excluded;notes
cars;a.jpg;vw;golf;2011,0;Back;10,5;10;50;40;;looked twice
;;;
cars;.\\b.jpg;;;;;;;;;a toy
cars;c.jpg;Honda;Civic;NA;;;;;;no
"""
    done = yard.load(table)
    assert (done.edits, done.unchanged) == (2, 1)
    row = yard.rows().loc["a", ["label", "year", "view", "box"]]
    assert row.tolist() == ["Volkswagen Golf", 2011, "rear", [10.5, 10, 50, 40]]
    assert yard.fates()["b"] == "excluded by an edit"
    log = yard.log.read_text()
    assert yard.load(table).edits == 0 and yard.log.read_text() == log
    yard.load("id,model,box,excluded\n{a},-,-,\n{b},,,no")
    assert [yard.fates()[row] for row in "ab"] == ["no model", "Kia Rio"]
    assert yard.rows()["box"].isna().all()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("{b},,Frod,,", "line 3: it sets the make 'Frod'.*Did you mean 'Ford'"),
        ("{b},,Ford,Rio,", "line 3: it sets the Ford model 'Rio'"),
        ("{b},,Saab,03-Sep,", "line 3, column model: '03-Sep' is a date"),
        ("{b},,,,top", "line 3, column view"),
        ("cars-0,,Kia,,", "line 3, column id: no row"),
        (",,Kia,,", "line 3, column id: name the row"),
        ("{b},c.jpg,Kia,,", "line 3, column path: .* is b.jpg"),
        ("{a},,BMW,,", "line 3 gives .* another make than .*line 2"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_applied(yard, row, message):
    with pytest.raises(MotorpoolError, match=message):
        yard.load("id,path,make,model,view\n{a},,Audi,,\n" + row)
    assert not yard.log.exists()


@pytest.mark.parametrize("table", ["", "id,brand\n{a},Kia", "picture,make\na.jpg,Kia"])
def test_a_table_that_sets_nothing_says_which_columns_it_needs(yard, table):
    with pytest.raises(MotorpoolError, match="Give it the column id"):
        yard.load(table)


def test_a_table_overrules_someone_else_only_when_told_to(yard):
    yard.load("id,make\n{a},Audi", who="ana")
    assert yard.load("id,make\n{a},BMW", who="bo").disputed == 1
    assert yard.load("id,make\n{a},BMW", who="bo").edits == 0
    assert yard.load("id,make\n{a},Ford", who="cy", settle=True).disputed == 0
    assert yard.load("id,make\n{a},Audi", who="ana").edits == 0
    assert yard.fates()["a"] == "Ford Focus"


def test_a_table_that_gives_two_copies_two_names_decides_nothing_by_its_order(yard):
    assert yard.load("id,make\n{c},Audi\n{twin},BMW").disputed == 2


def test_a_row_that_was_right_all_along_settles_a_conflict_with_its_copy(yard):
    yard.photos(a="Ford Focus", b="Kia Rio", c="Honda Civic", twin="Kia Rio")
    assert yard.fates()["c"] == "conflicting labels"
    yard.load("id,make,model\n{c},Honda,Civic")
    assert yard.rows().loc[["c", "twin"], "label"].tolist() == ["Honda Civic"] * 2


def test_an_exported_table_gives_only_the_cells_that_were_changed(built, tmp_path):
    motorpool.export("fusion-models", tmp_path / "out", "csv", workspace=built.root)
    file = tmp_path / "out/vehicles.csv"
    assert motorpool.edits.import_(file, workspace=built.root).edits == 0
    text = file.read_text()
    write(file, text.replace(",Ford Focus,", ",Kia Rio,", 1))
    with pytest.raises(MotorpoolError, match="its label 'Kia Rio' is not its make and model"):
        motorpool.edits.import_(file, workspace=built.root)
    write(file, text.replace(",Ford,Focus,", ",Ford,Fiesta,", 1))
    assert [motorpool.edits.import_(file, workspace=built.root).edits for _ in "12"] == [1, 0]


def test_crops_in_class_folders_are_known_by_name(yard, tmp_path):
    yard.tracks(t1=40, t2=40)
    write(tmp_path / "sorted/Ford/Focus/RECORD4_DRIVE3_camera1_1.jpg", "saved again")
    write(tmp_path / "sorted/unknown/RECORD4_DRIVE3_camera1_2.jpg", "saved again")
    stranger = write(tmp_path / "sorted/Kia/other.jpg", "another picture")
    with pytest.raises(MotorpoolError, match=r"other\.jpg is not the picture of one row"):
        motorpool.edits.import_(tmp_path / "sorted", workspace=yard.workspace.root)
    stranger.unlink()
    motorpool.edits.import_(tmp_path / "sorted", workspace=yard.workspace.root)
    assert yard.fates("prevention-models") == {"t1": "Ford Focus", "t2": "labellers cannot tell"}


def test_the_commands_take_a_renamed_picture_from_folder_to_manifest_and_back(built, tmp_path):
    def command(*words):
        result = CliRunner().invoke(main, ["-w", str(built.root), "edits", *map(str, words)])
        assert result.exit_code == 0, result.output
        return result.stdout

    def manifest():
        return motorpool.manifest("vmmrdb-makers", workspace=built.root).set_index("id")

    row = manifest().query("label == 'Ford'").iloc[0]
    (tmp_path / "sorted/Kia").mkdir(parents=True)
    shutil.copy(built.source_root("vmmrdb") / row["path"], tmp_path / "sorted/Kia/1.jpg")
    assert command("import", tmp_path / "sorted", "--as", "ana") == "Added 1 edit (make 1).\n"
    assert manifest().loc[row.name, ["label", "label_before"]].tolist() == ["Kia", "Ford"]
    assert "make Ford -> Kia" in command("list")
    assert command("list", "--by", "bo") == "No edits.\n"
    assert json.loads(command("undo", "--json"))[0]["to"] == {"make": "Kia"}
    assert manifest().loc[row.name, "label"] == "Ford"


@pytest.mark.parametrize("word", ["FALSE", "FALSCH", "0.0", "keep"])
def test_a_no_in_the_excluded_column_is_not_a_reason(yard, word):
    assert yard.load("id,excluded\n{a}," + word + "\n{b},WAHR").edits == 1
    assert [yard.fates()[row] for row in "ab"] == ["Ford Focus", "excluded by an edit"]


def test_a_formulas_error_excludes_nothing(yard):
    with pytest.raises(MotorpoolError, match="line 2, column excluded: #REF!"):
        yard.load("id,excluded\n{a},#REF!")


def test_a_table_that_is_imported_again_does_not_undo_the_fixes_made_since(yard):
    yard.load("id,make,view\n{a},Audi,rear", who="ana")
    yard.say("ana", "a", saw=True, make="BMW")
    done = yard.load("id,make,view\n{a},Audi,front\n{b},Fiat,", who="ana")
    assert (done.edits, done.overtaken) == (2, 1)
    assert yard.rows().loc["a", ["make", "view"]].tolist() == ["BMW", "front"]
    for make, options in (("Audi", {"settle": True}), ("SEAT", {}), ("Audi", {})):
        yard.load("id,make\n{a}," + make, who="ana", **options)
        assert yard.rows().loc["a", "make"] == make


@pytest.mark.parametrize("fixer", ["ana", "bo"])
def test_an_export_that_is_older_than_a_fix_neither_undoes_nor_disputes_it(yard, fixer):
    yard.say(fixer, "a", make="Audi", model="A4")
    yard.say(fixer, "b", make="Fiat", model="500")
    yard.say(fixer, "b", make="SEAT", model="Ibiza")
    table = "id,group,make,model,view\n{a},{a},Ford,Focus,rear\n{b},{b},Fiat,500,"
    done = yard.load(table, who="ana")
    assert (done.fields, done.overtaken, done.disputed) == ({"view": 1}, 2, 0)
    assert [yard.fates()[row] for row in "ab"] == ["Audi A4", "SEAT Ibiza"]


def test_an_untouched_export_settles_no_conflict_and_undoes_no_alias(yard):
    yard.photos(a="Ford Focus", b="Kia Rio", c="Honda Civic", twin="Honda Accord")
    write(yard.workspace.taxonomy_file, "label,make,model\nKia Rio,Kia,Pride\n")
    assert not yard.load("id,group,make,model\n{c},{c},Honda,Civic\n{b},{b},Kia,Rio").edits


def test_the_list_prints_other_peoples_words_as_plain_text(yard):
    yard.say("ana", "a", excluded="\x1b[2Ja\ntoy")
    result = CliRunner().invoke(main, ["-w", str(yard.workspace.root), "edits", "list"], color=True)
    assert result.stdout.splitlines()[1].endswith("excluded  [2Ja toy")


def test_pull_with_no_review_adds_nothing(yard):
    result = CliRunner().invoke(main, ["-w", str(yard.workspace.root), "edits", "pull", "--json"])
    assert json.loads(result.stdout)["edits"] == 0 and not yard.log.exists()
