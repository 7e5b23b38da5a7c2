import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import motorpool
from curation import edits
from curation.edits import overview
from curation.edits.writing import Change, append
from curation.recipes.pool import Pool
from manifests.errors import MotorpoolError
from manifests.keypoints import Point
from tests.making import edit, write

MAKERS = "cars-makers"


def undo(yard, *keys, **options):
    return motorpool.edits.undo(*keys, workspace=yard.workspace.root, **options)


def test_two_who_did_not_see_each_other_make_a_dispute_that_a_third_resolves(yard):
    yard.say("ana", "a", make="Audi")
    yard.say("bo", "a", make="BMW")
    assert yard.fates(MAKERS)["a"] == "disputed"
    sides = overview.disputes(Pool(yard.workspace))
    assert sides[["who", "value"]].values.tolist() == [["ana", "Audi"], ["bo", "BMW"]]
    yard.say("cy", "a", saw=True, make="Audi")
    assert yard.fates(MAKERS)["a"] == "Audi"
    assert yard.states() == ["replaced", "replaced", "stands"]


def test_one_side_resolves_a_dispute_by_repeating_itself_only_if_it_saw_the_other(yard):
    yard.say("ana", "a", make="Audi")
    yard.say("bo", "a", make="BMW")
    assert not yard.say("ana", "a", make="Audi")
    assert yard.say("ana", "a", saw=True, make="Audi")
    assert yard.fates(MAKERS)["a"] == "Audi"


def test_agreeing_or_setting_other_fields_is_no_dispute(yard):
    yard.say("ana", "a", make="vw", view="rear")
    yard.say("bo", "a", make="Volkswagen", model="golf", year=2012)
    yard.say("ana", "b", excluded="a toy")
    yard.say("bo", "b", excluded="a model car")
    assert yard.rows().loc["a", ["label", "view", "year"]].tolist() == [
        "Volkswagen Golf",
        "rear",
        2012,
    ]
    assert yard.fates()["b"] == "excluded by an edit"


def test_a_confirmation_of_one_copy_disputes_a_change_to_another(yard):
    yard.say("ana", "c", about={"how": "confirmed"}, make="Honda", model="Civic")
    yard.say("bo", "twin", make="Honda", model="Accord")
    assert [yard.fates()[row] for row in ("c", "twin")] == ["disputed"] * 2


@pytest.mark.parametrize("second", ["ana", "bo"])
def test_a_clock_that_runs_behind_changes_nothing(yard, second):
    yard.say("ana", "a", make="Audi")
    yard.say(second, "a", saw=True, make="BMW")
    first, last = map(json.loads, yard.log.read_text().splitlines())
    yard.log.write_text(f"{json.dumps(last | {'when': '2001-01-01'})}\n{json.dumps(first)}")
    assert yard.fates(MAKERS)["a"] == "BMW"


def test_one_login_name_on_two_machines_is_still_a_dispute(yard, new_yard):
    other = new_yard()
    yard.say("ubuntu", "a", make="Audi")
    other.say("ubuntu", "a", make="BMW")
    for added in (1, 0):
        assert motorpool.edits.import_(other.log, workspace=yard.workspace.root).edits == added
    assert yard.fates(MAKERS)["a"] == "disputed"


STEP = st.tuples(
    st.sampled_from(["ana", "bo", "cy"]),
    st.sampled_from(["a", "c", "twin"]),
    st.sampled_from(["Audi", "BMW", "Kia", "Audi", "fetch", "undo"]),
)


