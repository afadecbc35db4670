"""A name in a target's settings that matches nothing is flagged, and lets no field out."""

import json

import pytest

from admin_gui.actions.environments import problems
from tests.adapter.lines import create, insert, inserts

PERSON = insert(0, NAME="Ann", BIRTH="1970", PHONE="1", **{"FIRST NAME": "A", "FIRST": True})


def fields_given(plant, name="Out"):
    [details] = [call[2] for call in plant.calls(name) if call[0] == "insert"]
    return {field for field in PERSON["data"] if repr(field) in details["data"]}


def flagged(plant):
    return [problem.key for problem in problems.problems(plant.loaded) if problem.key]


def test_commas_semicolons_and_spaces_separate_but_a_known_name_keeps_its_spaces(plant):
    lists = {"Semicolon": "birth; PHONE", "Space": "BIRTH PHONE", "Whole": "FIRST NAME"}
    for name, omit in lists.items():
        plant.target(name, _omit=omit, _files="CARS EMP")
    plant.feed(PERSON, {"op": "create", "file": "CARS"})
    plant.run()
    left_out = {name: PERSON["data"].keys() - fields_given(plant, name) for name in lists}
    assert left_out == {
        "Semicolon": {"BIRTH", "PHONE"},
        "Space": {"BIRTH", "PHONE"},
        "Whole": {"FIRST NAME"},
    }


@pytest.mark.parametrize(
    ("answer", "is_given"), [("omit=BIRTH", False), ("confirmedNames=brith", True)]
)
def test_a_misspelt_omit_stops_before_a_record_goes_out(plant, admin, answer, is_given):
    plant.target(_omit="BRITH")
    plant.feed(PERSON)
    errors = plant.run(status=1)
    assert '"BRITH". Do you mean BIRTH?' in errors
    assert plant.numbers() == []
    admin("set", plant.folder, "Out", answer)
    plant.run()
    assert ("BIRTH" in fields_given(plant)) is is_given


def test_a_field_that_one_late_record_has_is_found(plant):
    plant.target(type_name="Ledger", _omit="EMP.RARE")
    plant.feed(*inserts(30_000), insert(30_000, RARE=1), insert(30_001))
    plant.run()
    assert len(plant.stored()) == 30_002
    assert flagged(plant) == []


def test_a_list_of_files_that_cannot_be_split_stops_before_one_of_them_is_passed_over(plant):
    plant.target(_files="EMP CARZ")
    plant.feed(insert(0))
    assert '"EMP CARZ"' in plant.run(status=1)


@pytest.mark.parametrize(
    "setting", ["omit=BRITH", "files=STAF", "subscriptions=NOPE", "files=9/9:EMP"]
)
def test_check_and_problems_flag_a_name_before_the_first_start(plant, admin, setting):
    plant.target()
    plant.feed({**create(BIRTH="date"), "dbid": 1, "fnr": 11})
    admin("set", plant.folder, "Out", setting)
    key, name = setting.split("=")
    checked = json.loads(admin("check", plant.folder, "--json", status=1).stdout)[0]
    assert checked["state"] == "Not active"
    assert f'"{name}"' in checked["reason"]
    assert flagged(plant) == [f"@{key}"]


def test_try_lets_no_field_out_that_a_misspelt_omit_was_meant_for(plant, admin):
    plant.target(_omit="BRITH")
    plant.feed(PERSON)
    result = admin("try", plant.folder, "Out", plant.events, "--yes", status=1)
    assert '"BRITH"' in result.stdout + result.stderr
    assert plant.numbers() == []


@pytest.mark.parametrize(
    "bad",
    [
        {"op": "insert", "file": "EMP", "data": 5},
        {"op": "insert", "file": "EMP", "data": {"ISN": json.loads("[" * 40 + "]" * 40)}},
        b'{"op":"insert","file":"EMP","data":{"ISN":1E-99999999999999999999}}\n',
    ],
    ids=["no object", "too deep", "exponent out of range"],
)
def test_a_bad_record_stops_a_source_that_knows_its_files_fields(plant, bad):
    plant.target()
    plant.feed(*inserts(0, 3))
    plant.start()
    plant.until(lambda: plant.numbers() == [0, 1, 2])
    plant.feed(*inserts(3, 6))
    plant.until(lambda: len(plant.numbers()) == 6)
    plant.feed(bad, insert(6))
    plant.until(lambda: plant.worker("In").can_set_aside)
    assert len(plant.numbers()) == 6
