"""Loads into the built-in types, and into targets that the first release has run."""

import contextlib
import sqlite3

import psutil
import pytest

from tests.adapter.lines import create, insert, inserts
from tests.adapter.loads.conftest import REFRESH
from tests.adapter.older import older_admin, older_plant
from tests.builtin.web_service.web_receiver import HANG_UP, Receiver

__all__ = ["older_admin", "older_plant"]


def sql(plant, statement):
    database = sqlite3.connect(plant.folder / "out.db", timeout=60)
    with contextlib.closing(database), database:
        return database.execute(statement).fetchall()


@pytest.fixture
def database(plant, stores):
    """The Database target Out has had the whole file EMP."""
    plant.add("Out", {"url": "sqlite:///out.db"}, "Database")
    plant.feed(create(PAY="integer"), REFRESH, *inserts(10, op="populate", PAY=9))
    plant.run()
    return stores


def test_a_new_database_target_gets_every_row(plant, stores):
    stores.fill(2500)
    plant.add("Out", {"url": "sqlite:///out.db"}, "Database")
    plant.run()
    assert sql(plant, "SELECT count(*) FROM EMP") == [(2501,)]
    stores.command("status")


def test_a_table_that_is_changed_and_changed_back_is_whole_after_a_reload(plant, database):
    database.command("set", "Out", "table=OTHER")
    plant.feed(insert(3, op="delete"), insert(10))
    plant.run()
    database.command("status", status=1)
    database.command("set", "Out", "table=")
    plant.run()
    database.command("status", status=1)
    database.command("reload", "Out", "--yes")
    plant.run()
    assert sql(plant, "SELECT count(*), sum(ISN) FROM EMP") == [(10, 52)]
    database.command("status")


def test_a_table_that_is_dropped_while_nothing_comes_is_noticed_and_filled(plant, database):
    plant.start()
    sql(plant, "DROP TABLE EMP")
    plant.until(lambda: "gone" in database.failure())
    database.command("reload", "Out", "--yes")
    plant.until(lambda: plant.reading().holdings.load is None)
    assert sql(plant, "SELECT count(*) FROM EMP") == [(10,)]
    database.command("status")


def test_a_reload_sets_aside_by_itself_the_records_that_a_database_rejects(plant, database):
    refusal = "WHEN new.ISN IN (3, 7) BEGIN SELECT raise(ABORT, 'no'); END"
    sql(plant, f"CREATE TRIGGER picky BEFORE INSERT ON EMP {refusal}")
    database.command("set", "Out", "setAsideLimit=5")
    database.command("reload", "Out", "--yes")
    plant.run()
    assert sql(plant, "SELECT ISN FROM EMP") == [(each,) for each in (0, 1, 2, 4, 5, 6, 8, 9)]
    assert plant.reading().set_aside.waiting == 2
    sql(plant, "DROP TRIGGER picky")
    database.command("reload", "Out", "--yes")
    plant.run()
    database.command("verify", "Out")
    database.command("status")


def test_a_reload_fills_a_database_that_was_deleted(plant, database):
    for path in plant.folder.glob("out.db*"):
        path.unlink()
    plant.run(status=1)
    database.command("reload", "Out", "--yes")
    plant.run()
    assert sql(plant, "SELECT count(*) FROM EMP") == [(10,)]
    database.command("status")


def test_a_web_service_takes_each_record_of_a_load_once_across_a_kill(plant, stores):
    stores.fill(2500)
    with contextlib.closing(Receiver()) as receiver:

        def answer(seen):
            if len(receiver.taken) == 1 and len(receiver.seen) < 4:
                # The status may not name the worker yet, and psutil takes None for this process.
                pid = plant.until(lambda: plant.worker().pid)
                psutil.Process(pid).kill()
                return HANG_UP
            return None

        receiver.answer = answer
        plant.add("Out", {"url": receiver.url, "batchSize": "500"}, "Web Service")
        plant.start()
        plant.until(
            lambda: (
                b'"ISN":2500' in b"".join(each.body for each in receiver.seen).replace(b" ", b"")
            )
        )
        plant.stop()
    events = [event for seen in receiver.taken.values() for event in seen.events]
    assert [event["data"]["ISN"] for event in events if "data" in event] == list(range(2501))


def test_the_latest_change_wins_where_two_sources_feed_one_file(plant, stores):
    other = plant.folder / "other.jsonl"
    plant.feed(path=other)
    plant.source("Other", source="other.jsonl")
    stores.fill(50)
    plant.feed(insert(1, op="update", PAD="other"), insert(2, op="delete"), path=other)
    plant.run()
    plant.feed(insert(60, PAD="x" * 20_000))
    plant.run()
    plant.feed(insert(61))
    plant.run()
    stores.add()
    plant.run()
    assert stores.held()["files"] == stores.held("First")["files"]
    assert stores.calls().count("populate 1") == 1


def test_a_target_of_the_first_release_needs_a_load_only_if_it_has_changed(older_plant, admin):
    plant = older_plant
    plant.feed(insert(1, NAME="x"))
    plant.until(lambda: plant.numbers() == plant.numbers("Resting") == [1])
    plant.stop()
    admin("set", plant.folder, "Out", "mirrors=true")
    admin("set", plant.folder, "Resting", "mirrors=true", "omit=NAME")
    for _ in ("before its first start", "after it"):
        assert plant.reading().failure == ""
        assert '"Fields to leave out" changed' in plant.reading("Resting").failure
        plant.run()
    admin("reload", plant.folder, "Resting", "--yes")
    plant.run()
    admin("status", plant.folder)
