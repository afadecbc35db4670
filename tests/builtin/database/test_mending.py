"""Reload, Verify and Repair through the commands, after mistakes and later changes."""

import json

import pytest

from tests.builtin.database.loading import populate
from tests.builtin.database.store import command, create, field, insert, only, transaction

pytestmark = only("sqlite", "postgresql")


@pytest.fixture
def fill(store, plant):
    """Returns what adds the target Out and delivers a whole file to it."""

    def deliver(description, *records, **settings):
        plant.target(type_name="Database", url=store.url, **settings)
        plant.feed(description, command("refresh"), *records)
        plant.run()

    return deliver


def test_a_record_from_before_its_fields_were_retyped_is_no_difference(store, plant, admin, fill):
    before = create(field("a", "timestamp"), field("b", "decimal"), field("c"), field("d"))
    after = create(field("a"), field("b"), field("c", "integer"), field("d", "timestamp"))
    moment = "2026-02-03T10:00:00Z"
    fill(before, populate(1, a=moment, b=2.5, c="007", d=moment))
    plant.feed(after, insert(2, a="soon", b="much", c=7, d=moment))
    plant.run()
    admin("verify", plant.folder, "Out")
    rows = store.rows()
    admin("reload", plant.folder, "Out", "--yes")
    plant.run()
    assert store.rows() == rows


def test_repair_says_why_it_cannot_delete_a_row_with_no_key(store, plant, admin, fill):
    store.sql("CREATE TABLE f (isn INT, v VARCHAR(9))")
    fill(create(field("v")), populate(1, v="a"))
    store.sql("INSERT INTO f VALUES (NULL, 'x'), (9, 'y')")
    [file] = json.loads(admin("verify", plant.folder, "Out", "--json", status=1).stdout)
    assert (file["extra"], file["keyless"]) == (2, 1)
    assert "Delete it by hand" in file["note"]
    assert "deletes 1 record" in admin("verify", plant.folder, "Out", "--repair", status=1).stderr
    admin("verify", plant.folder, "Out", "--repair", "--yes", status=1)
    assert store.rows() == [(1, "a"), (None, "x")]
    refusal = admin("verify", plant.folder, "Out", "--repair", "--yes", status=1).stderr
    assert "Delete it by hand" in refusal


def test_a_value_that_does_not_fit_has_just_its_transaction_set_aside(store, plant, fill):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY, n INT)")
    unfit = transaction(insert(2, n="2"), insert(3, n="three"))
    fill(create(field("n")), insert(1, n="1"), *unfit, insert(4, n="4"), _setAsideLimit="5")
    assert store.rows() == [(1, 1), (4, 4)]
    assert plant.reading().set_aside.waiting == 2


def test_a_table_that_is_dropped_while_its_events_flow_needs_a_load(store, plant, admin, fill):
    fill(create(field("v")), populate(1, v="a"), _setAsideLimit="5")
    plant.start()
    plant.feed(insert(2, v="b"))
    plant.until(lambda: len(store.rows()) == 2)
    store.sql("DROP TABLE f")
    plant.feed(insert(3, v="c"))
    plant.until(lambda: plant.reading().holdings.needs_load)
    admin("reload", plant.folder, "Out", "--yes")
    plant.until(lambda: "f" in store.tables() and len(store.rows()) == 3)
    assert not plant.reading().set_aside


def test_no_row_is_missing_after_a_reload_whose_pre_sql_empties_a_table(store, plant, admin, fill):
    store.sql("CREATE TABLE f (isn INT PRIMARY KEY)", "CREATE TABLE g (isn INT PRIMARY KEY)")
    scripts = {"preSql": "DELETE FROM f; DELETE FROM g", "preSqlRuns": "first"}
    fill(create(), populate(1), insert(1, file="g"), **scripts)
    admin("reload", plant.folder, "Out", "--yes")
    plant.feed(insert(2))
    plant.run()
    plant.feed(insert(3))
    plant.run()
    assert store.rows() == [(1,), (2,), (3,)]
    assert store.rows("g") == [(1,)]
