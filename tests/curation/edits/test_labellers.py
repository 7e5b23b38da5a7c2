from dataclasses import asdict

import pytest

from curation.edits import overview
from curation.recipes import fusion
from curation.recipes.catalogue import catalogue
from curation.recipes.pool import Pool
from manifests.errors import MotorpoolError
from tests.making import write

MAKERS, MODELS = "prevention-makers", "prevention-models"
DISAGREE, CANNOT, FEW = "labellers disagree", "labellers cannot tell", "too few labellers"


@pytest.fixture
def road(yard):
    yard.tracks(t1=40, t2=50, t3=60, t4=20)
    return yard


def answer(road, row, *names, **about):
    for who, name in zip(("ana", "bo", "cy"), names, strict=False):
        make, model = [*name.split(), None, None][:2]
        road.say(who, row, saw=True, about=about, make=make, model=model)


def agree_by(road, rule):
    for name, level in ((MAKERS, "make"), (MODELS, "model")):
        text = f'test_only = ["prevention"]\nlevel = "{level}"\n[agreement]\n{rule}'
        write(road.workspace.recipes / f"{name}.toml", text)


@pytest.mark.parametrize(
    ("rule", "answers", "make", "model"),
    [
        ("", ["Ford Focus"], "Ford", "Ford Focus"),
        ("", ["Ford Focus", "ford focus", "Ford Focus"], "Ford", "Ford Focus"),
        ("", ["Ford Focus", "Ford Focus", "Ford Fiesta"], "Ford", DISAGREE),
        ("", ["Ford Focus", "Ford"], "Ford", DISAGREE),
        ("", ["Ford", "Ford"], "Ford", CANNOT),
        ("", ["Ford Focus", ""], DISAGREE, DISAGREE),
        ("", ["", ""], CANNOT, CANNOT),
        ('rule = "majority"', ["Ford Focus", "Kia Rio", "Ford Focus"], "Ford", "Ford Focus"),
        ('rule = "majority"', ["Ford Focus", "Kia Rio", "Ford Fiesta"], "Ford", DISAGREE),
        ('rule = "majority"', ["Ford Focus", "Kia Rio"], DISAGREE, DISAGREE),
        ("min_labellers = 2", ["Ford Focus"], FEW, FEW),
    ],
)
def test_a_name_is_accepted_by_the_recipes_rule(road, rule, answers, make, model):
    if rule:
        agree_by(road, rule)
    answer(road, "t1", *answers)
    assert (road.fates(MAKERS)["t1"], road.fates(MODELS)["t1"]) == (make, model)


def test_a_labeller_changes_only_their_own_answer(road):
    answer(road, "t1", "Ford Focus", "Kia Rio")
    answer(road, "t1", "Audi")
    given = overview.answers(Pool(road.workspace))[["who", "make", "model"]].fillna("")
    assert given.values.tolist() == [["ana", "Audi", ""], ["bo", "Kia", "Rio"]]


def test_a_settlement_rules_on_the_answers_that_it_saw(road):
    answer(road, "t1", "Ford Focus", "Kia Rio")
    assert overview.disputes(Pool(road.workspace))["value"].tolist() == ["Ford Focus", "Kia Rio"]
    for added in (1, 0):
        ruling = road.say("ana", "t1", saw=True, about={"settles": True}, make="Kia", model="Rio")
        assert len(ruling) == added
    assert road.fates(MODELS)["t1"] == "Kia Rio"
    assert overview.disputes(Pool(road.workspace)).empty
    road.say("cy", "t1", make="Audi", model=None)
    assert road.fates(MAKERS)["t1"] == DISAGREE


def test_the_agreement_rate_is_of_the_answers_as_they_were_given(road):
    answer(road, "t1", "Ford Focus", "Ford Fiesta")
    answer(road, "t2", "Kia Rio", "Audi", "Kia Rio")
    road.say("di", "t2", saw=True, about={"settles": True}, make="Kia", model="Rio")
    answer(road, "t3", "BMW", how="suggestion", run="r1")
    chosen = road.select(MAKERS)
    assert asdict(chosen.labelling) == {
        "rule": "all",
        "labellers": ("ana", "bo", "cy"),
        "answered": 3,
        "compared": 2,
        "same_make": 1,
        "same_model": 0,
        "alone": 1,
        "settled": 1,
    }
    assert chosen.suggestions == 1
    assert road.rows(MAKERS).query("relabelled").index.tolist() == ["t3"]


