"""A stop that a setting mends is listed once, cannot be set aside, and holds for Try too."""

import sqlite3
from contextlib import closing

import pytest

from admin_gui.actions.environments import problems
from tests.adapter.lines import insert

NORTH = insert(0, BIRTH="1970") | {"dbid": 12, "fnr": 11}
SOUTH = insert(1, BIRTH="1980") | {"dbid": 14, "fnr": 11}


def assert_setting_aside_is_refused(plant, admin):
    assert not plant.worker().can_set_aside
    refusal = admin("set-aside", plant.folder, "Out", "--yes", status=1)
    assert "would only lose events" in refusal.stderr


def stored_keys(plant):
    with closing(sqlite3.connect(plant.folder / "out.db")) as database:
        return [key for (key,) in database.execute("SELECT ISN FROM EMP ORDER BY ISN")]


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        ("share=", "share=EMP"),
        ("omit=BRITH", "omit=BIRTH"),
        ("files=EMP CARZ", "files=EMP"),
        ("column=BRITH", "column=BIRTH"),
    ],
)
def test_a_stop_on_a_setting_is_not_set_aside_and_loses_nothing(plant, admin, fault, remedy):
    plant.target(type_name="Database", url="sqlite:///out.db", _share="EMP")
    admin("set", plant.folder, "Out", fault)
    plant.feed(NORTH, SOUTH)
    plant.run(status=1)
    assert_setting_aside_is_refused(plant, admin)
    admin("set", plant.folder, "Out", remedy)
    plant.run()
    assert stored_keys(plant) == [0, 1]


def test_the_question_about_pre_sql_is_not_set_aside(bare_plant, admin):
    plant = bare_plant
    plant.feed(insert(0))
    plant.source("In", source="events.jsonl", follow="false")
    plant.target(type_name="Database", url="sqlite:///out.db", preSql="SELECT 1")
    plant.run()
    plant.feed(insert(1))
    plant.run(status=1)
    assert_setting_aside_is_refused(plant, admin)
    admin("set", plant.folder, "Out", "preSqlRuns=first")
    plant.run()
    assert stored_keys(plant) == [0, 1]


def test_a_running_adapter_sets_no_such_stop_aside(plant, admin):
    plant.target()
    plant.feed(NORTH, SOUTH)
    plant.start()
    plant.until(lambda: plant.worker().state == "Failed")
    assert_setting_aside_is_refused(plant, admin)


def test_an_event_that_fails_after_the_setting_was_mended_can_be_set_aside(plant, admin):
    plant.target(_omit="BRITH")
    plant.feed(NORTH)
    plant.run(status=1)
    admin("set", plant.folder, "Out", "omit=BIRTH")
    plant.trouble(at="insert 0", do="reject")
    plant.run(status=1)
    assert "Set aside in" in admin("set-aside", plant.folder, "Out").stdout


@pytest.mark.parametrize(("setting", "key"), [("omit=BRITH", "@omit"), ("column=BRITH", "column")])
def test_a_misspelt_name_that_has_stopped_its_target_is_one_problem(plant, admin, setting, key):
    plant.target(type_name="Database", url="sqlite:///out.db")
    admin("set", plant.folder, "Out", setting)
    plant.feed(NORTH)
    plant.run(status=1)
    found = problems.problems(plant.loaded)
    assert [problem.key for problem in found if problem.name == "Out"] == [key]


def test_check_flags_a_misspelt_column(plant, admin):
    plant.target(type_name="Database", url="sqlite:///out.db", column="BRITH")
    plant.feed(NORTH)
    assert "Do you mean BIRTH?" in admin("check", plant.folder, "Out", status=1).stdout


def test_try_refuses_two_origins_before_the_target_starts(plant, admin):
    plant.target()
    plant.feed(NORTH, SOUTH)
    refusal = admin("try", plant.folder, "Out", plant.events, "--yes", status=1)
    assert "two origins, 12/11 and 14/11" in refusal.stderr
    assert plant.calls() == []


def test_try_refuses_another_origin_than_the_adapter_has_delivered(plant, admin, tmp_path):
    plant.target()
    plant.feed(NORTH)
    plant.run()
    plant.feed(SOUTH, path=tmp_path / "south.jsonl")
    admin("try", plant.folder, "Out", tmp_path / "south.jsonl", "--yes", status=1)
    assert plant.numbers() == [0]


def test_try_sends_the_sample_whatever_origin_its_file_has_had(plant, admin):
    plant.target()
    plant.feed(NORTH | {"file": "EMPLOYEES"})
    plant.run()
    admin("try", plant.folder, "Out", "sample", "--yes")
    assert len(plant.numbers()) > 1


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (["set", "Out", "files=12/11:EMP"], [0]),
        (["set", "Out", "share=EMP"], [0, 1]),
        (["configure", "sameOrigins=12/11 = 14/11"], [0, 1]),
    ],
)
def test_each_way_on_from_two_origins_holds_for_try(plant, admin, command, expected):
    plant.target(type_name="Database", url="sqlite:///out.db")
    plant.feed(NORTH, SOUTH)
    admin(command[0], plant.folder, *command[1:])
    admin("try", plant.folder, "Out", plant.events, "--yes")
    assert stored_keys(plant) == expected
