"""Whose position and whose tables: renames, several targets and sources, and other journals."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from admin_gui.actions.running import positions
from admin_gui.sdk import read_events
from tests.builtin.database.store import command, insert, only
from tests.fixtures import agreeing, ending, start_admin


def _position(store, **settings):
    with store.target(**settings) as harness:
        return harness.stored_position


def test_a_renamed_target_keeps_its_position_and_tables_and_frees_its_name(store):
    store.feed(insert(1), name="Old", owner="j:1")
    assert _position(store, name="New", owner="j:1") == "j:1:1"
    assert _position(store, name="Old", owner="j:2") is None
    store.feed(command("drop"), name="New", owner="j:1")
    assert store.tables() == []


def test_targets_share_a_database_but_not_a_table(store):
    store.feed(insert(1), name="A", owner="j:1")
    store.feed(insert(1, file="g"), insert(2, file="g"), name="B", owner="j:2")
    store.feed(insert(1, file="h"), name="C", owner="other:1")
    assert [_position(store, name=n, owner=o) for n, o in (("A", "j:1"), ("B", "j:2"))] == [
        "j:1:1",
        "j:2:2",
    ]
    assert "through the target A" in store.failure(insert(2), name="B", owner="j:2")


def test_another_journals_position_is_returned_for_its_name_or_its_tables(store):
    store.feed(insert(1), name="A", owner="old:1")
    assert _position(store, name="A", owner="new:1") == "old:1:1"
    assert _position(store, name="B", owner="new:1", table="F") == "old:1:1"
    assert "another journal" in store.failure(insert(2), name="B", owner="new:1")
    assert (_position(store, name="B", owner="new:1"), store.rows()) == ("old:1:1", [(1,)])
    store.feed(command("refresh"), insert(2), name="B", owner="new:1")
    assert (_position(store, name="B", owner="new:1"), store.rows()) == ("new:1:2", [(2,)])


def test_tables_that_try_made_are_the_targets_own(store):
    store.feed(insert(1, v=1), trying=True, owner="none:0")
    store.feed(command("refresh"), insert(2, v="text"))
    assert store.rows() == [(2, "text")]


@pytest.mark.parametrize(
    ("sources", "is_renamed"), [(["Staff"], True), (["Employees", "Staff"], False)]
)
def test_a_renamed_source_goes_on_and_a_second_one_is_an_error(store, sources, is_renamed):
    store.feed(insert(1))
    with store.target() as harness:
        (event,) = read_events([insert(2)])
        event.source, harness.target.source_names = "Staff", sources
        harness.target.insert(event)
        if is_renamed:
            harness.target.flush(harness.stored_position)
        else:
            with pytest.raises(Exception, match="f of Staff and the file f of Employees"):
                harness.target.flush(harness.stored_position)
    assert len(store.rows()) == 1 + is_renamed


@only("sqlite")
def test_two_sources_share_a_table_that_the_operator_names(store, plant):
    plant.feed(insert(1))
    plant.feed(insert(2), path=plant.folder / "more.jsonl")
    plant.source("More", source="more.jsonl")
    plant.target(type_name="Database", url=store.url, table="both_of_them")
    plant.run()
    assert store.rows("both_of_them") == [(1,), (2,)]


@only("sqlite")
def test_with_a_new_journal_the_operator_is_asked_and_then_it_goes_on(store, plant):
    plant.feed(insert(1))
    plant.target(type_name="Database", url=store.url)
    plant.run()
    shutil.rmtree(plant.folder / "state")
    plant.feed(command("refresh"), insert(2))
    assert "Choose where it starts" in plant.run(status=1)
    agreeing(
        lambda consent: positions.choose_position(plant.folder, "Out", "oldest", consent=consent)
    )
    for _ in range(2):
        plant.run()
        assert store.rows() == [(2,)]


def test_a_renamed_source_goes_on_into_its_tables(admin, tmp_path):
    folder = tmp_path / "Demo"
    admin("init", folder, "--demo")
    assert ending(start_admin("run", folder, "--until-idle", "--only", "Warehouse")) == (0, "")
    admin("rename", folder, "Employees", "Staff")
    with (folder / "events" / "employees.jsonl").open("a") as events:
        print('{"op": "insert", "file": "EMPLOYEES", "data": {"ISN": 999}}', file=events)
    assert ending(start_admin("run", folder, "--until-idle", "--only", "Warehouse")) == (0, "")
    with closing(sqlite3.connect(folder / "out" / "warehouse.db")) as database:
        assert database.execute("SELECT max(ISN) FROM EMPLOYEES").fetchall() == [(999,)]