def test_a_vehicle_under_two_tracks_is_one_row_and_a_distant_one_is_none(road):
    road.join(groups=["t1 t2 t3"])
    for row in ("t1", "t2"):
        answer(road, row, "Ford")
    assert road.fates(MAKERS) == {
        "t1": "another track of the vehicle is kept",
        "t2": "Ford",
        "t3": "no label",
        "t4": "filtered by size",
    }


def test_prevention_is_all_test_rows_and_a_dash_cam_is_not(yard):
    for letter, kind in (("p", "prevention"), ("m", "mot")):
        yard.tracks(f"my_{kind}", kind, **{f"{letter}{n}": 40 for n in range(20)})
    assert set(yard.rows(MAKERS)["split"]) == {"test"}
    assert "train" in set(yard.rows("my_mot-makers")["split"])
    assert "my_prevention-makers" not in catalogue(yard.workspace)


@pytest.mark.parametrize(("name", "source"), [("mine", "prevention"), (MAKERS, "cars")])
def test_no_recipe_trains_on_prevention(road, name, source):
    write(road.workspace.recipes / f"{name}.toml", f'sources = ["{source}"]\nlevel = "make"')
    with pytest.raises(MotorpoolError, match=f"Move {source} from `sources` to `test_only`"):
        catalogue(road.workspace)


def test_nor_on_a_row_of_another_source_that_is_grouped_with_it(road):
    write(
        road.workspace.recipes / "all.toml", 'sources = ["cars"]\nlevel = "make"\nsplit.test = 0.0'
    )
    road.join(groups=["a t1"])
    assert [road.fates("all")[row] for row in "ab"] == ["grouped with a test-only row", "Kia"]


def test_fusion_does_not_choose_crops_that_were_ingested_as_prevention(yard):
    yard.photos("prevention", x="Ford Focus", y="Kia Rio")
    assert fusion.settle_members(yard.workspace) is None
    yard.photos("other", v="Ford Focus", w="Kia Rio")
    assert "cars, other," in fusion.settle_members(yard.workspace)


def test_several_labellers_come_in_one_table_by_drive_camera_and_track(road):
    table = """who,drive,camera,track,make,model
ana,RECORD4/DRIVE3,camera1,1,Ford,Focus
bo,Record4_Drive3,1,001,ford,
ana,record4\\drive3,,2.0,can't tell,
"""
    assert [road.load(table).edits for _ in range(2)] == [3, 0]
    assert road.load("id,make\n{t1},Ford", who="cy").edits == 1
    assert [road.fates(MAKERS)[row] for row in ("t1", "t2")] == ["Ford", CANNOT]
    assert road.fates(MODELS)["t1"] == DISAGREE
    road.load("id,label\n{t1},Ford Focus", who="ana", settle=True)
    assert road.fates(MODELS)["t1"] == "Ford Focus"


def test_an_exported_table_is_not_one_more_labeller(road):
    answer(road, "t1", "Ford Focus")
    done = road.load("id,group,make,model,view\n{t1},{t1},Ford,Focus,front", who="bo")
    assert done.fields == {"view": 1}


def test_a_name_in_other_capitals_is_not_a_second_labeller(road):
    agree_by(road, "min_labellers = 2")
    for who in ("Ana", "ana"):
        road.say(who, "t1", make="Ford", model="Focus")
    assert road.fates(MAKERS)["t1"] == FEW
    line = road.log.read_text()
    road.log.write_text(line + line.replace("Ana", "ANA").replace('"key":"k', '"key":"j'))
    assert road.fates(MAKERS)["t1"] == FEW
    assert road.select(MAKERS).labelling.compared == 0


def test_a_suggestion_that_was_outvoted_was_not_accepted(road):
    agree_by(road, 'rule = "majority"')
    answer(road, "t1", "Ford", "Ford")
    road.say("cy", "t1", about={"how": "suggestion", "run": "r1"}, make="Kia", model=None)
    assert road.select(MAKERS).suggestions == 0
    assert not road.rows(MAKERS).loc["t1", "relabelled"]


def test_a_recipe_of_keypoints_cannot_take_the_test_sets_name(road):
    write(
        road.workspace.recipes / f"{MAKERS}.toml", 'sources = ["prevention"]\nlevel = "keypoints"'
    )
    with pytest.raises(MotorpoolError, match="Rename it"):
        catalogue(road.workspace)
