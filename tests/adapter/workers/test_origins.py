"""Files of one name from several origins never overwrite each other."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from admin_gui.adapter.workers.same_origins import SameOrigins
from admin_gui.sdk import read_events
from admin_gui.sdk.origins import names_file
from tests.adapter.lines import create, insert
from tests.inputs import INPUTS


def numbered(event, dbid, fnr=11):
    return {**event, "dbid": dbid, "fnr": fnr}


def origins(plant, name="Out"):
    return [call[2]["origin"] for call in plant.calls(name) if call[0] == "insert"]


def rows(plant, name):
    with closing(sqlite3.connect(plant.folder / f"{name}.db")) as database:
        return database.execute("SELECT id, owner FROM account ORDER BY id").fetchall()


@pytest.mark.parametrize(
    ("events", "north", "south"),
    [
        ("two-schemas.jsonl", [(1, "north-one"), (2, "north-two")], [(1, "south-one")]),
        ("two-schemas-truncate.jsonl", [(1, "north-one")], []),
    ],
)
def test_two_schemas_stop_a_target_of_both_and_reach_a_target_each(
    bare_plant, events, north, south
):
    plant = bare_plant
    shutil.copy(INPUTS / events, plant.events)
    plant.source("In", source="events.jsonl", key="id", **{"@valuesAsWritten": "true"})
    plant.target("Both", "Database", url="sqlite:///Both.db")
    plant.target("North", "Database", url="sqlite:///North.db", _files="shop.north:account")
    plant.target("South", "Database", url="sqlite:///South.db", _files="south:ACCOUNT")
    errors = plant.run(status=1)
    assert "two origins, shop.north and shop.south" in errors
    assert plant.worker("Both").state == "Failed"
    assert rows(plant, "Both") == north
    assert rows(plant, "North") == north
    assert rows(plant, "South") == south


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (["set", "Out", "files=1/11:EMP"], ["1/11"]),
        (["set", "Out", "share=emp"], ["1/11", "2/11"]),
        (["configure", "sameOrigins=1 = 2"], ["1/11", "1/11"]),
    ],
)
def test_a_second_origin_stops_a_users_target_until_the_operator_has_chosen(
    plant, admin, command, expected
):
    plant.target()
    plant.feed(numbered(insert(0), 1))
    plant.run()
    plant.feed(numbered(insert(1), 2))
    assert "two origins, 1/11 and 2/11" in plant.run(status=1)
    assert origins(plant) == ["1/11"]
    admin(command[0], plant.folder, *command[1:])
    plant.run()
    assert origins(plant) == expected


def test_subscriptions_and_events_with_no_origin_join_the_one_that_their_file_has(plant):
    plant.target()
    plant.feed(insert(0), {**insert(1), "dbid": 1})
    plant.feed(*({**numbered(insert(2), 1), "subscription": name} for name in "AB"), insert(3))
    plant.run()
    assert plant.numbers() == [0, 1, 2, 2, 3]


def test_a_target_of_several_sources_gets_the_source_as_origin(plant):
    plant.feed(insert(1), path=plant.folder / "other.jsonl")
    plant.source("Other", source="other.jsonl")
    plant.target()
    plant.target("One", _source="In")
    plant.feed(insert(0))
    plant.run()
    assert dict(zip(plant.numbers(), origins(plant), strict=True)) == {0: "In", 1: "Other"}
    assert origins(plant, "One") == [None]


def test_each_origin_is_typed_by_its_own_create_also_after_a_restart(plant):
    plant.target(_files="1:EMP")
    plant.feed(numbered(create(CODE="string"), 1), numbered(create(CODE="integer"), 2))
    plant.run()
    plant.feed(numbered(insert(0, CODE="007"), 1))
    plant.run()
    assert "'007'" in plant.calls()[-3][2]["data"]


def test_a_refresh_that_names_its_file_by_number_finds_it(plant):
    plant.target(_files="EMP")
    plant.target("Cars", _files="CARS")
    plant.feed(numbered(insert(0), 1), numbered(insert(1, file="CARS"), 1, 12))
    plant.run()
    plant.feed(numbered({"op": "command", "command": "refresh"}, 1))
    plant.run()
    assert [call[2]["file_name"] for call in plant.calls() if call[0] == "command"] == ["EMP"]
    assert "command refresh" not in plant.story("Cars")


def test_an_origin_can_have_a_key_of_its_own():
    events = read_events([numbered(insert(0), 1), numbered(insert(0), 2)], key="A; 2/11:EMP: B")
    assert [event.key for event in events] == [["A"], ["B"]]


@pytest.mark.parametrize(
    ("written", "origin", "is_named"),
    [
        ("emp", "1/11", True),
        ("1/11:EMP", "1/11", True),
        ("1:EMP", "1/11", True),
        ("1:EMP", "12/11", False),
        ("1/1:EMP", "1/11", False),
        ("north:EMP", "shop.north", True),
        ("orth:EMP", "shop.north", False),
        ("1/11:EMP", None, True),
        ("1/11:CARS", "1/11", False),
    ],
)
def test_a_file_is_named_with_or_without_its_origin(written, origin, is_named):
    assert names_file(written, "EMP", origin) is is_named


def test_origins_are_declared_the_same_one_by_one_or_by_database():
    same = SameOrigins("1/11 = 2/12; 3=4=5, shop.old = shop.new")
    found = [same.representative(origin) for origin in ("2/12", "2/11", "5/7", "Shop.New", None)]
    assert found == ["1/11", "2/11", "3/7", "shop.old", None]