@settings(max_examples=12)
@given(st.lists(STEP, min_size=5, max_size=10), st.randoms(use_true_random=False))
def test_logs_merge_in_any_order_to_what_their_authors_last_knew(new_yard, steps, random):
    """The truth is kept with sets: each decision, and the decisions that its author knew of."""
    yard, logs = new_yard(), {"ana": [], "bo": [], "cy": []}
    made, knows, undone = [], {who: set() for who in logs}, set()
    for who, row, act in steps:
        yard.log.write_text("".join(logs[who]))
        mine = [n for n, (by, *_) in enumerate(made) if by == who and n not in undone]
        if act == "fetch":
            other = random.choice(sorted(logs))
            logs[who], knows[who] = logs[who] + logs[other], knows[who] | knows[other]
            continue
        if act == "undo" and mine:
            undo(yard, who=who)
            undone.add(mine[-1])
        elif act != "undo" and yard.say(who, row, saw=True, make=act):
            made.append((who, "a" if row == "a" else "c", act, set(knows[who])))
            knows[who].add(len(made) - 1)
        logs[who] = yard.log.read_text().splitlines(keepends=True)

    expected = {}
    for row, label in (("a", "Ford"), ("c", "Honda")):
        held = [n for n, (_, on, *_) in enumerate(made) if on == row and n not in undone]
        last = {made[n][2] for n in held if not any(n in made[m][3] for m in held)}
        expected[row] = "disputed" if len(last) > 1 else min(last, default=label)
    lines, results = [line for log in logs.values() for line in log], []
    for repeats in (0, 3):
        mixed = lines + lines[:repeats]
        random.shuffle(mixed)
        yard.log.write_text("".join(mixed))
        results.append(yard.rows(MAKERS))
    assert results[0].equals(results[1])
    found = results[0]["label"].mask(results[0]["disputed"], "disputed")
    assert found[["a", "c"]].to_dict() == expected


@pytest.mark.parametrize("union", [True, False])
def test_git_merges_two_logs_and_its_conflict_marks_do_no_harm(yard, union):
    def git(*words):
        who = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
        return subprocess.run(["git", *who, *words], cwd=yard.workspace.root, capture_output=True)

    yard.say("ana", "c", view="rear")
    git("init", "-b", "ana")
    if not union:
        (yard.workspace.root / ".gitattributes").write_text("")
    git("add", "edits.jsonl", ".gitattributes")
    git("commit", "-m", "start")
    git("branch", "bo")
    for who, row in (("ana", "a"), ("bo", "b")):
        git("switch", who)
        yard.say(who, row, make="Audi")
        git("commit", "-am", who)
    assert (git("merge", "ana", "-m", "both").returncode == 0) == union
    assert [yard.fates(MAKERS)[row] for row in "ab"] == ["Audi", "Audi"]


def test_writers_at_the_same_time_lose_nothing(yard):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda n: yard.say(f"p{n}", "a", year=2000 + n), range(8)))
    assert sorted(each.to["year"] for each in edits.read(yard.workspace)) == [*range(2000, 2008)]


def test_undo_steps_back_keeps_every_line_and_can_be_undone(yard):
    yard.say("ana", "a", make="Audi")
    append(yard.workspace, "ana", [Change(yard.ids[row], {"make": "BMW"}) for row in "ab"])
    log = yard.log.read_text()
    assert len(undo(yard)) == 2
    assert [yard.fates(MAKERS)[row] for row in "ab"] == ["Audi", "Kia"]
    undo(yard)
    assert yard.fates()["a"] == "Ford Focus"
    with pytest.raises(MotorpoolError, match="no edit to undo"):
        undo(yard)
    undo(yard, edits.read(yard.workspace)[-1].key)
    assert yard.fates(MAKERS)["a"] == "Audi"
    assert yard.log.read_text().startswith(log)


def test_undo_takes_a_rows_id_and_refuses_a_stranger_before_doing_anything(yard):
    yard.say("ana", "a", make="Audi")
    yard.say("bo", "b", make="BMW")
    with pytest.raises(MotorpoolError, match="'k0' is neither"):
        undo(yard, yard.ids["a"], "k0")
    assert yard.states() == ["stands", "stands"]
    undo(yard, yard.ids["a"])
    assert yard.say("ana", "a", make="Audi")
    assert yard.states() == ["undone", "stands", "stands", "stands"]


def test_a_name_that_is_no_longer_known_stops_the_build_until_it_is_undone(yard):
    write(yard.workspace.taxonomy_file, "label,make,model\nZorp,Zorp,\n")
    (made,) = yard.say("ana", "a", make="Zorp")
    yard.workspace.taxonomy_file.unlink()
    with pytest.raises(MotorpoolError, match=f"(?s)line 1.*'Zorp'.*edits undo {made.key}"):
        yard.fates()
    assert yard.states() == ["invalid"]
    yard.say("ana", "b", make="Audi")
    undo(yard, made.key)
    assert [yard.fates(MAKERS)[row] for row in "ab"] == ["Ford", "Audi"]


def test_a_slip_that_was_put_right_no_longer_matters(yard):
    edit(yard.workspace, yard.ids["a"], make="Ford", model="Fcous")
    edit(yard.workspace, yard.ids["a"], make="Ford", model="Fiesta")
    assert yard.fates()["a"] == "Ford Fiesta"


def test_a_log_with_a_name_that_only_its_author_knows_is_not_merged(yard, new_yard):
    other = new_yard()
    other.say("bo", "b", make="Audi")
    edit(other.workspace, other.ids["a"], make="Zorp")
    with pytest.raises(MotorpoolError, match=re.escape(f"{other.log}, line 2")):
        motorpool.edits.import_(other.log, workspace=yard.workspace.root)
    assert not yard.log.exists()


def test_an_edit_made_on_another_picture_is_reported_and_not_applied(yard):
    yard.say("ana", "a", make="Audi")
    yard.log.write_text(re.sub(r'"picture":"\w+"', '"picture":"0000"', yard.log.read_text()))
    assert yard.fates()["a"] == "Ford Focus"
    assert "other pictures" in edits.idle(yard.workspace)[0]


def test_pulling_keeps_the_good_changes_and_says_why_not_the_others(yard):
    changes = [Change(yard.ids["a"], {"make": "Frod"}), Change(yard.ids["b"], {"view": "rear"})]
    done = append(yard.workspace, "ana", changes, keep_going=True)
    assert [each.id for each in done.edits] == [yard.ids["b"]]
    assert "Did you mean 'Ford'" in done.refused[0]


def test_a_row_says_what_it_was_and_which_run_led_to_the_change(yard):
    prompted = {"queue": "mistakes", "run": "r1"}
    yard.say("ana", "a", about=prompted | {"how": "suggestion"}, make="Ford", model="Fiesta")
    yard.say("bo", "a", saw=True, about={"how": "confirmed"}, make="Ford", model="Fiesta")
    yard.say("ana", "b", about=prompted, excluded="blurred")
    yard.say("ana", "c", about=prompted | {"how": "confirmed"}, make="Honda", model="Civic")
    columns = ["relabelled", "label_before", "prompt_queue", "prompt_run"]
    models, makers = yard.rows()[columns], yard.rows(MAKERS)[columns]
    assert models.loc["a"].tolist() == [True, "Ford Focus", "mistakes", "r1"]
    assert makers.loc["b"].tolist() == [True, "Kia", "mistakes", "r1"]
    for unchanged in (makers.loc["a"], models.loc["c"]):
        assert not unchanged["relabelled"] and unchanged[1:].isna().all()
    assert yard.select("cars-models").suggestions == 1


def test_points_merge_one_by_one_and_keep_their_origin(yard):
    yard.say("ana", "c", keypoints={"logo": {"x": 1, "y": 2}, "mirror_left": {"x": 3, "y": 4}})
    yard.say("bo", "c", keypoints={"front_wheel": {"x": 5, "y": 6, "origin": "model"}})
    yard.say("bo", "c", saw=True, keypoints={"mirror_left": {"state": "hidden"}})
    assert Pool(yard.workspace).point_edits == {
        yard.ids["c"]: {
            "logo": Point(1, 2, "visible", "human"),
            "mirror_left": Point(None, None, "hidden", "human"),
            "front_wheel": Point(5, 6, "visible", "model"),
        }
    }
    yard.say("ana", "c", keypoints={"logo": None})
    assert "logo" not in Pool(yard.workspace).point_edits[yard.ids["c"]]


def test_confirming_ones_own_point_is_recorded_once(yard):
    ways, point = ("set", "set", "confirmed", "confirmed"), {"logo": {"x": 1, "y": 2}}
    added = [yard.say("ana", "a", about={"how": how}, keypoints=point) for how in ways]
    assert [*map(len, added)] == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ({"lgo": {"x": 1, "y": 1}}, "Did you mean 'logo'"),
        ({"logo": {"x": 201, "y": 1}}, "outside the picture"),
        ({"logo": {"x": 1}}, "both x and y"),
    ],
)
def test_a_bad_point_is_refused(yard, points, message):
    with pytest.raises(MotorpoolError, match=message):
        yard.say("ana", "a", keypoints=points)


def test_not_duplicates_adds_up_over_people(yard):
    yard.say("ana", "a", not_the_same_as=[yard.ids["b"]])
    yard.say("ana", "a", not_the_same_as=[yard.ids["c"]])
    assert not yard.say("bo", "a", not_the_same_as=[yard.ids["b"]])
    assert len(edits.not_the_same(yard.workspace)) == 2
    yard.say("bo", "a", saw=True, not_the_same_as=None)
    assert edits.not_the_same(yard.workspace) == []
